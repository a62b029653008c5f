"""What a provider implements. It makes one attempt; the coordinator validates, retries and records."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from pydantic import Field

from irisgate.errors import Cancelled
from irisgate.frozen import Frozen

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
    """A chat whose next turn must fit a JSON schema. All messages but the last are the same from run to run."""

    messages: tuple[Message, ...]
    json_schema: dict[str, Any]
    max_tokens: int


class Completion(Frozen):
    """A generator's reply, not yet validated."""

    text: str
    prompt_tokens: int = 0
    output_tokens: int = 0
    cut_off: bool = False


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
    """Writes one reply for each prompt. No reply may depend on another prompt of the batch."""

    @property
    def info(self) -> ModelInfo: ...

    def generate(self, prompts: Sequence[Prompt], deadline: Deadline) -> list[Completion]: ...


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
