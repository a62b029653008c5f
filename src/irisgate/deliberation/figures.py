"""Whether evidence bears out the amounts, dates and times of a claim.

Invariants: a quantity that the evidence states is never unmet; a date never gains a part; no currency converts.
"""

import re
from collections.abc import Iterator
from decimal import Decimal

from irisgate.deliberation.arithmetic import derived
from irisgate.deliberation.matching import differ, ends, keeps_to, meets, pairs, same
from irisgate.documents.dates import Day
from irisgate.documents.quantities import Quantity, fold, quantities
from irisgate.documents.terms import terms

_NEAR = 60
# Counts up to this are often made by the writer, from things that the evidence names one by one.
_COUNTABLE = 12
_POINTER = re.compile(
    r"(?:\b(?:passages?|steps?|sources?|documents?|questions?|options?|methods?|tips?|pasajes?|pasos?|fuentes?)"
    r" ?#?(?:\d+(?:,|,? and|,? y| &) ){0,6}|\[(?:\d+, ?){0,6})$"
)
_LIST_NUMBER = re.compile(r"(?:^|[\n:.!?])[ \t*#>(-]*$")
_ABOUT_THE_TEXT = re.compile(r"[ -](?:words?|palabras)\b")
_RATING_SCALE = re.compile(r"\d(?: stars?| estrellas)? (?:out of|sobre) $")
_EVERY = re.compile(
    r"\b(?:(?P<none>none|neither|ningun[oa]?|no(?= [a-z]))|all|each|every|both|tod[oa]s|cada|amb[oa]s)\b"
)
_TWO = {"both", "neither", "ambos", "ambas"}
_NEGATION = re.compile(r"\b(?:not|never|except|but|salvo|excepto|nunca|almost|nearly|casi)\b|n['’]t\b")
_LIMIT_WORDS = """between above below over under least most more less fewer greater higher lower up exceeded within
    entre mas menos superior inferior encima debajo tuvieron fueron tienen"""
_TWELVE_HOUR = re.compile(r"\d ?[ap]\.?m\b", re.I)
_CLAUSE_END = re.compile(r"[.;!?]\s|\n")


def unmet(claim: str, evidence: str) -> list[str]:
    """The claim's quantities, as written, that the evidence neither states, satisfies nor gives by arithmetic."""
    return [quantity.text for quantity in _unmet(claim, evidence)]


def conflicts(claim: str, evidence: str) -> list[tuple[str, str]]:
    """Each unmet quantity with the one that the evidence has in its place."""
    found = []
    claimed = [end for quantity in quantities(claim) for end in ends(quantity)]
    for quantity in _unmet(claim, evidence):
        role = _role(quantity, claim)
        rivals = [
            (len(role & _role(other, evidence)), other.text)
            for other in quantities(evidence)
            if _rivals(quantity, other, claim, evidence) and not any(same(own, other) for own in claimed)
        ]
        shared, text = max(rivals, key=lambda rival: rival[0], default=(0, ""))
        if shared >= min(2, len(role)) and shared:
            found.append((quantity.text, text))
    return found


def aligned(claim: str, evidence: str) -> str:
    """The claim, with each quantity that the evidence spells otherwise in the spelling of the evidence."""
    stated = [other for other in quantities(evidence) if other.is_definite]
    for quantity in reversed(quantities(claim)):
        if not quantity.is_definite or _is_aside(quantity, claim):
            continue
        equal = [other for other in stated if _interchangeable(quantity, other, claim, evidence)]
        if equal and all(fold(other.text) != fold(quantity.text) for other in equal):
            role = _role(quantity, claim)
            best = max(equal, key=lambda other: len(role & _role(other, evidence)))
            claim = claim[: quantity.start] + best.text + claim[quantity.end :]
    return claim


def on_the_claims_clock(evidence: str, claim: str) -> str:
    """The evidence with its 24-hour times in am and pm, if the claim has its own so."""
    if not _TWELVE_HOUR.search(claim):
        return evidence
    for quantity in reversed(quantities(evidence)):
        if quantity.kind == "time" and not _TWELVE_HOUR.search(quantity.text):
            clocks = [divmod(int(end.values[0]), 60) for end in ends(quantity)]
            said = " to ".join(f"{hour % 12 or 12}:{minute:02} {'ap'[hour % 24 // 12]}m" for hour, minute in clocks)
            evidence = evidence[: quantity.start] + said + evidence[quantity.end :]
    return evidence


def settle_range(claim: str, evidence: str) -> bool | None:
    """Whether all, or none, of the figures that the evidence lists lie within the claim's limits.

    One figure can refute the claim. To bear it out, the evidence must list as many as the claim counts.
    """
    folded = fold(claim)
    limits = [quantity for quantity in quantities(claim) if quantity.bound not in ("exact", "about")]
    every = next((match for match in _EVERY.finditer(folded) if limits and match.end() < limits[0].start), None)
    if not every or len(limits) != 1 or limits[0].days or _NEGATION.search(folded):
        return None
    limit = limits[0]
    others = [quantity for quantity in quantities(claim) if quantity is not limit]
    count = next((q for q in others if 0 <= q.start - every.end() <= len(" of the ") and q.kind == "number"), None)
    subject = _EVERY.sub(" ", folded[: limit.start] + folded[limit.end :])
    topic = set(terms(subject)) - set(terms(f"{count.text if count else ''} {_LIMIT_WORDS}"))
    sentences = [sentence for sentence in _CLAUSE_END.split(evidence) if topic & set(terms(sentence))]
    if not topic or not topic <= set(terms(" ".join(sentences))) or _NEGATION.search(fold(" ".join(sentences))):
        return None
    listed = [
        other
        for sentence in sentences
        for other in quantities(sentence)
        if other.is_definite and other.kind == limit.kind and any(pairs(limit, other))
    ]
    if (
        len(listed) < 2
        or any(other.bound != "exact" for other in listed)
        or (count and len(listed) not in count.values)
    ):
        return None
    if not all(_within(limit, other) != bool(every["none"]) for other in listed):
        return False
    return True if count or (every[0] in _TWO and len(listed) == 2) else None


def _within(limit: Quantity, other: Quantity) -> bool:
    edge, value = next(pairs(limit, other))
    if limit.upper:
        top, again = next(pairs(limit.upper, other), (edge, value))
        return edge <= value and again <= top
    return keeps_to(value, limit.bound, edge)


def _unmet(claim: str, evidence: str) -> Iterator[Quantity]:
    claimed = [q for q in quantities(claim) if q.is_definite and not _is_aside(q, claim)]
    stated = [end for quantity in quantities(evidence) for end in ends(quantity)] if claimed else []
    for quantity in claimed:
        if _is_met(quantity, stated, claim, evidence) or derived(quantity, stated, claim):
            continue
        counted = quantity.form == "words" and quantity.kind == "number" and quantity.values[0] <= _COUNTABLE
        if not counted or any(_rivals(quantity, other, claim, evidence) for other in stated):
            yield quantity


def _is_met(quantity: Quantity, stated: list[Quantity], claim: str, evidence: str) -> bool:
    def alike(other: Quantity) -> bool:
        return bool(quantity.unit) or _counted(quantity, claim) == _counted(other, evidence)

    if quantity.upper:
        low, high = ends(quantity)
        if all(_is_met(end, stated, claim, evidence) for end in (low, high)):
            return True
        spans = re.search(r"\b(?:between|entre)\b", fold(claim[max(0, quantity.start - 24) : quantity.start]))
        if quantity.days:
            years = [day.year for other in stated for day in other.days if day.year]
            decades = quantity.text.endswith("s") and bool(low.values)
            return decades and any(low.values[0] <= year <= high.values[0] for year in years)
        return bool(spans) and any(
            other.kind == quantity.kind and any(pairs(quantity, other)) and _within(quantity, other) and alike(other)
            for other in stated
        )
    if any(meets(quantity, other, alike=quantity.bound != "exact" and alike(other)) for other in stated):
        return True
    # A text often gives its year once, and then only days and months.
    known = {day for other in stated for day in other.days}
    yearless = {Day(None, day.month, part) for day in known if not day.year for part in (day.day, None)}
    given = {day.year for day in known}
    return any(day.year in given and day._replace(year=None) in yearless for day in quantity.days)


def _is_aside(quantity: Quantity, claim: str) -> bool:
    """A list number, a pointer to a passage and the length of the text say nothing about the world."""
    if quantity.kind != "number":
        return False
    before, after = fold(claim[max(0, quantity.start - 40) : quantity.start]), fold(claim[quantity.end :][:12])
    return bool(
        _POINTER.search(before)
        or _ABOUT_THE_TEXT.match(after)
        or (re.match(r"[.)](?:\s|$)", after) and len(quantity.text) <= 2 and _LIST_NUMBER.search(before))
        or (_RATING_SCALE.search(before) and quantity.values[0] == Decimal(5))
    )


def _rivals(quantity: Quantity, other: Quantity, claim: str, evidence: str) -> bool:
    if not other.is_definite or quantity.kind != other.kind:
        return False
    if quantity.days:
        return differ(quantity.days[0], other.days[0]) and not same(other, quantity)
    if quantity.kind == "number":
        return _counted(quantity, claim) == _counted(other, evidence)
    return other.bound in ("exact", "range", quantity.bound) or quantity.kind == "duration"


def _interchangeable(quantity: Quantity, other: Quantity, claim: str, evidence: str) -> bool:
    if quantity.kind != other.kind or quantity.upper or other.upper:
        return False
    if (
        quantity.kind == "number"
        and quantity.values[0] < 1000
        and _counted(quantity, claim) != _counted(other, evidence)
    ):
        return False
    ordinal = [bool(re.search(r"\d(?:st|nd|rd|th|s|x)$", each.text)) for each in (quantity, other)]
    return same(quantity, other) and same(other, quantity) and (ordinal[0] == ordinal[1] or bool(quantity.days))


def _counted(quantity: Quantity, text: str) -> list[str]:
    """What a number counts: the word after it, if that has content."""
    following = re.match(r"[ -]([^\W\d_]+)", text[quantity.end : quantity.end + 30])
    return terms(following[1]) if following else []


def _role(quantity: Quantity, text: str) -> set[str]:
    """The words around a quantity, within its sentence."""
    before = _CLAUSE_END.split(text[max(0, quantity.start - _NEAR) : quantity.start])[-1]
    after = _CLAUSE_END.split(text[quantity.end : quantity.end + _NEAR])[0]
    return {term for term in terms(f"{before} {after}") if not term[0].isdecimal()}
