"""Experience with one signature, on three axes.

Invariants:
- The axes are never merged into one score, and none of them enters a decision.
- Reliability rises only with a change that was applied and stayed. A failure or an undo weighs by its severity.
- Familiarity rests on the latest inspection alone, however many came before.
- Alignment is void while familiarity is low.
- As time passes, no axis that was low because of a lack of evidence becomes high.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from irisgate.actions.result import Experience
from irisgate.actions.signature import Act, Signature
from irisgate.memory.episodes import Episode

RELIABLE, FAMILIAR, ALIGNED = 0.8, 0.5, 0.8
_SLOWLY, _FAST = timedelta(days=90), timedelta(days=1)
_PER_SEVERITY = 2
_IN_THE_DRY_RUN = 0.25
# A case may be this many times the size of the largest so far, in bytes, and small ones are all alike.
_LEEWAY, _SMALL = 10, 100_000


@dataclass(frozen=True)
class Past:
    """The episodes with one signature in one workspace, oldest first, and when its folder was last inspected."""

    signature: Signature
    episodes: Sequence[Episode]
    undone: Collection[str]
    inspected_at: str | None

    def own(self, episode: Episode) -> Act | None:
        return next((act for act in episode.acts if act.signature == self.signature), None)

    @property
    def kept(self) -> list[Episode]:
        return [one for one in self.episodes if one.applied and one.run_id not in self.undone and self.own(one)]

    @property
    def mishaps(self) -> list[Episode]:
        failed = (one for one in self.episodes if one.status == "failed" or one.run_id in self.undone)
        return [one for one in failed if self.own(one)]

    def answers(self, answer: str) -> int:
        offered = (proposal for one in self.episodes for proposal in one.proposals if proposal.answer == answer)
        return sum(any(act.signature == self.signature for act in proposal.acts) for proposal in offered)


def assess(case: Act, past: Past, now: str) -> Experience:
    good = sum(_faded(one.time, now, _SLOWLY) for one in past.kept)
    bad = sum(_faded(one.time, now, _SLOWLY) * _weight(past.own(one)) for one in past.mishaps)
    familiarity = round(_faded(past.inspected_at, now, _FAST), 2) if past.inspected_at else 0.0
    undone = sum(one.run_id in past.undone for one in past.mishaps)
    return Experience(
        signature=str(past.signature),
        applied=len(past.kept) + undone,
        undone=undone,
        failed=len(past.mishaps) - undone,
        rejected=past.answers("rejected"),
        reliability=round(good / (good + bad + 1), 2),
        familiarity=familiarity,
        alignment=alignment(case, [act for one in past.kept if (act := past.own(one))])
        if familiarity >= FAMILIAR
        else None,
    )


def alignment(case: Act, earlier: Sequence[Act]) -> float:
    """1 if it is no larger and no more severe than what stayed applied before."""
    if not (alike := [act for act in earlier if act.severity >= case.severity]):
        return 0.0
    by_number = max(act.changes for act in alike) / case.changes if case.changes else 1
    by_size = room(alike) / max(case.bytes, 1)
    return round(min(1, by_number, by_size), 2)


def room(earlier: Sequence[Act]) -> int:
    """The size up to which a case is like these."""
    return max(_SMALL, _LEEWAY * max(act.bytes for act in earlier))


def _weight(act: Act | None) -> float:
    return _PER_SEVERITY * act.severity if act and act.severity else _IN_THE_DRY_RUN


def _faded(then: str, now: str, half_life: timedelta) -> float:
    return float(0.5 ** max(0, (datetime.fromisoformat(now) - datetime.fromisoformat(then)) / half_life))
