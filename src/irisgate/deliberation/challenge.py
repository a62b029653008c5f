"""The adversary. Its only job is to break claims, and it searches the material on its own to do so."""

from collections.abc import Iterator, Sequence

from irisgate.deliberation.evidence import pair
from irisgate.deliberation.stages import Attack, Challenged, Verified
from irisgate.deliberation.verify import LIKELY, Judged, disputes
from irisgate.deliberation.wording import AMENDMENT, CAUSE, EXCEPTION, HEDGE, TURN, overlap, topic
from irisgate.documents.document import Passage
from irisgate.documents.material import Material
from irisgate.documents.terms import terms
from irisgate.models.protocols import Pair
from irisgate.workers.coordinator import Coordinator
from irisgate.workers.registry import ADVERSARY
from irisgate.workers.worker import Failure

_HITS = 30
_LEADS = 4
_WEAK = 0.75
_RELATED = 0.6
_CUES = terms("not no except unless amended superseded longer revoked correction")


def challenge(claims: Sequence[Verified], material: Material, work: Coordinator) -> list[Challenged] | Failure:
    leads = [_leads(claim, material) for claim in claims]
    pairs = [p for claim, found in zip(claims, leads, strict=True) for lead in found for p in _pairs(claim, lead)]
    judged = work.judge(ADVERSARY, work.config.roles.adversary, pairs)
    if isinstance(judged, Failure):
        return judged
    return [
        Challenged(claim, (*_from_verdict(claim), *_from_wording(claim), *_from_leads(claim, found, judged)))
        for claim, found in zip(claims, leads, strict=True)
    ]


def _leads(claim: Verified, material: Material) -> list[Passage]:
    """Passages that could undo a supported claim. The search leaves out the claim's figures, since a rival's differ."""
    if claim.verdict != "supported" or not claim.supporting:
        return []
    reading, last = claim.statement.reading, claim.supporting[-1]
    turns = [passage for passage in [material.near(last, 1)] if passage and TURN.match(passage.reading)]
    # A rival cause shares only the effect with the claim, so a capital does not mark the cause as a party.
    matter = reading.lower() if CAUSE.search(reading) else reading
    others = [
        passage
        for passage in material.search([*topic(reading), *_CUES], _HITS)
        if disputes(reading, passage, claim.supporting)
        or (passage not in claim.supporting and _qualifies(reading, passage) and overlap(matter, passage) >= _RELATED)
    ]
    known = {passage.reading for passage in claim.supporting}
    return list({lead.reading: lead for lead in turns + others if lead.reading not in known}.values())[:_LEADS]


def _qualifies(claim: str, passage: Passage) -> bool:
    text = f"{passage.heading} {passage.reading}"
    rival_cause = CAUSE.search(claim) and CAUSE.search(passage.reading)
    return bool(TURN.match(passage.reading) or EXCEPTION.search(text) or AMENDMENT.search(text) or rival_cause)


def _pairs(claim: Verified, lead: Passage) -> list[Pair]:
    reading = claim.statement.reading
    alone = pair([lead], reading)
    return [alone, pair([*claim.supporting, lead], reading)] if _qualifies(reading, lead) else [alone]


def _from_verdict(claim: Verified) -> Iterator[Attack]:
    if claim.verdict == "insufficient":
        yield Attack("unsupported_claim", claim.gap)
    for passage in claim.opposing:
        yield Attack("contradiction", "A source says otherwise.", passage)
    if claim.verdict == "supported" and claim.support < _WEAK:
        yield Attack("weak_evidence", "The quotes support this only weakly.")


def _from_wording(claim: Verified) -> Iterator[Attack]:
    """What the claim's own evidence says and the claim leaves out."""
    reading = claim.statement.reading
    closest = max((overlap(reading, passage) for passage in claim.supporting), default=0)
    for passage in claim.supporting:
        if overlap(reading, passage) < min(closest, _RELATED):
            continue
        if (hedge := HEDGE.search(passage.reading)) and not HEDGE.search(reading):
            yield Attack("excessive_confidence", f'The source says "{hedge[0]}", and the claim does not.', passage)
        if (limit := EXCEPTION.search(passage.reading)) and not EXCEPTION.search(reading):
            yield Attack("unresolved_objection", f'The claim leaves out a condition ("{limit[0]}").', passage)


def _from_leads(claim: Verified, leads: Sequence[Passage], judged: Judged) -> Iterator[Attack]:
    reading = claim.statement.reading
    for lead in leads:
        alone, *rest = (judged[p] for p in _pairs(claim, lead))
        together = rest[0] if rest else None
        if alone is None:
            yield Attack("unresolved_objection", "A related passage was too long for the judge.", lead)
        elif alone.contradicted >= LIKELY and disputes(reading, lead, claim.supporting):
            yield Attack("contradiction", "Another passage appears to say otherwise.", lead, alone, together)
        elif rest and alone.supported < LIKELY:
            if CAUSE.search(reading) and CAUSE.search(lead.reading):
                yield Attack("alternative_explanation", "The material names another cause.", lead, alone, together)
            else:
                yield Attack("unresolved_objection", "An exception or amendment may apply.", lead, alone, together)
