"""The columns and tables of a PDF page. A PDF marks neither, but programs draw a column or a cell in one go."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median

from irisgate.documents.formats.lines import SOFT_HYPHEN, Line
from irisgate.documents.tables import is_figure

_MARK = re.compile(r"[^\w\s]|o|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{2,4})[.)]|\d{1,2}(?:\.\d{1,2})+\.?")
_MAX_CELL_LINES = 12
_MAX_COLUMNS = 60
_PROSE_WORDS = 4

Cell = list[Line]
Row = list[Cell]


@dataclass(frozen=True, slots=True)
class Table:
    """Each cell is the texts of its lines. `columns` holds the left and right edge of each column."""

    rows: list[list[list[str]]]
    columns: list[tuple[float, float]]


def blocks(lines: Sequence[Line]) -> Iterator[Line | Table]:
    """The lines and tables of a page in the order in which they are read."""
    for rows in _runs(_rows(_with_marks(lines))):
        columns = _columns(rows)
        if columns and _is_prose(rows, columns):
            placed = [(_column(cell, columns), cell) for row in rows for cell in row]
            yield from (line for _, cell in sorted(placed, key=lambda pair: pair[0]) for line in cell)
        elif columns and _is_table(rows):
            yield Table(_grid(rows, columns), columns)
        else:
            yield from (line for row in rows for line in _unbroken(row))


def _with_marks(lines: Sequence[Line]) -> list[Line]:
    """A bullet or the number of a clause belongs to the text beside it, unless it heads a row of several cells."""
    joined: list[Line] = []
    for place, line in enumerate(lines):
        mark = joined[-1] if joined else None
        if mark and _MARK.fullmatch(mark.text) and _is_beside(mark, line) and not is_figure(line.text):
            alone = len(joined) < 2 or not _is_beside(joined[-2], mark) or _is_wide(joined[-2])
            if alone and not any(_is_beside(line, other) for other in lines[place + 1 : place + 2]):
                joined[-1] = Line(f"{mark.text} {line.text}", mark.left, line.top, line.right, line.bottom)
                continue
        joined.append(line)
    return joined


def _is_beside(first: Line, second: Line) -> bool:
    return first.is_level_with(second) and second.left > first.right


def _is_wide(line: Line) -> bool:
    return line.text.count(" ") >= _PROSE_WORDS - 1


def _rows(lines: Sequence[Line]) -> list[Row]:
    """A line outside any table is a row of one cell."""
    rows: list[Row] = []
    for line in lines:
        row = rows[-1] if rows else None
        if row and len(row) > 1 and _continues(row, line):
            row[-1].append(line)
        elif row and len(row) > 1 and _follows(row, line):
            row.append([line])
        elif count := _first_cell(rows, line):
            rows[-count:] = [[[row[0][0] for row in rows[-count:]], [line]]]
        else:
            rows.append([[line]])
    return rows


def _is_under(above: Line, line: Line) -> bool:
    return (
        0.5 * line.size < line.top - above.top < 1.45 * line.size
        and line.left < above.right
        and line.right > above.left
    )


def _continues(row: Row, line: Line) -> bool:
    return _is_under(row[-1][-1], line) and line.left > row[-2][0].right and len(row[-1]) < _MAX_CELL_LINES


def _follows(row: Row, line: Line) -> bool:
    top, bottom = min(cell[0].top for cell in row), max(cell[-1].bottom for cell in row)
    within = top - 3 * line.size < line.top < bottom - 0.3 * line.size
    return within and len(row) < _MAX_COLUMNS and line.left > max(part.right for part in row[-1])


def _first_cell(rows: Sequence[Row], line: Line) -> int:
    """How many of the last lines are the first cell of a row that goes on with this line."""
    taken: list[Line] = []
    for row in reversed(rows[-_MAX_CELL_LINES - 1 :]):
        above = row[0][0]
        if len(row) > 1 or above.right >= line.left or (taken and not _is_under(above, taken[-1])):
            break
        # A cell that is centred reaches as far above its neighbour as below it.
        if taken and line.top - above.top > taken[0].top - line.top + 0.3 * line.size:
            break
        taken.append(above)
    if not taken or len(taken) > _MAX_CELL_LINES:
        return 0
    return len(taken) * (taken[-1].top - 3 * line.size < line.top < taken[0].bottom - 0.3 * line.size)


def _runs(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """Rows of several cells that follow each other closely, with any short label or wrapped cell between them."""
    run: list[Row] = []
    for place, row in enumerate(rows):
        first = row[0][0]
        above = next((other for other in reversed(run) if len(other) > 1), None)
        step = min(cell[0].top for cell in row) - max(cell[-1].bottom for cell in run[-1]) if run else 0
        near = above is not None and -first.size < step < 2.2 * first.size
        if len(row) == 1 and above is not None:
            more = any(len(other) > 1 for other in rows[place + 1 : place + 4])
            indented = first.left > above[0][0].right
            near = near and (indented or (more and first.right < above[1][0].left and step < first.size))
        elif above is not None:  # Columns of text under a table are no row of it.
            near = near and not any(len(cell) > 2 and _overlaps(cell, above) > 1 for cell in row)
        if run and not near:
            yield run
            run = []
        run.append(row)
    if run:
        yield run


def _extent(cell: Cell) -> tuple[float, float]:
    return min(line.left for line in cell), max(line.right for line in cell)


def _overlaps(cell: Cell, row: Row) -> int:
    left, right = _extent(cell)
    return sum(start < right and left < end for start, end in map(_extent, row))


def _columns(rows: Sequence[Row]) -> list[tuple[float, float]]:
    """The fullest rows set the columns. If their cells do not line up, the gaps were only wide spaces."""
    most = max(map(len, rows))
    if most < 2:
        return []
    extents = zip(*([_extent(cell) for cell in row] for row in rows if len(row) == most), strict=True)
    columns = [(min(left for left, _ in column), max(right for _, right in column)) for column in extents]
    return columns if all(before[1] <= after[0] for before, after in pairwise(columns)) else []


def _column(cell: Cell, columns: Sequence[tuple[float, float]]) -> int:
    left, right = _extent(cell)
    return max(range(len(columns)), key=lambda index: min(right, columns[index][1]) - max(left, columns[index][0]))


def _is_table(rows: Sequence[Row]) -> bool:
    """A formula has gaps too, and brackets that are no characters. So has loose prose, whose words may be broken."""
    texts = [cell[-1].text for row in rows for cell in row]
    loose = len(rows) < 3 and any(text.endswith(SOFT_HYPHEN) for text in texts)
    return sum(len(row) > 1 for row in rows) > 1 and not loose and not any("\ufffd" in text for text in texts)


def _grid(rows: Sequence[Row], columns: Sequence[tuple[float, float]]) -> list[list[list[str]]]:
    """Where a table is drawn line by line, a line that fills few cells, all in lower case, ends the row above."""
    grid: list[list[list[str]]] = []
    for row in rows:
        wrapped = len(row) < len(columns) and all(cell[0].text[0].islower() for cell in row)
        if not grid or not wrapped or not all(grid[-1][_column(cell, columns)] for cell in row):
            grid.append([[] for _ in columns])
        for cell in row:
            grid[-1][_column(cell, columns)] += [line.text for line in cell]
    return grid


def _is_prose(rows: Sequence[Row], columns: Sequence[tuple[float, float]]) -> bool:
    """Whether these are columns of text that were drawn line by line across the page."""
    placed = sorted(((_column(cell, columns), cell) for row in rows for cell in row), key=lambda pair: pair[0])
    texts = [[cell for _, cell in column] for _, column in groupby(placed, key=lambda pair: pair[0])]
    if any(median(line.text.count(" ") + 1 for cell in column for line in cell) < _PROSE_WORDS for column in texts):
        return False
    steps = [(above[-1].text, below[0].text) for column in texts for above, below in pairwise(column)]
    return sum(below[0].islower() or above.endswith(".") for above, below in steps) >= 0.5 * len(steps)


def _unbroken(row: Row) -> list[Line]:
    """The lines of a row that is no part of a table."""
    lines: list[Line] = []
    for line in (line for cell in row for line in cell):
        if lines and _is_beside(last := lines[-1], line):
            lines[-1] = Line(f"{last.text} {line.text}", last.left, last.top, line.right, last.bottom)
        else:
            lines.append(line)
    return lines
