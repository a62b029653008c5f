"""Which of the audited claims make the answer to a question."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from irisgate.deliberation.consolidate import without_repeats
from irisgate.deliberation.figures import unmet
from irisgate.deliberation.judging import LIKELY
from irisgate.deliberation.ladder import Rung
from irisgate.deliberation.questions import parts
from irisgate.deliberation.relevance import Relevance, same_answer
from irisgate.deliberation.report import Claim
from irisgate.deliberation.stages import Attack, Challenged
from irisgate.deliberation.wording import EXCEPTION
from irisgate.documents.terms import terms

_CLEARLY = 0.75
_BEHIND = 0.2
_NEAR = 0.35


@dataclass(frozen=True)
class Answer:
    """`split` says that credible claims give different answers, or that none is credible where one nearly is.

    `clashes` are the claims of the answer that give different figures for one question.
    """

    rests_on: Sequence[Claim]
    answered: frozenset[str]
    split: bool
    unsure: bool
    half_answered: bool
    clashes: Sequence[tuple[Claim, Claim]]

    def calls_for_more(self, rung: Rung) -> bool:
        """Only a question of which some parts are answered gains enough from the deep rung to be worth its time."""
        return self.half_answered or (not rung.consults and (self.split or self.unsure))


def with_doubt(audited: Sequence[Challenged], found: Sequence[Relevance]) -> list[Challenged]:
    doubt = Attack("weak_evidence", "The quotes may be about something other than the question.")
    return [
        replace(item, attacks=(*item.attacks, doubt)) if LIKELY <= relevance.chance < _CLEARLY else item
        for item, relevance in zip(audited, found, strict=True)
    ]


def choose(
    question: str, claims: Sequence[Claim], audited: Sequence[Challenged], found: Sequence[Relevance], threshold: float
) -> Answer:
    """A disputed answer stays, so that it reaches the lock. A quotation stays if no producer worded its answer."""
    statements = {claim.claim_id: item.verified.statement for claim, item in zip(claims, audited, strict=True)}
    chances = {claim.claim_id: relevance.chance for claim, relevance in zip(claims, found, strict=True)}
    kept: list[Claim] = []
    split = False
    for asked in dict.fromkeys(statement.question for statement in statements.values()):
        own = [claim for claim in claims if statements[claim.claim_id].question == asked and claim.answers_question]
        credible = [claim for claim in own if claim.verdict == "supported" and (claim.confidence or 0) >= threshold]
        best = max((chances[claim.claim_id] for claim in credible), default=0)
        credible = [claim for claim in credible if chances[claim.claim_id] >= best - _BEHIND]
        worded = _distinct([claim for claim in credible if not statements[claim.claim_id].quoted])
        kept += [claim for claim in own if claim.classification == "challenged"] + worded
        kept += [
            claim
            for claim in credible
            if statements[claim.claim_id].quoted and not any(_covers(w, claim) for w in worded)
        ]
        split |= any(not same_answer(a.short_answer or "", b.short_answer or "") for a, b in combinations(credible, 2))
    rests_on = without_repeats([claim for claim in claims if claim in kept])
    unsure = any(
        item.verified.unsure and (claim in rests_on or not rests_on)
        for claim, item in zip(claims, audited, strict=True)
    )
    answered = frozenset(statements[claim.claim_id].question for claim in kept)
    return Answer(
        rests_on=rests_on,
        answered=answered,
        split=split or (not rests_on and any(chance >= _NEAR for chance in chances.values())),
        unsure=unsure,
        half_answered=0 < len(answered) < len(parts(question)),
        clashes=[
            (a, b)
            for a, b in combinations(rests_on, 2)
            if statements[a.claim_id].question == statements[b.claim_id].question
            if unmet(a.short_answer or "", b.statement) and unmet(b.short_answer or "", a.statement)
        ],
    )


def _distinct(claims: Sequence[Claim]) -> list[Claim]:
    """Of claims that give one answer, one is enough: the one with a condition, or else the most credible."""
    kept: list[Claim] = []
    for claim in sorted(claims, key=lambda claim: (not EXCEPTION.search(claim.statement), -(claim.confidence or 0))):
        answer = set(terms(claim.short_answer or ""))
        repeats = (
            answer <= set(terms(other.statement)) and set(claim.evidence) & set(other.evidence) for other in kept
        )
        if not answer or not any(repeats):
            kept.append(claim)
    return kept


def _covers(worded: Claim, quotation: Claim) -> bool:
    return same_answer(quotation.short_answer or "", worded.statement) and (worded.confidence or 0) >= _CLEARLY
