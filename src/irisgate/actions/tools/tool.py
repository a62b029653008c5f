"""What a tool is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from pydantic import AfterValidator, ConfigDict, Field

from irisgate.actions.plan import Target, Traits
from irisgate.actions.view import View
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
    """What a step read, and what it had to leave out."""

    path: str
    text: str
    note: str | None = None


A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True)
class Tool(Generic[A]):
    """`targets` only looks. `run` acts on them, in the view."""

    traits: Traits
    arguments: type[A]
    targets: Callable[[View, A], Sequence[Target]]
    run: Callable[[View, A, Sequence[Target]], Sequence[Reading] | None]
