"""Turning a prompt file and a worker's input into a chat."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from irisgate.frozen import Frozen
from irisgate.models.protocols import Message


def chat(prompt: str, given: Frozen, problem: str | None) -> tuple[Message, ...]:
    """`problem` is what was wrong with the worker's own last reply, on a retry."""
    file = _read(prompt)
    messages = [Message(role="system", content=file["system"].strip())]
    for example in file["examples"]:
        messages.append(Message(role="user", content=file["user"].format_map(example).strip()))
        messages.append(Message(role="assistant", content=example["reply"].strip()))
    last = file["user"].format_map(given.model_dump()).strip()
    if problem:
        last += "\n" + file["retry"].format(problem=problem)
    return (*messages, Message(role="user", content=last))


@cache
def _read(prompt: str) -> dict[str, Any]:
    return tomllib.loads(files("irisgate").joinpath(prompt).read_text(encoding="utf-8"))
