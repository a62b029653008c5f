"""How hard the gate looks, and when it looks harder.

Invariants:
- Every rung verifies, challenges and locks. A higher one only adds work.
- A run climbs only while it is in doubt, and never past a budget. The result says so if a budget stopped it.
"""

from dataclasses import dataclass

from irisgate.config import Budget, DeliberationPolicy
from irisgate.deliberation.report import Effort


@dataclass(frozen=True)
class Rung:
    """`singles` and `leads` are the passages that the verifier and the adversary judge one by one, for each claim.

    `by_meaning` is how many passages the retriever may read, and `windows` how many slices the reader may.
    `producers` is None for all that are configured.
    """

    name: Effort
    producers: int | None
    singles: int
    leads: int
    by_meaning: int
    windows: int

    @property
    def consults(self) -> bool:
        """Whether a claim in doubt is also sought by its meaning, and gets a second opinion."""
        return self.name != "quick"

    @property
    def deep(self) -> bool:
        return self.name == "deep"


_RUNGS = (
    Rung("quick", producers=2, singles=5, leads=4, by_meaning=600, windows=3),
    Rung("standard", producers=None, singles=5, leads=4, by_meaning=600, windows=3),
    Rung("deep", producers=None, singles=8, leads=8, by_meaning=20_000, windows=8),
)


@dataclass(frozen=True)
class Spent:
    calls: int
    tokens: int
    seconds: float


def rungs(policy: DeliberationPolicy) -> tuple[Rung, ...]:
    """The rungs that a run may stand on, lowest first."""
    return tuple(rung for rung in _RUNGS if policy.effort in {"auto", rung.name})


def exhausted(budget: Budget, spent: Spent) -> str | None:
    """The budget that is used up."""
    for name in ("calls", "tokens", "seconds"):
        if getattr(spent, name) >= (limit := getattr(budget, name)):
            return f"{limit:g} {name}"
    return None
