"""What a provider implements. It makes one attempt; the coordinator validates, retries and records."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from pydantic import Field

from irisgate.errors import Cancelled
from irisgate.frozen import Frozen, omitted

# A reader and a ranker are judges of whether a text answers a question.
Kind = Literal["generator", "judge", "reader", "ranker", "embedder"]
Vector = Sequence[int]


class ModelInfo(Frozen):
    """The model that answered."""

    provider: str
    model: str
    revision: str | None = None


class Message(Frozen):
    """One turn of a chat."""

    role: Literal["system", "user", "assistant"]
    content: str


class Prompt(Frozen):
    """A chat whose next turn must fit a JSON schema, or with none is plain text.

    All messages but the last are the same from run to run.
    """

    messages: tuple[Message, ...]
    json_schema: dict[str, Any] | None
    max_tokens: int


FailureKind = Literal[
    "timeout",
    "invalid_output",
    "contradiction",
    "provider_error",
    "cut_off",
    "refusal",
    "context_overflow",
    "rate_limit",
]


class Failure(Frozen):
    """Why a worker gave nothing. `contradiction` is a reply at odds with itself. A `final` one is not retried."""

    kind: FailureKind
    message: str
    final: bool = omitted(False)

    @property
    def is_of_the_reply(self) -> bool:
        """Whether the model answered, and could do better if it were told."""
        return self.kind in {"invalid_output", "contradiction", "cut_off"}

    def __str__(self) -> str:
        return f"{self.kind.replace('_', ' ')}: {self.message}"


class Usage(Frozen):
    """What the models of a run took. Only generators count tokens, and loading a model is not in `seconds`."""

    calls: int = 0
    prompt_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: round(value + getattr(other, name), 3) for name, value in self})


class Completion(Frozen):
    """A generator's reply, not yet validated. `revision` is the model's version, where a server names it."""

    text: str
    prompt_tokens: int = 0
    output_tokens: int = 0
    cut_off: bool = False
    refusal: str = omitted("")
    revision: str | None = omitted()

    @property
    def failure(self) -> Failure | None:
        """Why its text must not be used, even if that is valid."""
        if self.refusal:
            return Failure(kind="refusal", message=f"the model declined ({self.refusal[:200]})", final=True)
        return Failure(kind="cut_off", message="the reply was too long and was cut off") if self.cut_off else None


class Pair(Frozen):
    """What a judge scores."""

    evidence: str
    claim: str


class Scores(Frozen):
    """A judge's probabilities. What is left to 1 is the probability of neither.

    A reader adds the `span` of the evidence that holds its answer.
    """

    supported: float
    contradicted: float
    span: tuple[int, int] | None = Field(default=None, exclude_if=lambda span: span is None)


class ProviderError(Exception):
    """A call failed for a reason that the provider can name."""


@dataclass(frozen=True)
class Deadline:
    """When a call must give up. A provider checks it between steps."""

    at: float
    cancel: threading.Event

    def check(self) -> None:
        """Raise if the call was cancelled or its time is up."""
        if self.cancel.is_set():
            raise Cancelled("Cancelled.")
        if time.monotonic() > self.at:
            raise TimeoutError


class Generator(Protocol):
    """Writes one reply for each prompt, or says why not. No reply may depend on another prompt of the batch."""

    @property
    def info(self) -> ModelInfo: ...

    def generate(self, prompts: Sequence[Prompt], deadline: Deadline) -> Sequence[Completion | Failure]: ...


class Judge(Protocol):
    """Scores each pair, or gives None for one that does not fit its context. Nothing is ever cut."""

    @property
    def info(self) -> ModelInfo: ...

    def score(self, pairs: Sequence[Pair], deadline: Deadline) -> list[Scores | None]: ...


class Embedder(Protocol):
    """Gives vectors of one length, which point the same way for texts that mean the same."""

    @property
    def info(self) -> ModelInfo: ...

    def embed(self, texts: Sequence[str], deadline: Deadline) -> list[Vector]: ...
