"""Turning a prompt file and a worker's input into a chat."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from irisgate.frozen import Frozen
from irisgate.models.protocols import Message


def chat(prompt: str, given: Frozen, problem: str | None, *, examples: bool = True) -> tuple[Message, ...]:
    """`problem` is what was wrong with the worker's own last reply, on a retry."""
    file = _read(prompt)
    messages = [Message(role="system", content=system(prompt, getattr(given, "persona", "")))]
    outcome = getattr(given, "outcome", None)  # A small model mixes up the examples of different outcomes.
    for example in [one for one in file["examples"] if examples and one.get("outcome") == outcome]:
        messages.append(Message(role="user", content=file["user"].format_map(example).strip()))
        messages.append(Message(role="assistant", content=getattr(given, "opening", "") + example["reply"].strip()))
    last = file["user"].format_map(given.model_dump()).strip()
    if problem:
        last += "\n" + file["retry"].format(problem=problem)
    return (*messages, Message(role="user", content=last))


def system(prompt: str, persona: str) -> str:
    text: str = _read(prompt)["system"]
    return text.replace("{persona}", persona).strip()


@cache
def _read(prompt: str) -> dict[str, Any]:
    return tomllib.loads(files("irisgate").joinpath(prompt).read_text(encoding="utf-8"))
