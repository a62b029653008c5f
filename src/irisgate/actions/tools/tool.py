"""What a tool is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AfterValidator, ConfigDict, Field

from irisgate.actions.plan import Target, Traits
from irisgate.actions.view import View
from irisgate.actions.workspace import StepFailed
from irisgate.frozen import Frozen


def _usable(path: str) -> str:
    if "\0" in path or path.count("/") > 200:
        raise ValueError("is not a usable path")
    return path


PathText = Annotated[str, Field(min_length=1, max_length=4096), AfterValidator(_usable)]
Days = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Arguments(Frozen):
    """Nothing is converted: "3" is not a number, and 3 is not a text."""

    model_config = ConfigDict(strict=True)


class OnPath(Arguments):
    path: PathText


@dataclass(frozen=True)
class Reading:
    """What a step read, and what it had to leave out. It is `cut` if the text is not all that was there.

    `paths` are the entries that a listing names. An `aside` is for the person, and no later step gets it.
    """

    path: str
    text: str
    note: str | None = None
    cut: bool = False
    secret: bool = False
    aside: bool = False
    paths: tuple[str, ...] | None = None


class Unsuccessful(StepFailed):
    """A step failed after it had printed something."""

    def __init__(self, message: str, readings: Sequence[Reading]) -> None:
        super().__init__(message)
        self.readings = readings


A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True)
class Tool(Generic[A]):
    """`targets` only looks. `run` acts on them, in the view. What is not staged is left to `perform`."""

    traits: Traits
    arguments: type[A]
    targets: Callable[[View, A], Sequence[Target]]
    run: Callable[[View, A, Sequence[Target]], Sequence[Reading] | None]
    perform: Callable[[Path, A], Sequence[Reading]] | None = None


Toolbox = Mapping[str, Tool[Any]]


def no_targets(_view: View, _args: Arguments) -> list[Target]:
    return []
