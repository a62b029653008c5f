"""The verifier. It sees only a claim's words, and looks for the evidence itself, in all the material.

the best passage -> passages together -> the next ones -> passages by meaning -> second opinion -> inference
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from irisgate.deliberation.evidence import Group
from irisgate.deliberation.figures import unmet
from irisgate.deliberation.hearing import Hearing, Trial
from irisgate.deliberation.judging import LIKELY, SURE, judge, second_opinion
from irisgate.deliberation.ladder import Rung
from irisgate.deliberation.retrieve import by_meaning, interleaved
from irisgate.deliberation.scope import Scope
from irisgate.deliberation.stages import Statement, Verified
from irisgate.deliberation.verdict import accusers, calculated, verdict
from irisgate.deliberation.wording import CONSEQUENCE
from irisgate.documents.sentences import plain
from irisgate.models.protocols import Pair
from irisgate.workers.coordinator import Coordinator

# Between these, the first judge alone does not settle a claim.
HOPELESS, SETTLED = 0.25, 0.85
_PREMISES = 4
_DEEP_ANCHORS = 3


def verify(statements: Sequence[Statement], scope: Scope, work: Coordinator, rung: Rung) -> list[Verified]:
    config = work.config
    policy = config.deliberation
    second = config.aide("second_opinion")
    fitted = config.is_default(config.roles.verifier, "judge") and (
        not second or config.is_default(second, "large_judge")
    )
    low, high = min(HOPELESS, policy.threshold), max(SETTLED, policy.threshold)
    hearings = [Hearing(statement, scope, policy.glossary, fitted) for statement in statements]
    by_code = [calculated(hearing) for hearing in hearings]
    left = [hearing for hearing, found in zip(hearings, by_code, strict=True) if not (found and found.certain)]

    def unsettled() -> list[Hearing]:
        return [hearing for hearing in left if rung.deep or hearing.support < high or hearing.undersold]

    def in_doubt(hearing: Hearing) -> bool:
        return bool(second) and (low <= hearing.support < high or bool(accusers(hearing)))

    def worded_otherwise(hearing: Hearing) -> bool:
        return bool(config.aide("retriever")) and hearing.support < LIKELY and hearing.words_fail

    _try(work, left, lambda hearing: hearing.singles(1))
    _try(work, unsettled(), lambda hearing: _together(hearing, rung))
    _try(work, unsettled(), lambda hearing: hearing.singles(rung.singles))
    if rung.consults:
        _try_by_meaning(work, [h for h in unsettled() if rung.deep or worded_otherwise(h)], scope, rung)
        _consult(work, [hearing for hearing in left if rung.deep or in_doubt(hearing)], rung)
    claims = []
    for hearing, found in zip(hearings, by_code, strict=True):
        unsure = not rung.consults and hearing in left and (in_doubt(hearing) or worded_otherwise(hearing))
        claims.append(replace(verdict(hearing, found, min(LIKELY, policy.threshold)), unsure=unsure))
    return _infer(claims, work)


def _together(hearing: Hearing, rung: Rung) -> list[Group]:
    """Gather around the best hit. The deep rung also starts from each of the next."""
    hits = hearing.hits
    return [group for start in range(_DEEP_ANCHORS if rung.deep else 1) for group in hearing.around(hits[start:])]


def _try(work: Coordinator, hearings: Sequence[Hearing], choose: Callable[[Hearing], Iterable[Group]]) -> None:
    trials = [trial for hearing in hearings for trial in hearing.open(choose(hearing))]
    judged = judge(work, [trial.pair for trial in trials])
    for trial in trials:
        trial.first = judged[trial.pair]


def _try_by_meaning(work: Coordinator, hearings: Sequence[Hearing], scope: Scope, rung: Rung) -> None:
    found = by_meaning({hearing.claim: hearing.outside for hearing in hearings}, scope.material, work, rung.by_meaning)

    def choose(hearing: Hearing) -> list[Group]:
        nearest = found.get(hearing.claim, [])
        merged = [*nearest[:1], *(hit for hit in interleaved(nearest, hearing.hits) if hit not in nearest[:1])]
        return [*((hit,) for hit in nearest[: rung.singles // 2]), *hearing.around(merged)] if nearest else []

    _try(work, hearings, choose)


def _consult(work: Coordinator, hearings: Sequence[Hearing], rung: Rung) -> None:
    """The second judge reads each claim's best evidence, and each passage that the first held against it."""
    trials = [trial for hearing in hearings for trial in (*_promising(hearing, rung), *accusers(hearing))]
    judged = second_opinion(work, [trial.pair for trial in trials])
    for trial in trials:
        trial.second = judged.get(trial.pair)


def _promising(hearing: Hearing, rung: Rung) -> list[Trial]:
    """Where the first judge saw no support in any trial, its ranking of them says little, so the fullest goes."""
    usable = [trial for trial in hearing.trials.values() if trial.first and not trial.unmet]
    liked = [trial for trial in usable if trial.first and trial.first.supported >= LIKELY]
    ranked = sorted(usable, key=lambda trial: (trial in liked or len(trial.group) > 1, hearing.chance(trial)))[::-1]
    return ranked[: 2 if rung.deep else 1]


def _infer(claims: list[Verified], work: Coordinator) -> list[Verified]:
    """A sentence that draws a consequence ("So …") may rest on the supported claims just before it."""
    steps: dict[int, tuple[tuple[int, ...], Pair]] = {}
    for place, claim in enumerate(claims):
        premises = tuple(i for i in range(max(0, place - _PREMISES), place) if claims[i].verdict == "supported")
        if CONSEQUENCE.match(plain(claim.statement.text)) and premises and claim.verdict == "insufficient":
            given = " ".join(claims[i].statement.reading for i in premises)
            marker = CONSEQUENCE.match(claim.statement.reading)
            drawn = claim.statement.reading[marker.end() if marker else 0 :]
            if not unmet(drawn, given):
                steps[place] = premises, Pair(evidence=given, claim=drawn)
    judged = judge(work, [step for _, step in steps.values()])
    for place, (premises, step) in steps.items():
        if (scores := judged[step]) and scores.supported >= SURE:
            claims[place] = replace(claims[place], verdict="supported", support=scores.supported, premises=premises)
    return claims
