"""Rows of fields as a spreadsheet: the values first, then each one's quote, place and note. No cell is a formula."""

import csv
import datetime
import io
import re
from collections.abc import Sequence

from irisgate.deliberation.domains.pack import FieldSpec
from irisgate.deliberation.domains.result import Extraction, FieldValue
from irisgate.documents.dates import MONTH_NUMBERS
from irisgate.engine.extracting import Row
from irisgate.render.fields import place
from irisgate.render.text import SCRIPTED, name, prose

Cell = bool | int | float | str | datetime.date | None

_UNIT_COLUMNS = {"money": "currency", "duration": "unit", "number": "unit"}
_DETAILS = ("quote", "place", "note", "credibility", "run")
# Excel's limits: the characters in a cell, the digits of a number, and its first day that is right.
_LONGEST = 32_767
_LARGEST = 10**15
_EARLIEST = "1900-03-01"
# Where the list separator is a semicolon, Excel starts a cell after each one, even inside quotation marks.
_FORMULA = re.compile(r'(?:^|(?<=;))(?=[\s"]*[-=+@＝＋－＠])')
# Excel would drop the zeros of 007, and give 2027-03 or "March 2027" a day.
_CONVERTED = re.compile(
    rf"[\d\s./:,%()$€£e+-]*\d[%)]?|(?:{'|'.join(MONTH_NUMBERS)})\.?[ -]?\d{{1,4}}|true|false", re.IGNORECASE
)


def table(fields: Sequence[FieldSpec], rows: Sequence[Row]) -> list[list[Cell]]:
    """The header, and one line for each row."""
    header: list[Cell] = ["source", "status"]
    for field in fields:
        header += [
            prose(f"{field.name} {column}") for column in ("", _UNIT_COLUMNS.get(field.type)) if column is not None
        ]
    header += ["note", *(prose(f"{field.name} {column}") for field in fields for column in _DETAILS)]
    lines = [header]
    for row in rows:
        start: list[Cell] = [name(row.name), row.status]
        if isinstance(row.outcome, str):
            blanks: list[Cell] = [None] * (len(fields) * len(_DETAILS))
            lines.append([*start, *[None] * (len(header) - len(blanks) - 3), prose(row.outcome), *blanks])
            continue
        values = [cell for field in row.outcome.fields for cell in _value(field)]
        details = [cell for field in row.outcome.fields for cell in _details(field, row.outcome)]
        lines.append([*start, *values, SCRIPTED if row.outcome.scripted else None, *details])
    return lines


def as_csv(lines: Sequence[Sequence[Cell]]) -> bytes:
    """With the byte order mark by which Excel knows UTF-8. An apostrophe keeps a text from being read as more."""
    text = io.StringIO()
    csv.writer(text).writerows([_csv_cell(cell) for cell in line] for line in lines)
    return text.getvalue().encode("utf-8-sig")


def as_xlsx(lines: Sequence[Sequence[Cell]]) -> bytes:
    import xlsxwriter

    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True, "default_date_format": "yyyy-mm-dd"}) as book:
        sheet, bold = book.add_worksheet("IRIS"), book.add_format({"bold": True})
        for row, line in enumerate(lines):
            for column, cell in enumerate(line):
                if isinstance(cell, str):
                    shown = cell if len(cell) <= _LONGEST else f"{cell[: _LONGEST - 1]}…"
                    sheet.write_string(row, column, shown, None if row else bold)
                elif cell is not None:
                    sheet.write(row, column, cell)
        for column, cells in enumerate(zip(*lines, strict=True)):
            sheet.set_column(column, column, min(60, max(len(str(cell)) for cell in cells) + 3))
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, len(lines) - 1, len(lines[0]) - 1)
    return data.getvalue()


def _value(field: FieldValue) -> list[Cell]:
    value: Cell = field.value
    if isinstance(value, str):
        whole_date = field.type == "date" and len(value) == len(_EARLIEST) and value >= _EARLIEST
        value = datetime.date.fromisoformat(value) if whole_date else prose(value)
    elif isinstance(value, int) and abs(value) >= _LARGEST:
        value = str(value)
    return [value, field.unit] if field.type in _UNIT_COLUMNS else [value]


def _details(field: FieldValue, extraction: Extraction) -> list[Cell]:
    standing = f"{field.status.capitalize()}:" if field.status != "resolved" else ""
    qualifier = f"Read the value with '{field.qualifier}' before it." if field.qualifier else ""
    return [
        " | ".join(prose(evidence.quote) for evidence in field.evidence) or None,
        " | ".join(place(evidence, extraction) for evidence in field.evidence) or None,
        prose(f"{standing} {qualifier} {field.reason}") or None,
        field.credibility,
        field.run_id,
    ]


def _csv_cell(cell: Cell) -> Cell:
    if isinstance(cell, bool):
        return str(cell).upper()
    if not isinstance(cell, str):
        return cell
    escaped = _FORMULA.sub("'", cell)
    return f"'{cell}" if escaped == cell and _CONVERTED.fullmatch(cell) else escaped
