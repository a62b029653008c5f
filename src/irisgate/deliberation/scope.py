"""Which sources a claim may rest on: evidence counts only for the contract, party or period that the claim is about."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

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
    r"(?! (?:report|analysis|study|table|chart|factor|policy|procedure|process|request)s?\b)"
    r"(?: (?:no\.? ?|n[.º°]+ ?|#)?(?P<number>\d{1,2})\b(?![./-]\d))?",
    re.I,
)
_REPLACES = any_of(
    "(?:is|are) (?:hereby )?(?:amended|replaced|superseded) (?:to|by|as|with)"
    r"|this (?:\w+ ){0,2}(?:supersedes|replaces|amends)"
    r"|quedan? (?:modificad|sustituid)\w+|sustituye a"
)
_NO_LONGER = any_of("(?:is|are) no longer|ya no (?:es|será)")
_NOT_IN_FORCE = any_of(
    "draft|proposed|proposal|rejected|withdrawn|unsigned|not (?:yet )?(?:been )?signed|borrador|propuesta|rechazad[ao]"
    r"|this (?:\w+ ){0,3}(?:is|was|has been) (?:now )?(?:no longer|superseded|replaced)"
)
_PAPERS = frozenset(terms("agreement contract letter notice deed no dated contrato acuerdo"))
_SPELLINGS = 5
_GENERAL = any_of("(?<!ya )no(?! longer)|any|all|if|unless|ningun[oa]?|cualquier|si")


@dataclass(frozen=True)
class Scope:
    """`declared` holds the (newer, older) sources that the user declared."""

    material: Material
    declared: Collection[tuple[int, int]] = ()

    def outside(self, claim: str, headings: str = "") -> frozenset[int]:
        """The look-alikes of the sources that the claim names, or else of those that the headings above it name."""
        if len(self.material.titles) < 2:
            return frozenset()
        owners = names(" ".join(["", subject(claim) or "", *(found[0] for found in _OWNER.finditer(claim))]))
        if (found := self._look_alikes(claim, owners)) or not headings:
            return found
        # A heading gives any word a capital, so only the sources show which of its words are names.
        above = names(f" {headings}")
        for hit in [hit for name in above for hit in self.material.search([name], _SPELLINGS)]:
            above -= set(terms(hit.reading)) - names(f" {hit.reading}")
        return self._look_alikes(claim, owners | above)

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
            return (newer.source, older.source) in self._replacing
        mine, theirs = self._revision(newer, older), self._revision(older, newer)
        return mine is not None and (theirs is None or 0 < theirs < mine)

    def _look_alikes(self, claim: str, owners: set[str]) -> frozenset[int]:
        material = self.material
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

    @cached_property
    def _replacing(self) -> set[tuple[int, int]]:
        """What was declared of one copy holds for the copy that is read."""
        kept = self.material.kept
        return {(kept[newer], kept[older]) for newer, older in self.declared if kept[newer] != kept[older]}

    def _related(self, one: int, other: int) -> bool:
        return (one, other) in self._replacing or (other, one) in self._replacing

    def _revision(self, passage: Passage, other: Passage) -> int | None:
        """The number of the amendment that a passage is part of, 0 if it has none, and None if there is none.

        An amendment to something else than the `other` passage is none.
        """
        before = self.material.near(passage, -1)
        sentences = [passage.reading, *([before.reading] if before else [])]
        around = [passage.heading, passage.title, *sentences]
        if _NOT_IN_FORCE.search(" ".join([*around, *(p.reading for p in self.material.opening(passage.source))])):
            return None
        for text in around:
            found = _AMENDMENT.match(text)
            # A clause that is headed "Amendment" only says how a contract may be changed.
            if found and not _GENERAL.match(text) and (text == passage.title or found["number"] or ":" in text[:60]):
                amended = names(text[found.end() :].partition(":")[0]) - _PAPERS
                if text == passage.title and any(other.source not in self.material.sources_with(n) for n in amended):
                    return None
                word = (found["word"] or "").lower()
                return int(found["number"] or 0) or (_ORDER.index(word) % 5 + 1 if word else 0)
        for text in [text for text in sentences if not _GENERAL.search(text)]:
            ended = _NO_LONGER.search(text)
            if _REPLACES.search(text) or (ended and topic(text[: ended.start()]) & topic(other.reading)):
                return 0
        return None
