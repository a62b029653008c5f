"""Cutting a text into sentences, each with what a reader needs in order to understand it alone."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest

from sentencex import get_sentence_boundaries

from irisgate.documents.blocks import Kind, blocks, looks_like_title
from irisgate.documents.numbers import with_dates_in_words

_WINDOW = 20_000
MAX_LEAD = 240
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()\s]*\)")
_EMPHASIS = re.compile(r"\*\*|__|`|(?<![\w*])[*_](?=\w)|(?<=[\w.])[*_](?![\w*])|[\u00ad\u200b\ufeff]")
_ENTITY = re.compile(r"&#?\w{1,32};")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_BREAKS = (re.compile(r"[;:]\s"), re.compile(r",\s"), re.compile(r"\s"))
_TYPOGRAPHY = str.maketrans(
    {"‘": "'", "’": "'", "“": '"', "”": '"', "ﬁ": "fi", "ﬂ": "fl", "ﬀ": "ff", "ﬃ": "ffi", "ﬄ": "ffl"}
)


@dataclass(frozen=True, slots=True)
class Sentence:
    """`start` and `end` cut it verbatim from its text. `reading` is how it is read: with its headers or its lead-in."""

    kind: Kind
    start: int
    end: int
    reading: str
    heading: str
    # For a row: each header with its cell, and the offset of its table.
    cells: tuple[tuple[str, str], ...] = ()
    table: int | None = None
    # A locator, where the offsets do not give one.
    place: str = ""


def plain(text: str) -> str:
    """A text as it is read aloud: without marks of emphasis, link addresses, colour codes or line breaks."""
    text = with_dates_in_words(_EMPHASIS.sub("", _LINK.sub(r"\1", _COLOUR.sub("", text))))
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return " ".join(unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY).split())


def sentences(text: str, longest: int | None = None) -> Iterator[Sentence]:
    """Every letter and digit of the text but its list marks is in one sentence. One over `longest` is cut in parts."""
    heading = lead = ""
    headers: list[str] = []
    table = 0
    for block in blocks(text):
        body = text[block.start : block.end]
        if block.kind == "header":
            headers, table = [cell[:MAX_LEAD] for cell in _cells(body)], block.start
        cells = tuple(zip_longest(headers, _cells(body), fillvalue="")) if block.kind == "row" else ()
        if block.kind != "item":
            lead = ""
        is_title = block.kind == "heading" or (block.kind != "row" and looks_like_title(body) and not lead)
        if block.kind in {"header", "row"} and len(body) <= (longest or len(body)):
            reading = row_reading(cells) if block.kind == "row" else ", ".join(filter(None, _cells(body)))
            if reading:
                yield Sentence(block.kind, block.start, block.end, reading, heading, cells, table if cells else None)
            continue
        reading = ""
        for start, end in _spans(body, longest):
            reading = plain(body[start:end])
            if any(character.isalnum() for character in reading):
                full = f"{lead} {reading}" if lead and start == 0 else reading
                span, above = (block.start + start, block.start + end), "" if is_title else heading
                yield Sentence(block.kind, *span, full, above, cells, table if cells else None)
                cells = ()  # A row that is cut in parts counts once.
        if is_title:
            heading = plain(body)[:MAX_LEAD]
        if reading.endswith(":"):
            lead = reading if len(reading) <= MAX_LEAD else reading[-MAX_LEAD:].partition(" ")[2]


def _cells(row: str) -> list[str]:
    return [plain(cell) for cell in re.split(r"(?<!\\)\|", row.removeprefix("|").removesuffix("|"))]


def row_reading(cells: Iterable[tuple[str, str]]) -> str:
    return "; ".join(f"{header}{_link(header)}{cell}" for header, cell in cells if cell)


def _link(header: str) -> str:
    """A cell is read as "Cost is 5", or as "Paid by the tenant"."""
    return "" if not header else " " if re.search(r" (?:by|to|on|at|from|in)$", header) else " is "


def _spans(body: str, longest: int | None) -> Iterator[tuple[int, int]]:
    """The splitter reads a window at a time, which keeps a text with no line break cheap."""
    offset = 0
    while offset < len(body):
        window = body[offset : offset + _WINDOW]
        starts = sorted({0, *(b["start_index"] for b in get_sentence_boundaries("en", re.sub(r"\s", " ", window)))})
        ends = [*starts[1:], len(window)]
        if offset + len(window) < len(body) and len(starts) > 1:
            del starts[-1], ends[-1]
        for start, end in zip(starts, ends, strict=True):
            yield from _parts(body, offset + start, offset + end, longest or _WINDOW)
        offset += ends[-1]


def _parts(body: str, start: int, end: int, longest: int) -> Iterator[tuple[int, int]]:
    while start < end:
        cut = end
        if end - start > longest:
            places = ([m.end() for m in mark.finditer(body, start + longest // 3, start + longest)] for mark in _BREAKS)
            cut = next(filter(None, places), [start + longest])[-1]
        piece = body[start:cut]
        if piece.strip():
            yield start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())
        start = cut
