"""Which rows of a grid are headers, and which are titles, notes or labelled values. All formats share these rules."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, groupby, pairwise, takewhile, zip_longest
from typing import Literal

from irisgate.documents.document import Unreadable

_MAX_CELLS = 50_000_000
_MAX_MERGED = 1_000_000
_FIGURE = re.compile(r"(?:[A-Z]{3} )?[^\w]{0,4}\d[\d.,'\s]{0,30}(?:[eE][-+]?\d+)?[^\w]{0,4}(?:[A-Z]{3})?")
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}(?:[ T][\d:.]+)?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_AHEAD = 12
_MAX_LABEL = 120
_MAX_HEADER_ROWS = 3

Cells = Sequence[str]


@dataclass(frozen=True, slots=True)
class Part:
    """One row of the grid, or the rows `first` to `last` of a header. A note has one cell, which holds all its text."""

    kind: Literal["note", "header", "row"]
    first: int
    last: int
    cells: Cells


def check_cells(count: int) -> None:
    if count > _MAX_CELLS:
        raise Unreadable(f"has a table of more than the limit of {_MAX_CELLS:,} cells. Split it")


def check_merged(count: int) -> None:
    if count > _MAX_MERGED:
        raise Unreadable(f"has a table whose merges cover more than the limit of {_MAX_MERGED:,} cells. Unmerge them")


def is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell) or _DATE.fullmatch(cell))


def arrange(rows: Sequence[Cells], headed: bool | None = None) -> Iterator[Part]:
    """`headed` is true where the file marks a header, false where it could and does not, and else None.

    A merged cell has its text in each place that it covers. Each table starts with a header, which may be empty.
    """
    filled = [index for index, row in enumerate(rows) if any(row)]
    header: Cells | None = None
    previous: Cells = ()
    skip = 0
    for place, index in enumerate(filled):
        if place < skip:
            continue
        row, ahead = rows[index], [rows[i] for i in filled[place + 1 : place + _AHEAD]]
        after_gap = place > 0 and filled[place - 1] < index - 1
        if header is not None and _ends_table(header, previous, row, ahead, after_gap):
            header = None
        if header is not None:
            if row != header:
                yield Part("row", index, index, row)
                previous = row
        elif _is_note(row, ahead, headed):
            yield Part("note", index, index, [_note(row)])
        elif headed or not _is_data(row, ahead):
            header, depth = _header(row, ahead)
            skip, previous = place + depth, ()
            yield Part("header", index, filled[skip - 1], header)
        else:
            header, previous = [""] * len(row), row
            yield Part("header", index, index, header)
            yield Part("row", index, index, row)


def _values(row: Cells) -> list[str]:
    return [cell for cell, _ in groupby(filter(None, row))]


def _width(row: Cells) -> int:
    return len(row) - row.count("")


def _note(row: Cells) -> str:
    label, *rest = _values(row)
    if len(rest) == 1:
        return f"{label.removesuffix(':')}: {rest[0]}"
    return " ".join([label, *rest]) if label.endswith(":") else "; ".join([label, *rest])


def _is_amount(cell: str) -> bool:
    """A year or a date may head a column."""
    return bool(_FIGURE.fullmatch(cell)) and not _YEAR.fullmatch(cell) and not _DATE.fullmatch(cell)


def _is_note(row: Cells, ahead: Sequence[Cells], headed: bool | None) -> bool:
    values, widest = _values(row), max(map(_width, ahead), default=0)
    if not ahead or (not headed and values[0].endswith(":")):
        return True
    if len(values) == 1:
        corner = len(row) == 2 and not row[0] and _width(ahead[0]) == 2
        return not corner and (widest > 1 or len(values[0]) > _MAX_LABEL or len(row) > 1)
    if _width(row) > 2 or headed:
        return False
    columns = [column for column, cell in enumerate(row) if cell]
    if _width(ahead[0]) > 2 and ((columns[0] > 0 and ahead[0][0]) or columns[1] > columns[0] + 1):
        return _header(row, ahead)[1] == 1 and not any(map(_is_amount, ahead[0]))  # Else it is a header.
    if _width(ahead[0]) > 2 or (is_figure(values[1]) and not _YEAR.fullmatch(values[1])):
        return True
    # Two columns are a header over values of one kind, or else labels with their values.
    pairs = takewhile(lambda other: _width(other) == 2, dropwhile(lambda other: _width(other) < 2, ahead))
    below = [other[columns[1]] for other in pairs if len(other) > columns[1]]
    figures = sum(map(is_figure, below))
    if figures > 0.7 * len(below):
        return False
    return headed is False or figures > 0 or not below


def _is_data(row: Cells, ahead: Sequence[Cells]) -> bool:
    """Whether a first row has amounts where the next one has them, and is no series such as 1, 2, 3."""
    amounts = [cell for cell, below in zip(row, ahead[0], strict=False) if _is_amount(cell) and is_figure(below)]
    named = any(cell and not is_figure(cell) and is_figure(below) for cell, below in zip(row, ahead[0], strict=False))
    series = len(amounts) > 1 and amounts == [str(number + 1) for number in range(len(amounts))]
    return bool(amounts) and not named and not series and (bool(row[0]) or not ahead[0][0])


def _header(row: Cells, ahead: Sequence[Cells]) -> tuple[Cells, int]:
    """A header whose cells span several columns goes on in the next row. The header, and how many rows it takes."""
    header, depth = list(row), 1
    for below, further in pairwise(ahead[:_MAX_HEADER_ROWS]):
        columns = range(1, min(len(header), len(below), len(further)))
        merged = any(header[i] and header[i] == header[i - 1] and below[i] != below[i - 1] for i in columns)
        left_open = any(header[i - 1] and not header[i] and below[i] and is_figure(further[i]) for i in columns)
        if not (merged or left_open) or any(_is_amount(cell) or _DATE.fullmatch(cell) for cell in below):
            break
        if not (below[0] in {"", header[0]} or not header[0] or any(map(is_figure, further))):
            break
        above, joined = "", []
        for upper, lower in zip_longest(header, below, fillvalue=""):
            above = upper or (above if lower and not merged else "")
            joined.append(" ".join(_values([above, lower])))
        header, depth = joined, depth + 1
    return header, depth


def _ends_table(header: Cells, previous: Cells, row: Cells, ahead: Sequence[Cells], after_gap: bool) -> bool:
    """An empty row alone does not end a table: what follows must be a note, or the header of another."""
    if not after_gap or not previous or row == header:
        return False
    if len(_values(row)) > 1:
        return _is_new_header(header, previous, row)
    following = next((other for other in ahead if len(_values(other)) > 1), None)
    if following is None:
        return len(header) > 1
    return following == header or _is_new_header(header, previous, following)


def _is_new_header(header: Cells, previous: Cells, row: Cells) -> bool:
    if any(map(_is_amount, row)):
        return False
    columns = list(zip_longest(header, previous, row, fillvalue=""))
    wider = any(cell and not name and not above for name, above, cell in columns)
    under_figures = [cell for _, above, cell in columns if is_figure(above) and cell]
    words = [cell for cell in under_figures if _YEAR.fullmatch(cell) or (cell[0].isalpha() and not is_figure(cell))]
    years_in_place = any(_YEAR.fullmatch(above) and _YEAR.fullmatch(cell) for _, above, cell in columns)
    blanks = {"n/a", "na", "none", "unknown", "tbd", "pending", "null"}
    named = bool(words) and words == under_figures and not years_in_place
    return wider or (named and not blanks.intersection(map(str.lower, words)))
