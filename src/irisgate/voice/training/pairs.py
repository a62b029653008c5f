"""Reading preference pairs from JSON Lines. Every problem is listed, with its line."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from irisgate.errors import UsageError
from irisgate.frozen import Frozen, without_repeats
from irisgate.voice.training.lessons import Lesson, lessons

SHIPPED = Path(__file__).with_name("preferences.jsonl")
_KEYS = ("prompt", "chosen", "rejected")


class Pair(Frozen):
    line: int
    prompt: str
    chosen: str
    rejected: str


class Problem(Frozen):
    line: int
    kind: Lesson | Literal["malformed", "empty", "identical", "too_long"]
    message: str


class Checked(Frozen):
    """`pairs` are the rows without a problem."""

    rows: int
    pairs: tuple[Pair, ...]
    problems: tuple[Problem, ...]

    @property
    def digest(self) -> str:
        """Of the texts alone, so that other keys and line ends do not count."""
        texts = [(pair.prompt, pair.chosen, pair.rejected) for pair in self.pairs]
        return hashlib.sha256(json.dumps(texts).encode()).hexdigest()


def check(text: str) -> Checked:
    if re.match(r"\s*\[\s*\{", text):
        raise UsageError("The pairs are one JSON array. Put one object on each line, as `jq -c '.[]'` does.")
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    pairs, problems = [], []
    for number, line in lines:
        try:
            row = json.loads(line, object_pairs_hook=without_repeats)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", error)
            found = [("malformed", f"It is not valid JSON: {cause}. Put one whole object on each line.")]
        else:
            found = list(_malformed(row))
        if not found:
            pair = Pair(line=number, **{key: row[key].replace("\r\n", "\n").strip() for key in _KEYS})
            found = list(_unsound(pair))
        if not found:
            pairs.append(pair)
        problems += [Problem.model_validate({"line": number, "kind": kind, "message": why}) for kind, why in found]
    return Checked(rows=len(lines), pairs=tuple(pairs), problems=tuple(problems))


def _malformed(row: Any) -> Iterator[tuple[str, str]]:
    if not isinstance(row, dict):
        yield "malformed", "It is not a JSON object. Put one object on each line."
        return
    for key in _KEYS:
        if not isinstance(row.get(key), str):
            yield "malformed", f'It needs a "{key}" that is a text.'
        elif not row[key].strip():
            yield "empty", f'Its "{key}" is empty.'
        elif any("\ud800" <= character <= "\udfff" for character in row[key]):
            yield "malformed", f'Its "{key}" holds half of a surrogate pair, which is not text.'


def _unsound(pair: Pair) -> Iterator[tuple[str, str]]:
    if pair.chosen.split() == pair.rejected.split():
        yield "identical", "Its two replies are the same, so it teaches nothing."
    yield from lessons(pair.prompt, pair.chosen, pair.rejected)
