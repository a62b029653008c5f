"""Whether a claim answers the question. A true statement beside the point is not an answer.

The judge is given the question with a producer's short answer after it, as in "Who pays? the landlord". It is asked
whether the claim says that, and whether the claim's evidence does.
"""

from collections.abc import Sequence

from irisgate.deliberation.evidence import pair
from irisgate.deliberation.stages import Verified
from irisgate.deliberation.verify import LIKELY, Judged
from irisgate.deliberation.wording import topic
from irisgate.documents.terms import terms
from irisgate.models.protocols import Pair
from irisgate.workers.coordinator import Coordinator
from irisgate.workers.registry import VERIFIER
from irisgate.workers.worker import Failure

_BY_THE_CLAIM_ALONE = 0.8
_BY_THE_EVIDENCE = 0.6


def answers(question: str, claims: Sequence[Verified], work: Coordinator) -> list[bool] | Failure:
    tests = [{answer: _pairs(question, answer, claim) for answer in _candidates(question, claim)} for claim in claims]
    pairs = [p for test in tests for both in test.values() for p in both]
    judged = work.judge(VERIFIER, work.config.roles.verifier, pairs)
    if isinstance(judged, Failure):
        return judged
    return [
        any(_passes(answer, claim, both, judged) for answer, both in test.items())
        for claim, test in zip(claims, tests, strict=True)
    ]


def _candidates(question: str, claim: Verified) -> tuple[str, ...]:
    """A claim without evidence, or with no word of the question in it, answers nothing."""
    asked = topic(question)
    on_topic = not asked or asked & topic(claim.statement.reading)
    return claim.statement.answers if claim.supporting and on_topic else ()


def _pairs(question: str, answer: str, claim: Verified) -> tuple[Pair, Pair]:
    answered = f"{question.rstrip('?')}? {answer}".strip()
    return Pair(evidence=claim.statement.reading, claim=answered), pair(claim.supporting, answered)


def _passes(answer: str, claim: Verified, pairs: tuple[Pair, Pair], judged: Judged) -> bool:
    by_claim, by_evidence = (scores.supported if (scores := judged[p]) else 0.0 for p in pairs)
    states_it = bool(terms(answer)) and set(terms(answer)) <= set(terms(claim.statement.reading))
    return by_claim >= _BY_THE_CLAIM_ALONE or (by_evidence >= _BY_THE_EVIDENCE and (by_claim >= LIKELY or states_it))
