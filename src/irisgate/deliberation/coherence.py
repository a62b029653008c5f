"""The judge's findings on pairs of statements, which the lock takes as data."""

from collections.abc import Sequence

from irisgate.deliberation.judging import SURE, Unfinished, consult, judge
from irisgate.deliberation.lock import Findings
from irisgate.deliberation.report import Claim, ConcludingSentence
from irisgate.deliberation.wording import overlap, topic
from irisgate.documents.document import Passage
from irisgate.models.protocols import Pair
from irisgate.workers.coordinator import Coordinator
from irisgate.workers.registry import SECOND_OPINION

_RIVALS = 3


def find(sentences: Sequence[ConcludingSentence], claims: Sequence[Claim], work: Coordinator) -> Findings:
    """Claims on one topic are held against each other, and each reworded sentence against its claims."""
    stated = {claim.claim_id: claim.statement for claim in claims}
    said = {claim.claim_id: claim.checked_as or claim.statement for claim in claims if claim.verdict == "supported"}
    by_topic: dict[frozenset[str], list[str]] = {}
    for name, text in said.items():
        by_topic.setdefault(frozenset(topic(text)), []).append(name)
    rivals = {
        (a, b): [Pair(evidence=said[a], claim=said[b]), Pair(evidence=said[b], claim=said[a])]
        for group in by_topic.values()
        for place, a in enumerate(group)
        for b in [other for other in group[place + 1 :] if _same_matter(said[a], said[other])][:_RIVALS]
    }
    reworded = [
        (name, Pair(evidence=sentence.text, claim=said[name]))
        for sentence in sentences
        for name in sentence.claims
        if name in said and sentence.text != stated[name]
    ]
    pairs = [pair for both in rivals.values() for pair in both] + [pair for _, pair in reworded]
    judged = judge(work, pairs)
    if None in judged.values():
        raise Unfinished("two statements were too long for the judge to compare")
    accused = [pair for pair, scores in judged.items() if scores and scores.contradicted >= SURE]
    judged = {**judged, **consult(work, SECOND_OPINION, "second_opinion", accused)}
    denied = {pair for pair, scores in judged.items() if scores is None or scores.contradicted >= SURE}
    return Findings(
        incompatible=tuple(names for names, both in rivals.items() if denied.issuperset(both)),
        opposed=tuple(name for name, pair in reworded if pair in denied),
    )


def _same_matter(one: str, other: str) -> bool:
    return one != other and overlap(one, Passage(0, 0, other, "", other, "", "")) > 0
