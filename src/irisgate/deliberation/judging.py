"""Putting pairs to the judge that can read them."""

from collections.abc import Mapping, Sequence

from irisgate.config import Aide
from irisgate.documents.terms import looks_english
from irisgate.models.protocols import Failure, Pair, Scores
from irisgate.workers.coordinator import Coordinator
from irisgate.workers.registry import ADVERSARY, MULTILINGUAL, SECOND_OPINION, VERIFIER, JudgeInput, JudgeOutput, Role

LIKELY = 0.5
SURE = 0.9

Judged = Mapping[Pair, Scores | None]
Judging = Role[JudgeInput, JudgeOutput]


class Unfinished(Exception):
    """A check could not be completed. The pipeline turns this into an unaudited result."""

    def __init__(self, cause: Failure | str) -> None:
        self.cause = cause


def judge(work: Coordinator, pairs: Sequence[Pair], role: Judging = VERIFIER) -> Judged:
    """A pair that is not all in English goes to the multilingual judge, unless the role's own is one."""
    config = work.config
    model = config.roles.adversary if role is ADVERSARY else config.roles.verifier
    other = None if config.models[model].multilingual else config.aide("multilingual")
    foreign = [pair for pair in pairs if not _in_english(pair)] if other else []
    judged = _scores(work, role, model, [pair for pair in pairs if pair not in foreign])
    return {**judged, **_scores(work, MULTILINGUAL, other or model, foreign)}


def consult(work: Coordinator, role: Judging, aide: Aide, pairs: Sequence[Pair]) -> Judged:
    """The scores of an aide. There are none if nobody plays that role."""
    model = work.config.aide(aide)
    return _scores(work, role, model, pairs) if model else {}


def second_opinion(work: Coordinator, pairs: Sequence[Pair]) -> dict[Pair, Scores]:
    """A pair that the second judge cannot read is left out, so that the first's scores stand."""
    return {pair: scores for pair, scores in consult(work, SECOND_OPINION, "second_opinion", pairs).items() if scores}


def _in_english(pair: Pair) -> bool:
    return looks_english(pair.claim) and looks_english(pair.evidence)


def reads_other_languages(work: Coordinator) -> bool:
    config = work.config
    return config.models[config.roles.verifier].multilingual or config.aide("multilingual") is not None


def _scores(work: Coordinator, role: Judging, model: str, pairs: Sequence[Pair]) -> Judged:
    judged = work.judge(role, model, pairs)
    if isinstance(judged, Failure):
        raise Unfinished(judged)
    return judged
