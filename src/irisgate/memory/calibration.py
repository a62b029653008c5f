"""What people made of the gate's questions and the router's suggestions, and the rules that this speaks for.

Invariants:
- It only counts. A suggestion has no force until a person adopts it.
- A rule is suggested only where all three axes are high and the risk is low, and only on people's own approvals.
- What is suggested is never wider than what was approved: one signature, workspace and channel, and no more changes.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from irisgate.actions.result import Experience
from irisgate.actions.standing import Habit, is_low_risk
from irisgate.frozen import Frozen
from irisgate.memory.episodes import Episode, Routing
from irisgate.memory.experience import ALIGNED, FAMILIAR, RELIABLE, Past, alignment, assess, room

APPROVALS = 5
_BANDS = ((0.0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1.0))


class Tally(Frozen):
    """The previews under one rule, by their answer. `undone` are among those that were approved, or `by_rule`."""

    rule: str
    previews: int
    approved: int = 0
    by_rule: int = 0
    modified: int = 0
    rejected: int = 0
    unanswered: int = 0
    undone: int = 0


class Band(Frozen):
    """The turns whose confidence lay from `low` to under `high`: its mean, and the share of routes that held."""

    low: float
    high: float
    turns: int
    confidence: float
    held: float


class Router(Frozen):
    """`gap` is the mean distance between confidence and outcome, over the bands."""

    turns: int
    gap: float | None
    bands: tuple[Band, ...]


class Suggestion(Frozen):
    """`runs` are the latest approvals in a row that speak for it."""

    suggestion_id: str
    habit: Habit
    workspace: str
    channel: str
    experience: Experience
    runs: tuple[str, ...]


def tallies(episodes: Iterable[Episode], undone: Collection[str]) -> tuple[list[Tally], list[Tally]]:
    """For each rule of the gate, and for each standing rule."""
    gate: dict[str, Counter[str]] = defaultdict(Counter)
    standing: dict[str, Counter[str]] = defaultdict(Counter)
    for episode in episodes:
        for proposal in episode.proposals:
            taken_back = episode.run_id in undone and proposal.answer in {"approved", "by_rule"}
            for counts in (*(gate[rule] for rule in proposal.rules), *(standing[rule] for rule in proposal.standing)):
                counts.update(["previews", proposal.answer, *["undone"] * taken_back])
    by_use = sorted(gate.items(), key=lambda item: (-item[1]["previews"], item[0]))
    return [Tally(rule=rule, **n) for rule, n in by_use], [Tally(rule=rule, **n) for rule, n in standing.items()]


def router(routings: Sequence[Routing]) -> Router:
    """A route that the person then sent another way did not hold either."""
    corrected = {routing.corrects for routing in routings}
    scored = [(r.confidence, r.held and r.run_id not in corrected) for r in routings if r.confidence is not None]
    return confidence_bands(scored)


def confidence_bands(scored: Sequence[tuple[float, bool]]) -> Router:
    bands = []
    for low, high in _BANDS:
        if own := [(said, held) for said, held in scored if low <= said < high or said == high == 1]:
            mean, share = (round(sum(side) / len(own), 2) for side in zip(*own, strict=True))
            bands.append(Band(low=low, high=high, turns=len(own), confidence=mean, held=share))
    gap = sum(band.turns * abs(band.confidence - band.held) for band in bands) / len(scored) if scored else None
    return Router(turns=len(scored), gap=gap and round(gap, 2), bands=tuple(bands))


def suggestion(past: Past, channel: str, now: str) -> Suggestion | None:
    """A rejection, a revision, an undo or a failed commit starts the count again."""
    streak: list[Episode] = []
    for episode in past.episodes:
        answers = [one.answer for one in episode.proposals if any(a.signature == past.signature for a in one.acts)]
        went_wrong = episode.run_id in past.undone or (episode.status == "failed" and episode.proposals)
        if went_wrong or {"rejected", "modified"} & set(answers):
            streak = []
        elif episode.applied and answers == ["approved"] and episode.channel == channel:
            streak += [episode] * is_low_risk(episode.proposals[-1].rules, episode.acts)
    if len(streak) < APPROVALS:
        return None
    *earlier, latest = (episode.acts[0] for episode in streak)
    experience = assess(latest, past, now)
    if experience.reliability < RELIABLE or experience.familiarity < FAMILIAR:
        return None
    if (aligned := alignment(latest, earlier)) < ALIGNED:
        return None
    cases = [*earlier, latest]
    habit = Habit(signature=past.signature, most=max(act.changes for act in cases), bytes=room(cases))
    terms = "\0".join((streak[-1].workspace, channel, habit.model_dump_json()))
    return Suggestion(
        suggestion_id=hashlib.sha256(terms.encode()).hexdigest()[:10],
        habit=habit,
        workspace=streak[-1].workspace,
        channel=channel,
        experience=experience.model_copy(update={"alignment": aligned}),
        runs=tuple(episode.run_id for episode in streak),
    )
