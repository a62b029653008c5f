"""Putting a user's text on a terminal. It is never read as markup or as a control sequence."""

import io
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.text import Text

if TYPE_CHECKING:
    from irisgate.models.protocols import Usage

SCRIPTED = "A script stood in for a model, so this says nothing about the documents."

_CONTROL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f"
    "\u200b\u2060-\u2064\U000e0100-\U000e01ef]"
)


def visible(text: str) -> str:
    """Control characters, and invisible ones that can carry a message, are spelled out. Tabs and line breaks stay."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def name(text: str) -> str:
    """A path or an id, which must not be able to start a line of its own."""
    return visible(text).replace("\n", "\\n").replace("\t", "\\t")


def prose(text: str) -> str:
    return visible(" ".join(text.split()))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def spent(usage: "Usage | None") -> str:
    """The end of a result's last line."""
    if not (usage and usage.tokens):
        return ""
    return f", {usage.prompt_tokens:,} tokens in and {usage.output_tokens:,} out, {usage.seconds:.1f} s in models"


def plain(parts: Iterable[RenderableType]) -> str:
    """As at a terminal, without colour and with no line wrapped."""
    text = io.StringIO()
    console = Console(file=text, width=10**6, color_system=None, force_jupyter=False, markup=False, highlight=False)
    for part in parts:
        console.print(part, soft_wrap=isinstance(part, Text))
    return text.getvalue()


def indented(text: Text, by: int) -> RenderableType:
    return Padding(text, (0, 0, 0, by), expand=False)
