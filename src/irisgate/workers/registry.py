"""The roles that a model can play.

Invariants:
- A role sees its input type and nothing else. No input has room for another worker's reply, except that the
  critic and the consolidator see the claims that were verified.
- Only a role's own stage may spawn it, and a profile can only lower its limits.
- A worker has no tools: it can neither write nor read beyond its input.
"""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from pydantic import Field, JsonValue

from irisgate.config import Profile
from irisgate.frozen import Frozen, omitted
from irisgate.models.protocols import Kind, Pair, Scores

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


class CriticInput(Frozen):
    passages: str
    claim: str


class CriticOutput(Frozen):
    objection: str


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


class ChooserInput(Frozen):
    tools: str
    request: str


class PlannedStep(Frozen):
    action: str
    args: dict[str, JsonValue]


class PlannerOutput(Frozen):
    steps: tuple[PlannedStep, ...] = ()
    cannot_plan: str = ""


class RouterInput(Frozen):
    message: str


class RouterOutput(Frozen):
    route: Literal["inline", "tool", "orchestrator", "reject"]
    confidence: float = Field(ge=0, le=1)


class ResponderInput(Frozen):
    """The examples' replies start with the `opening`, since a small model follows them and not the persona."""

    persona: str
    opening: str = omitted("")
    outcome: str
    record: str
    message: str


class ResponderOutput(Frozen):
    text: str


class JudgeInput(Frozen):
    pairs: tuple[Pair, ...]


class JudgeOutput(Frozen):
    scores: tuple[Scores | None, ...]


class SearchInput(Frozen):
    """The texts are passages of documents that the run has recorded, so they are not recorded again."""

    queries: tuple[str, ...]
    texts: tuple[str, ...] = Field(exclude=True)
    limit: int


class SearchOutput(Frozen):
    """For each query, the places of the nearest texts, each with its cosine."""

    nearest: tuple[tuple[tuple[int, float], ...], ...]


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
    """`prompts` are files of the package. A role with several is given one of them; a judge has none.

    A `plain` role replies in text, and not in JSON.
    """

    name: str
    stages: tuple[str, ...]
    prompts: tuple[str, ...]
    input: type[In]
    output: type[Out]
    limits: Limits
    kind: Kind = "generator"
    plain: bool = False


PRODUCER = Role(
    "producer",
    ("produce",),
    ("deliberation/prompts/producer.toml", "deliberation/prompts/producer_es.toml"),
    ProducerInput,
    ProducerOutput,
    Limits(tokens=400),
)
_JUDGING = ("verify", "analyse", "consolidate", "lock")
VERIFIER = Role("verifier", _JUDGING, (), JudgeInput, JudgeOutput, Limits(), "judge")
MULTILINGUAL = Role("multilingual", (*_JUDGING, "challenge"), (), JudgeInput, JudgeOutput, Limits(), "judge")
SECOND_OPINION = Role("second_opinion", (*_JUDGING, "challenge"), (), JudgeInput, JudgeOutput, Limits(), "judge")
ADVERSARY = Role("adversary", ("challenge",), (), JudgeInput, JudgeOutput, Limits(), "judge")
READER = Role("reader", ("produce",), (), JudgeInput, JudgeOutput, Limits(), "reader")
RANKER = Role("ranker", ("produce",), (), JudgeInput, JudgeOutput, Limits(), "ranker")
RETRIEVER = Role("retriever", ("produce", "verify", "plan"), (), SearchInput, SearchOutput, Limits(), "embedder")
CRITIC = Role(
    "critic", ("challenge",), ("deliberation/prompts/critic.toml",), CriticInput, CriticOutput, Limits(tokens=120)
)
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
CHOOSER = Role(
    "chooser",
    PLANNER.stages,
    ("actions/prompts/tool_1.toml", "actions/prompts/tool_2.toml"),
    ChooserInput,
    PlannerOutput,
    PLANNER.limits,
)
ROUTER = Role("router", ("route",), ("engine/prompts/router.toml",), RouterInput, RouterOutput, Limits(tokens=40))
RESPONDER = Role(
    "responder",
    ("respond",),
    ("voice/prompts/response.toml",),
    ResponderInput,
    ResponderOutput,
    Limits(turns=1, tokens=80, seconds=60),
    plain=True,
)
