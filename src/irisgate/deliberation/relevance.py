"""Whether a claim answers the question. A true statement beside the point is not an answer.

A judge is given the question with a producer's short answer after it, as in "Who pays? the landlord", and asked whether
the claim's evidence says that. The reader and the ranker say whether the passages hold any answer at all.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from irisgate.deliberation.hearing import put
from irisgate.deliberation.judging import LIKELY, Judged, judge, second_opinion
from irisgate.deliberation.questions import asking_part, in_spanish, is_closed, tidy
from irisgate.deliberation.reading import Reading
from irisgate.deliberation.stages import Verified
from irisgate.deliberation.support import Answering, answering
from irisgate.deliberation.wording import NEGATION, topic
from irisgate.documents.terms import terms, words
from irisgate.models.protocols import Pair
from irisgate.workers.coordinator import Coordinator

_BY_THE_CLAIM_ALONE = 0.8
_BY_THE_EVIDENCE = 0.6
_RESTATED = 0.7
_ENGLISH = re.compile(r"^The |\b(?:is|are|was|were|of the|and)\b")


@dataclass(frozen=True)
class Relevance:
    """The `chance` that a claim answers its question with this short `answer`."""

    chance: float = 0.0
    answer: str | None = None
    signals: Answering | None = None


def relevance(
    claims: Sequence[Verified], readings: Mapping[str, Sequence[Reading]], work: Coordinator
) -> list[Relevance]:
    tests = [{answer: _pairs(answer, claim, work) for answer in _candidates(claim)} for claim in claims]
    judged = judge(work, [pair for test in tests for both in test.values() for pair in both])
    weighed = [
        on_evidence
        for c, test in zip(claims, tests, strict=True)
        if readings.get(c.statement.question)
        for _, on_evidence in test.values()
    ]
    judged = {**judged, **second_opinion(work, weighed)}
    return [
        max(
            (
                _weigh(answer, claim, both, judged, readings.get(claim.statement.question, ()))
                for answer, both in test.items()
            ),
            key=lambda found: found.chance,
            default=Relevance(),
        )
        for claim, test in zip(claims, tests, strict=True)
    ]


def same_answer(one: str, other: str) -> bool:
    """Whether most of the shorter answer is in the longer."""
    first, second = (set(terms(answer)) or set(words(answer)) for answer in (one, other))
    return 2 * len(first & second) > min(len(first), len(second))


def _candidates(claim: Verified) -> tuple[str, ...]:
    """A claim without evidence answers nothing. Nor does one in English to a Spanish question, or off its topic."""
    statement = claim.statement
    asked = topic(statement.question)
    on_topic = not asked or asked & topic(statement.reading)
    translated = in_spanish(statement.question) and _ENGLISH.search(statement.text) and not statement.quoted
    return statement.answers if claim.supporting and on_topic and not translated else ()


def _pairs(answer: str, claim: Verified, work: Coordinator) -> tuple[Pair, Pair]:
    answered = f"{tidy(claim.statement.question)} {answer}".strip()
    on_evidence = put(claim.supporting, answered, work.config.deliberation.glossary)
    on_claim = on_evidence if claim.statement.quoted else Pair(evidence=claim.statement.reading, claim=answered)
    return on_claim, on_evidence


def _weigh(
    answer: str, claim: Verified, pairs: tuple[Pair, Pair], judged: Judged, readings: Sequence[Reading]
) -> Relevance:
    statement = claim.statement
    by_claim, by_evidence = (scores.supported if (scores := judged[pair]) else 0.0 for pair in pairs)
    states_it = bool(terms(answer)) and set(terms(answer)) <= set(terms(statement.reading))
    passes = by_claim >= _BY_THE_CLAIM_ALONE or (by_evidence >= _BY_THE_EVIDENCE and (by_claim >= LIKELY or states_it))
    if is_closed(statement.question):
        return Relevance(float(passes or _restates(statement.question, answer, statement.reading)), answer)
    if not readings:
        return Relevance(float(passes), answer)
    around = [r for r in readings if any(passage in r.window for passage in claim.supporting)] or readings
    found = []
    for reading in around:
        signals = Answering(found=reading.found, fit=reading.fit, follows=by_evidence)
        agreed = (states_it or by_claim >= LIKELY) and same_answer(answer, reading.answer)
        found.append(Relevance(answering(signals) if passes or agreed else 0.0, answer, signals))
    return max(found, key=lambda one: one.chance)


def _restates(question: str, answer: str, claim: str) -> bool:
    """Whether a claim is a closed question turned into a statement, denied exactly if the answer is no."""
    asked, said = topic(asking_part(question)), words(answer)[:1]
    if said not in (["yes"], ["si"], ["no"]) or len(asked & topic(claim)) < _RESTATED * len(asked):
        return False
    return not NEGATION.search(question) and (said == ["no"]) == bool(NEGATION.search(claim))
