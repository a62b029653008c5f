"""Which sources a claim may rest on: evidence counts only for the contract, party or period that the claim is about."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from irisgate.deliberation.wording import any_of, names, subject, topic
from irisgate.documents.document import Passage
from irisgate.documents.material import Material
from irisgate.documents.terms import terms

_OWNER = re.compile(
    r"\b(?:of|for|with|under|de|del|para|con)(?: the| la| el)?((?: (?:\d+ )?[A-Z][\w-]*)+)|[A-Z]\w+'s\b"
)
_ORDER = "first second third fourth fifth primera segunda tercera cuarta quinta".split()  # noqa: SIM905
_AMENDMENT = re.compile(
    rf"(?:(?P<word>{'|'.join(_ORDER)}) )?(?:\w+ )??"
    r"(?:amendment|addendum|correction|corrigendum|erratum|variation|adenda|enmienda|modificación|corrección)\b"
    r"(?: (?:no\.? ?|n[.º°]+ ?|#)?(?P<number>\d{1,2})\b(?![./-]\d))?",
    re.I,
)
_REPLACES = any_of(
    "(?:is|are) no longer|(?:is|are) (?:hereby )?(?:amended|replaced|superseded) (?:to|by|as|with)"
    r"|this (?:\w+ ){0,2}(?:supersedes|replaces|amends)"
    r"|ya no (?:es|será)|quedan? (?:modificad|sustituid)\w+|sustituye a"
)
_NOT_IN_FORCE = any_of("draft|proposed|proposal|rejected|withdrawn|unsigned|borrador|propuesta|rechazad[ao]")
_GENERAL = any_of("(?<!ya )no(?! longer)|any|all|if|unless|ningun[oa]?|cualquier|si")


@dataclass(frozen=True)
class Scope:
    """`declared` holds the (newer, older) sources that the user declared."""

    material: Material
    declared: Collection[tuple[int, int]] = ()

    def outside(self, claim: str) -> frozenset[int]:
        """The look-alikes of the sources that the claim names."""
        material = self.material
        if len(material.titles) < 2:
            return frozenset()
        owners = names(" ".join(["", subject(claim) or "", *(found[0] for found in _OWNER.finditer(claim))]))
        marks = names(f" {claim}") | {term for term in terms(claim) if term.isdecimal()}
        # A first line that says all that the claim says is a statement, which another source may dispute.
        said = topic(claim)
        held = {source: marks & title if said - title else set() for source, title in material.titles.items()}
        for owner in owners:
            for source in material.sources_with(owner):
                held[source].add(owner)
        best = max(held, key=lambda source: len(held[source]))
        holders = [material.sources_with(mark) for mark in held[best]]
        return frozenset(
            source
            for source, own in held.items()
            if own < held[best] and not all(source in sources for sources in holders)
            if material.alike(source, best) and not self._related(source, best)
        )

    def joins(self, claim: str, anchor: Passage, other: Passage) -> bool:
        """Whether two passages may be read as one. One contract's party must not meet another's amount."""
        if other.source == anchor.source:
            return True
        if self.material.alike(anchor.source, other.source) or self._related(anchor.source, other.source):
            return False
        if self.supersedes(anchor, other) or self.supersedes(other, anchor):
            return False
        holders = {source for name in names(f" {subject(claim) or ''}") for source in self.material.sources_with(name)}
        return not holders or all(p.source in holders or not re.search(r"\d", p.reading) for p in (anchor, other))

    def supersedes(self, newer: Passage, older: Passage) -> bool:
        """By the user's word, or else by the passage's own. A date alone never decides."""
        if self._related(newer.source, older.source):
            return (newer.source, older.source) in self.declared
        mine, theirs = self._revision(newer), self._revision(older)
        return mine is not None and (theirs is None or 0 < theirs < mine)

    def _related(self, one: int, other: int) -> bool:
        return (one, other) in self.declared or (other, one) in self.declared

    def _revision(self, passage: Passage) -> int | None:
        """The number of the amendment that a passage is part of, 0 if it has none, and None if there is none."""
        before = self.material.near(passage, -1)
        sentences = [passage.reading, *([before.reading] if before else [])]
        around = [passage.heading, passage.title, *sentences]
        if _NOT_IN_FORCE.search(" ".join(around)):
            return None
        for text in around:
            found = _AMENDMENT.match(text)
            # A clause that is headed "Amendment" only says how a contract may be changed.
            if found and not _GENERAL.match(text) and (text == passage.title or found["number"] or ":" in text[:60]):
                word = (found["word"] or "").lower()
                return int(found["number"] or 0) or (_ORDER.index(word) % 5 + 1 if word else 0)
        return 0 if any(_REPLACES.search(text) and not _GENERAL.search(text) for text in sentences) else None
