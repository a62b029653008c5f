"""The layout of a text: headings, paragraphs, list items and table rows.

The same rules serve Markdown, plain text and PDF, because people write Markdown's marks in all three.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

_LINE = re.compile(r"^[^\S\n]*(?:>[^\S\n]*)*(?P<body>.*)$", re.M)
_HEADING = re.compile(r"#{1,6}\s+")
_ITEM = re.compile(
    r"(?:[-*+•◦▪‣·–●\uf0b7]|\(?(?:\d{1,3}(?:\.\d{1,3})*|[a-z]|[ivx]{2,4})[.)]|\d{1,2}(?:\.\d{1,2})+(?=\s+[A-Z]))\s+"
)
_RULE = re.compile(r"(?:[-=_*~]\s*){3,}|(?:```|~~~)[\w+-]*")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-:| ]+")
_OPEN_END = re.compile(r"(?:[,(&]|\b(?:a|an|the|of|to|in|on|at|by|for|and|or|with|from|is|are|de|el|la|y|en))$")
_CLOSED_END = re.compile(r"[.!?:][\"'”’)\]*_]*$")
_WRAP_WIDTHS = range(55, 141)
_MAX_HEADING_WORDS = 10

Kind = Literal["heading", "paragraph", "item", "header", "row"]


@dataclass
class Block:
    """A span of the text, without its list or heading mark."""

    kind: Kind
    start: int
    end: int
    # For an item: its mark, with 0 for each number and a for each word, which is the same for its siblings.
    mark: str = ""


def blocks(text: str) -> list[Block]:
    """Lines that were wrapped are joined again. Any other line stands alone."""
    lines = list(_lines(text))
    lengths = sorted(len(line) for _, line in lines if line)
    width = lengths[len(lengths) * 9 // 10] if lengths else 0
    found: list[Block] = []
    previous = ""
    for start, line in lines:
        end, last = start + len(line), found[-1] if previous and found else None
        if last and _TABLE_RULE.fullmatch(line) and (last.kind != "row" or "---" in line):
            last.kind = "header"
        elif not line or _RULE.fullmatch(line):
            line = ""
        elif "|" in line and (line[0] == "|" or (last and last.kind in {"header", "row"})):
            found.append(Block("row" if last and last.kind in {"header", "row"} else "header", start, end))
        elif mark := _HEADING.match(line):
            found.append(Block("heading", start + mark.end(), end))
        elif (mark := _ITEM.match(line)) and not (line[0].isdigit() and _OPEN_END.search(previous[-8:])):
            found.append(Block("item", start + mark.end(), end, _shape(mark[0])))
        elif last and last.kind in {"paragraph", "item"} and _runs_on(previous, line, width):
            last.end = end
        else:
            found.append(Block("paragraph", start, end))
        previous = line
    return found


def starts_item(line: str) -> bool:
    return _ITEM.match(line) is not None


def looks_like_title(text: str) -> bool:
    """Whether a paragraph could be a heading that has no mark."""
    short = len(text.split(maxsplit=_MAX_HEADING_WORDS)) <= _MAX_HEADING_WORDS
    return short and ": " not in text and not re.search(r"[.!?,;:]\W*$", text[-20:])


def _shape(mark: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[a-z]+", "a", mark.strip()))


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for match in _LINE.finditer(text):
        yield match.start("body"), match["body"].rstrip()


def _runs_on(previous: str, line: str, width: int) -> bool:
    if _CLOSED_END.search(previous[-8:]):
        return line[0].islower()
    wrapped = width in _WRAP_WIDTHS and len(previous) >= 0.8 * width
    return wrapped or line[0].islower() or _OPEN_END.search(previous[-8:]) is not None
