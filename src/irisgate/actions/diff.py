"""Unified diffs whose cost follows the change, not the file."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any

_CONTEXT = 3
# difflib is quadratic, and cubic where lines repeat. Past this much work, lines are compared by their place instead.
_MAX_WORK = 20_000_000
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class _Matcher(SequenceMatcher[str]):
    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__()
        self._old, self._new = old, new

    def get_opcodes(self) -> list[Any]:
        old, new = self._old, self._new
        head = _alike(old, new)
        tail = _alike(old[head:][::-1], new[head:][::-1])
        a, b = old[head : len(old) - tail], new[head : len(new) - tail]
        middle = SequenceMatcher(None, a, b).get_opcodes() if _work(a, b) <= _MAX_WORK else _by_place(a, b)
        return [
            ("equal", 0, head, 0, head),
            *((tag, i + head, j + head, k + head, m + head) for tag, i, j, k, m in middle),
            ("equal", len(old) - tail, len(old), len(new) - tail, len(new)),
        ]


def unified(path: str, old: str | None, new: str | None, limit: int) -> str:
    """None stands for no file. A diff longer than `limit` characters ends with a line that says how much is missing."""
    a, b = _LINE.findall(old or ""), _LINE.findall(new or "")
    lines = [header(path, old=old is not None, new=new is not None)]
    missing = 0
    for line in _hunks(a, b):
        limit -= len(line)
        if limit < 0:
            missing += 1
        else:
            lines.append(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")
    return "".join(lines) + (f"\\ {missing:,} more lines of this diff are not shown\n" if missing else "")


def header(path: str, *, old: bool = True, new: bool = True) -> str:
    path = path.replace("\n", "\\n")
    return f"--- {f'a/{path}' if old else '/dev/null'}\n+++ {f'b/{path}' if new else '/dev/null'}\n"


def _hunks(a: list[str], b: list[str]) -> Iterator[str]:
    for group in _Matcher(a, b).get_grouped_opcodes(_CONTEXT):
        yield f"@@ -{_range(group[0][1], group[-1][2])} +{_range(group[0][3], group[-1][4])} @@\n"
        for tag, i, j, k, m in group:
            yield from ((" " if tag == "equal" else "-") + line for line in a[i:j])
            yield from ("+" + line for line in b[k:m] if tag != "equal")


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def _work(a: Sequence[str], b: Sequence[str]) -> int:
    """difflib may pass over every pair of equal lines once for each line. It ignores the commonest of a long text."""
    counts, common = Counter(b), len(b) // 100 + 1 if len(b) >= 200 else len(b)
    return len(a) * sum(max(1, counts[line]) if counts[line] <= common else 1 for line in a)


def _alike(one: Sequence[str], other: Sequence[str]) -> int:
    return next((i for i, (x, y) in enumerate(zip(one, other, strict=False)) if x != y), min(len(one), len(other)))


def _by_place(a: Sequence[str], b: Sequence[str]) -> list[Any]:
    if len(a) != len(b):
        return [("replace", 0, len(a), 0, len(b))]
    turns = [0, *(i for i in range(1, len(a)) if (a[i] == b[i]) != (a[i - 1] == b[i - 1])), len(a)]
    return [("equal" if a[i] == b[i] else "replace", i, j, i, j) for i, j in pairwise(turns)]
