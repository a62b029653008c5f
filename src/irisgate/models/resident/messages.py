"""What a command and a resident model say to each other: one request and one reply a connection, in JSON."""

from pathlib import Path

from irisgate.config import ModelSpec
from irisgate.frozen import Frozen
from irisgate.models.protocols import Completion, Kind, ModelInfo, Pair, Prompt, Scores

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
    """With no pairs, prompts or texts, it only waits for the model. Closing the connection cancels it."""

    idle_seconds: float
    pairs: tuple[Pair, ...] = ()
    prompts: tuple[Prompt, ...] = ()
    texts: tuple[str, ...] = ()
    cache: Path | None = None


class Reply(Frozen):
    """Without `info`, the model could not be loaded."""

    info: ModelInfo | None = None
    identity: str = ""
    scores: tuple[Scores | None, ...] = ()
    completions: tuple[Completion, ...] = ()
    vectors: tuple[tuple[int, ...], ...] = ()
    error: str | None = None
