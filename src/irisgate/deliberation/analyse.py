"""Weighs the objections to each claim, and classifies and scores it.

Invariants:
- No objection is dropped. One that the material bears out is major; others are minor.
- Only evidence answers an objection, and never a major one. Evidence for one cause does not rule out another.
- Only a claim that was both verified and challenged gets a score.
- An inferred claim is never classified as verified, and never scores above its weakest premise.
"""

from collections.abc import Sequence

from irisgate.deliberation.credibility import score, terms_of
from irisgate.deliberation.report import Claim, Classification, Evidence, Objection, SourceRecord
from irisgate.deliberation.stages import Attack, Challenged, Verified
from irisgate.documents.document import Passage
from irisgate.documents.terms import words

_SURE = 0.9


def analyse(challenged: Sequence[Challenged], sources: Sequence[SourceRecord]) -> list[Claim]:
    claims: list[Claim] = []
    for place, item in enumerate(challenged):
        verified = item.verified
        claim = unscored(place, verified, sources)
        if verified.verdict != "not_checked":
            objections = tuple(_weigh(attack, sources) for attack in item.attacks)
            support = min([verified.support, *(claims[premise].confidence or 0.0 for premise in verified.premises)])
            reliability = min((sources[passage.source].reliability for passage in verified.supporting), default=1.0)
            terms = terms_of(support, reliability, objections)
            update = {"objections": objections, "terms": terms, "confidence": score(terms)}
            claim = claim.model_copy(update=update | {"classification": _classify(verified, objections)})
        claims.append(claim)
    return claims


def unscored(place: int, verified: Verified, sources: Sequence[SourceRecord]) -> Claim:
    """A claim as it stands before, or without, a challenge."""
    statement = verified.statement
    start, end = statement.span or (None, None)
    return Claim(
        claim_id=_claim_id(place),
        statement=statement.text,
        classification="unconfirmed",
        verdict=verified.verdict,
        confidence=None,
        evidence=(
            *(_evidence(passage, sources, supports=True) for passage in verified.supporting),
            *(_evidence(passage, sources, supports=False) for passage in verified.opposing),
            *(
                _evidence(p, sources, supports=False).model_copy(update={"superseded": True})
                for p in verified.superseded
            ),
        ),
        working=verified.working or None,
        premises=tuple(_claim_id(premise) for premise in verified.premises),
        checked_as=None if words(statement.reading) == words(statement.text) else statement.reading,
        start=start,
        end=end,
        producers=statement.producers,
    )


def _claim_id(place: int) -> str:
    return f"claim-{place + 1:03}"


def _evidence(passage: Passage, sources: Sequence[SourceRecord], *, supports: bool) -> Evidence:
    source = sources[passage.source]
    return Evidence(
        source_id=source.source_id,
        retrieved_at=source.retrieved_at,
        supports_claim=supports,
        quote=passage.quote,
        locator=passage.locator,
        start=passage.start,
        end=passage.start + len(passage.quote),
        ocr=passage.ocr,
    )


def _weigh(attack: Attack, sources: Sequence[SourceRecord]) -> Objection:
    alone, together = attack.alone, attack.together
    # A contradiction that comes without scores is one that has already been confirmed.
    refuted = attack.kind == "contradiction" and alone is None
    major = refuted or (together is not None and together.contradicted >= _SURE)
    withstood = together is not None and together.supported >= _SURE and alone is not None and alone.contradicted < 0.5
    return Objection(
        kind=attack.kind,
        severity="major" if major else "minor",
        text=attack.text,
        answered=withstood and not major and attack.kind != "alternative_explanation",
        evidence=_evidence(attack.passage, sources, supports=False) if attack.passage else None,
    )


def _classify(verified: Verified, objections: Sequence[Objection]) -> Classification:
    if verified.opposing or any(objection.severity == "major" for objection in objections):
        return "challenged"
    if verified.verdict != "supported":
        return "unconfirmed"
    if verified.premises:
        return "inferred"
    said = words(verified.statement.text)
    return "declared" if any(words(passage.quote) == said for passage in verified.supporting) else "verified"
