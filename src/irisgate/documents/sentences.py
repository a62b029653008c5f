"""Cutting a text into sentences, each with what a reader needs in order to understand it alone."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest

from sentencex import get_sentence_boundaries

from irisgate.documents.blocks import Kind, blocks, looks_like_title
from irisgate.documents.numbers import with_dates_in_words

_WINDOW = 20_000
MAX_LEAD = 240
_MAX_PADDING = 64
_PIPE = re.compile(r"(?<!\\)\|")
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()\s]*\)")
_EMPHASIS = re.compile(r"\*\*|__|`|(?<![\w*])[*_](?=\w)|(?<=[\w.])[*_](?![\w*])|[\u00ad\u200b\ufeff]")
_ENTITY = re.compile(r"&#?\w{1,32};")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
# What follows "The parties agree as follows:" is the whole contract, which that adds nothing to.
_PREAMBLE = re.compile(r"\bagree[ds]?\b.*\b(?:as follows|following)\b[\w ]*:$", re.I)
_BREAKS = (re.compile(r"[;:]\s"), re.compile(r",\s"), re.compile(r"\s"))
_TYPOGRAPHY = str.maketrans(
    {"‘": "'", "’": "'", "“": '"', "”": '"', "ﬁ": "fi", "ﬂ": "fl", "ﬀ": "ff", "ﬃ": "ffi", "ﬄ": "ffl"}
)

Span = tuple[int, int]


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
    if text.isascii() and text.replace(".", "").isalnum():  # Most cells of a table.
        return text
    text = with_dates_in_words(_EMPHASIS.sub("", _LINK.sub(r"\1", _COLOUR.sub("", text))))
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return " ".join(unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY).split())


def sentences(text: str, longest: int | None = None) -> Iterator[Sentence]:
    """Every letter and digit of the text but its list marks is in one sentence. One over `longest` is cut in parts."""
    heading = lead = lead_mark = ""
    headers: list[str] = []
    table = 0
    for block in blocks(text):
        body = text[block.start : block.end]
        if block.kind != "item" or (block.mark == lead_mark and "0" in lead_mark):
            lead = ""
        if block.kind in {"header", "row"}:
            spans = _cells(text, block.start, block.end)
            cells = [plain(text[start:end].replace("\\|", "|")) for start, end in spans]
            if block.kind == "row":
                row = Sentence("row", block.start, block.end, "", heading, named(headers, cells), table)
                yield from row_sentences(text, row, spans, longest)
                continue
            headers, table = [cell[:MAX_LEAD] for cell in cells], block.start
            if len(body) <= (longest or len(body)):
                if any(cells):
                    yield Sentence("header", block.start, block.end, ", ".join(filter(None, cells)), heading)
                continue
        is_title = block.kind == "heading" or (looks_like_title(body) and not lead)
        reading = ""
        for start, end in _spans(body, longest):
            reading = plain(body[start:end])
            if any(character.isalnum() for character in reading):
                full = f"{lead} {reading}" if lead and start == 0 else reading
                yield Sentence(block.kind, block.start + start, block.start + end, full, "" if is_title else heading)
        if is_title:
            heading = plain(body)[:MAX_LEAD]
        if reading.endswith(":") and not _PREAMBLE.search(reading[-80:]):
            lead_mark = block.mark
            lead = reading if len(reading) <= MAX_LEAD else reading[-MAX_LEAD:].partition(" ")[2]


def named(headers: Sequence[str], cells: Sequence[str]) -> tuple[tuple[str, str], ...]:
    """A short row gets empty cells, but only so many that a wide header cannot make every row costly."""
    return tuple(zip_longest(headers[: len(cells) + _MAX_PADDING], cells, fillvalue=""))


def row_sentences(text: str, row: Sentence, spans: Sequence[Span], longest: int | None) -> Iterator[Sentence]:
    """A long row is cut between its cells. Its first part has the cells, and each is read with the first cell."""
    if longest is None or row.end - row.start <= longest:
        if reading := row_reading(row.cells):
            yield replace(row, reading=reading)
        return
    parts: list[tuple[int, int, list[tuple[str, str]]]] = []
    for (start, end), (header, cell) in zip(spans, row.cells, strict=False):
        if end - start > longest:
            cuts = ((start + first, start + last) for first, last in _spans(text[start:end], longest))
            parts += [(first, last, [(header, plain(text[first:last]))]) for first, last in cuts]
        elif cell and parts and end - parts[-1][0] <= longest:
            parts[-1] = (parts[-1][0], end, [*parts[-1][2], (header, cell)])
        elif cell:
            parts.append((start, end, [(header, cell)]))
    first_cell = [pair for pair in row.cells[:1] if len(pair[1]) <= MAX_LEAD]
    for place, (start, end, cells) in enumerate(parts):
        part = replace(row, start=start, end=end, reading=row_reading(first_cell * bool(place) + cells))
        yield replace(part, cells=(), table=None) if place else part


def _cells(text: str, start: int, end: int) -> list[Span]:
    """The cells of a row between pipes, without the space around them."""
    start, end = start + text.startswith("|", start), end - text.endswith("|", start + 1, end)
    edges = [start - 1, *(pipe.start() for pipe in _PIPE.finditer(text, start, end)), end]
    return [_trimmed(text, left + 1, right) for left, right in pairwise(edges)]


def _trimmed(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())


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
        if body[start:cut].strip():
            yield _trimmed(body, start, cut)
        start = cut
