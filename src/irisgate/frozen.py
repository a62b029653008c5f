"""The base of every value that crosses a stage or enters the ledger, and helpers that read and word such values."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError


class Frozen(BaseModel):
    """An immutable value that refuses unknown fields."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", serialize_by_alias=True, validate_by_name=True, defer_build=True
    )


def omitted(default: object = None, **limits: Any) -> Any:
    """A field that is left out of JSON while it has its default. Adding one keeps stored digests valid."""
    return Field(default=default, exclude_if=lambda value: value == default, **limits)


def first_problem(error: ValidationError) -> str:
    """Word a validation error in one line, without echoing the value, which may be a secret."""
    problem = error.errors(include_input=False)[0]
    place = ".".join(str(part) for part in problem["loc"])
    text = "unknown name" if problem["type"] == "extra_forbidden" else problem["msg"].removeprefix("Value error, ")
    return f"{place}: {text}" if place else text


def first_few(names: Sequence[str], most: int) -> str:
    """Such as "a, b and 7 more"."""
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def printable(text: str) -> str:
    """Spell out the bytes of a file name or argument that are not UTF-8, which no JSON document can hold."""
    return text.encode("utf-8", "backslashreplace").decode()


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A hook for `json.loads`. Readers differ in which of two equal keys they take."""
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("an object has the same key twice")
    return found
