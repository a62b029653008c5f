"""What a command and a resident model say to each other: one request and one reply a connection, in JSON."""

from pathlib import Path
from typing import Literal

from irisgate.config import ModelSpec
from irisgate.frozen import Frozen
from irisgate.models.protocols import Completion, ModelInfo, Pair, Prompt, Scores

Kind = Literal["judge", "generator"]

# The one message that processes of different versions exchange.
STOP = b"stop"


class Start(Frozen):
    """The argument of a new process. `listener` is the descriptor of a socket that it inherits."""

    kind: Kind
    spec: ModelSpec
    folder: Path
    listener: int
    idle_seconds: float


class Request(Frozen):
    """With neither pairs nor prompts, it only waits for the model. Closing the connection cancels it."""

    idle_seconds: float
    pairs: tuple[Pair, ...] = ()
    prompts: tuple[Prompt, ...] = ()
    cache: Path | None = None


class Reply(Frozen):
    """Without `info`, the model could not be loaded."""

    info: ModelInfo | None = None
    identity: str = ""
    scores: tuple[Scores | None, ...] = ()
    completions: tuple[Completion, ...] = ()
    error: str | None = None
