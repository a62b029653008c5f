"""From the lines of a PDF's pages to one text, whose sentences run on over lines, columns and pages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from irisgate.documents.blocks import starts_item
from irisgate.documents.formats.layout import Table, blocks
from irisgate.documents.formats.lines import SOFT_HYPHEN, Line
from irisgate.documents.formats.margins import Page, take_margins
from irisgate.documents.formats.outline import Content, Outline
from irisgate.documents.tables import is_figure

_WORD = re.compile(rf"[^\W\d_]+(?:[-{SOFT_HYPHEN}][^\W\d_]*)*")
_BROKEN = re.compile(rf"(?<![^\W\d_])([^\W\d_]*){SOFT_HYPHEN}\Z")
_COMPOUNDS = {
    "non",
    "self",
    "well",
    "third",
    "twenty",
    "thirty",
    "forty",
    "fifty",
    "sixty",
    "seventy",
    "eighty",
    "ninety",
}
_ENDINGS = {"able", "ably", "ance", "ances", "ence", "hood", "ings", "less", "ment", "mente", "ments", "ness", "ship"}
_CLOSED = re.compile(r"[.!?:][\"'”’)\]\d\[]*$")
_LABELLED = re.compile(r"[A-Z][^\s:]*(?: [^\s:]+){0,3}: ")
_NOTE = re.compile(r"\d{1,3}\b|\d{1,3}[A-Z]|[*†‡]")
_NEAR = 5
_WRAPPED_LENGTH = 20


@dataclass(slots=True)
class _Piece:
    block: Line | Table
    page: int
    # Where it is, if it has been moved from its place on the page.
    place: str = ""


def flow(pages: Sequence[Page]) -> Content:
    margins = take_margins(pages)
    pieces = _pieces(pages)
    words = {word for page in pages for line in page.lines for word in _WORD.findall(line.text.lower())}
    outline, starts, read_by_ocr = Outline(), [0], []

    def reach(page: int) -> None:
        starts.extend([outline.size] * (page + 1 - len(starts)))

    skip = 0
    for index, piece in enumerate(pieces):
        if index < skip:
            continue
        start = outline.size
        reach(piece.page)
        if isinstance(piece.block, Line):
            outline.write(_ended(pieces, index, words), piece.place)
        else:
            skip = index + _write_table(pieces, index, words, outline)
        if pages[piece.page].ocr:
            read_by_ocr.append((start, outline.size))
    reach(len(pages) - 1)
    for page, is_header, text in margins:
        start = outline.size
        outline.paragraph(text.replace(SOFT_HYPHEN, "-"), f"page {page + 1}, {'header' if is_header else 'footer'}")
        outline.title = outline.title or (text if is_header else "")
        if pages[page].ocr:
            read_by_ocr.append((start, outline.size))
    return outline.content().model_copy(update={"pages": tuple(starts), "ocr": _merged(read_by_ocr)})


def _pieces(pages: Sequence[Page]) -> list[_Piece]:
    """A footnote waits until the sentence above it has ended."""
    pieces: list[_Piece] = []
    waiting: list[_Piece] = []
    for number, page in enumerate(pages):
        cut = _footnotes(page)
        for block in blocks(page.lines[:cut]):
            pieces.append(_Piece(block, number))
            if waiting and (isinstance(block, Table) or _CLOSED.search(block.text[-12:])):
                pieces += waiting
                waiting = []
        for line in page.lines[cut:]:
            line.text = re.sub(r"^(\d{1,3}) ?(?=[A-Z][a-z ])", r"\1. ", line.text)
            waiting.append(_Piece(line, number, f"page {number + 1}, footnote"))
    return pieces + waiting


def _footnotes(page: Page) -> int:
    """Where the numbered lines in small type begin that end a page."""
    lines, cut = page.lines, len(page.lines)
    body = median(line.size for line in lines) if lines and not page.ocr else 0
    for index in reversed(range(len(lines))):
        if lines[index].size > 0.9 * body or lines[index].top < 0.6 * page.height:
            break
        if _NOTE.match(lines[index].text):
            cut = index
    is_table = any(is_figure(line.text) and len(line.text) > 2 for line in lines[cut:])
    return len(lines) if is_table else cut


def _ended(pieces: Sequence[_Piece], index: int, words: set[str]) -> str:
    """A line with what parts it from the next. A bare line end leaves the choice to the rules for plain text."""
    piece, after = pieces[index], pieces[min(index + 1, len(pieces) - 1)]
    line, following = piece.block, after.block
    assert isinstance(line, Line)
    text = line.text.replace(SOFT_HYPHEN, "") + "-" * line.text.endswith(SOFT_HYPHEN)
    if after is piece or isinstance(following, Table) or piece.place != after.place:
        return text + "\n\n"
    if line.text.endswith(SOFT_HYPHEN) or (re.search(r"[^\W_]-$", text[-2:]) and following.text[0].isalnum()):
        return _mended(text[:-1] + SOFT_HYPHEN, following.text, words)
    if following.text[0].islower() and not starts_item(following.text):
        return text + " "
    near = [p.block for p in pieces[max(index - _NEAR, 0) : index + _NEAR] if p.page == piece.page]
    column = [n for n in near if isinstance(n, Line) and abs(n.left - line.left) < 4 * line.size]
    steps = [b.top - a.top for a, b in pairwise(column) if b.top - a.top > 0.5 * line.size]
    step = following.top - line.top if after.page == piece.page else 0
    resized = abs(following.size - line.size) > 0.15 * line.size
    if resized or step > 1.3 * min(steps, default=step) > 0:
        return text + "\n\n"
    next_word = len(following.text.partition(" ")[0]) * (following.right - following.left) / len(following.text)
    full = line.right + next_word + line.size > max(n.right for n in column) and len(text) >= _WRAPPED_LENGTH
    wraps = any(n.text[0].islower() and not starts_item(n.text) for n in column)
    reference = text[-1].islower() and following.text[0].isdigit() and step > 0  # As in "section / 4.2. The".
    fresh = (starts_item(following.text) and not reference) or _LABELLED.match(following.text) or text.endswith(":")
    return text + (" " if full and wraps and not fresh else "\n")


def _mended(text: str, following: str, words: set[str]) -> str:
    """A hyphen at the end of a line stays if it belongs to the word, as far as the document's other words tell."""
    broken, rest = _BROKEN.search(text[-40:]), _WORD.match(following)
    stem = text[:-1]
    if not broken or not broken[1] or not rest or (rest[0][0].isupper() and not broken[1].isupper()):
        return stem + "-"
    first, second = broken[1].lower(), rest[0].lower().partition("-")[0]
    if first + second in words:
        return stem
    if second in {"and", "or", "y", "o"}:
        return stem + "- "
    whole = first in _COMPOUNDS or (first in words and min(len(first), len(second)) > 3 and second not in _ENDINGS)
    return stem + "-" * (whole or f"{first}-{second}" in words)


def _write_table(pieces: Sequence[_Piece], index: int, words: set[str], outline: Outline) -> int:
    """Write the table here, with its continuation on the next pages, and say how many pieces that took."""
    rows: list[list[str]] = []
    places: list[str] = []
    count, last = 0, pieces[index]
    while index + count < len(pieces) and isinstance(table := (piece := pieces[index + count]).block, Table):
        if count and not (piece.page == last.page + 1 and _same_columns(table, last.block)):
            break
        rows += [[_joined(cell, words) for cell in row] for row in table.rows]
        places += [f"page {piece.page + 1}"] * len(table.rows)
        count, last = count + 1, piece
    outline.table(rows, lambda part: places[part.first], headed=False)
    return count


def _same_columns(table: Table, other: Line | Table) -> bool:
    if isinstance(other, Line) or len(table.columns) != len(other.columns):
        return False
    return all(a[0] < b[1] and b[0] < a[1] for a, b in zip(table.columns, other.columns, strict=True))


def _joined(lines: Sequence[str], words: set[str]) -> str:
    text = ""
    for line in lines:
        text = (_mended(text, line, words) if text.endswith(SOFT_HYPHEN) else f"{text} ") + line
    return text.replace(SOFT_HYPHEN, "-")


def _merged(spans: Sequence[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    merged: list[tuple[int, int]] = []
    for start, end in spans:
        merged.append((merged.pop()[0] if merged and merged[-1][1] == start else start, end))
    return tuple(merged)
