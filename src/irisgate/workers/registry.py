"""The roles that a model can play.

Invariants:
- A role sees its input type and nothing else. No input has room for another worker's reply, except that the
  consolidator sees the claims that survived.
- Only a role's own stage may spawn it, and a profile can only lower its limits.
- A worker has no tools: it can neither write nor read beyond its input.
"""

from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import JsonValue

from irisgate.config import Profile
from irisgate.frozen import Frozen
from irisgate.models.protocols import Pair, Scores

In = TypeVar("In", bound=Frozen)
Out = TypeVar("Out", bound=Frozen)


class ProducerInput(Frozen):
    passages: str
    question: str
    position: str


class ProducedClaim(Frozen):
    passage: int
    statement: str


class ProducerOutput(Frozen):
    answer: str = ""
    claims: tuple[ProducedClaim, ...] = ()
    missing: str = ""


class ConsolidatorInput(Frozen):
    claims: str
    question: str


class ConsolidatedSentence(Frozen):
    claims: tuple[int, ...]
    text: str


class ConsolidatorOutput(Frozen):
    sentences: tuple[ConsolidatedSentence, ...]


class PlannerInput(Frozen):
    listing: str
    request: str


class PlannedStep(Frozen):
    action: str
    args: dict[str, JsonValue]


class PlannerOutput(Frozen):
    steps: tuple[PlannedStep, ...] = ()
    cannot_plan: str = ""


class JudgeInput(Frozen):
    pairs: tuple[Pair, ...]


class JudgeOutput(Frozen):
    scores: tuple[Scores | None, ...]


@dataclass(frozen=True)
class Limits:
    """The most attempts, output tokens for each attempt, and seconds for each attempt."""

    turns: int = 3
    tokens: int = 1
    seconds: float = 600

    def within(self, profile: Profile) -> "Limits":
        return Limits(
            turns=min(self.turns, profile.turns or self.turns),
            tokens=min(self.tokens, profile.tokens or self.tokens),
            seconds=min(self.seconds, profile.seconds or self.seconds),
        )


@dataclass(frozen=True)
class Role(Generic[In, Out]):
    """`prompts` are files of the package. A role with several is given one of them; a judge has none."""

    name: str
    stages: tuple[str, ...]
    prompts: tuple[str, ...]
    input: type[In]
    output: type[Out]
    limits: Limits


PRODUCER = Role(
    "producer", ("produce",), ("deliberation/prompts/producer.toml",), ProducerInput, ProducerOutput, Limits(tokens=400)
)
VERIFIER = Role("verifier", ("verify", "analyse", "consolidate", "lock"), (), JudgeInput, JudgeOutput, Limits())
ADVERSARY = Role("adversary", ("challenge",), (), JudgeInput, JudgeOutput, Limits())
CONSOLIDATOR = Role(
    "consolidator",
    ("consolidate",),
    ("deliberation/prompts/consolidator.toml",),
    ConsolidatorInput,
    ConsolidatorOutput,
    Limits(tokens=400),
)
PLANNER = Role(
    "planner",
    ("plan", "compare"),
    ("actions/prompts/slot_1.toml", "actions/prompts/slot_2.toml"),
    PlannerInput,
    PlannerOutput,
    Limits(tokens=1500),
)
