"""The sheets of an Excel workbook, as their cells are shown.

No library gives a cell's format, its merges and whether its formula has a value in one pass over a large sheet.
"""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import lru_cache

from irisgate.documents.document import Unread
from irisgate.documents.formats.cells import BUILT_IN, shown
from irisgate.documents.formats.office import Element, Package, attribute, child, tag
from irisgate.documents.formats.outline import Content, Outline
from irisgate.documents.tables import Part, check_cells, check_merged

_ADDRESS = re.compile(r"\$?([A-Z]{1,3})\$?(\d+)")
_ESCAPE = re.compile(r"_x(00[0-9A-Fa-f]{2})_")
_UNNAMED = re.compile(r"(?:Sheet|Hoja|Tabelle|Feuil) ?\d*", re.I)
_TRUE = {"1", "true"}


@dataclass
class _Sheet:
    name: str
    hidden: bool
    rows: dict[int, dict[int, str]] = field(default_factory=dict)
    merges: list[str] = field(default_factory=list)
    # The row, column and stored value of each formula.
    formulas: list[tuple[int, int, str | None]] = field(default_factory=list)


def read(package: Package) -> Content:
    book, links = package.tree(package.main), package.links(package.main)
    strings = [
        _string(item) for part in package.related(package.main, "sharedStrings") for item in package.stream(part, "si")
    ]
    formats, from_1904 = _formats(package), attribute(child(book, "workbookPr"), "date1904") in _TRUE
    sheets = []
    for entry in book.iter("{*}sheet"):
        kind, part = links.get(attribute(entry, "id"), ("", ""))
        if kind == "worksheet":
            sheets.append(_Sheet(entry.get("name", ""), entry.get("state", "visible") != "visible"))
            _fill(sheets[-1], package, part, strings, formats, from_1904)
    # Some programs store 0 for every formula, and ask the spreadsheet to compute them when it opens.
    stored = {value for sheet in sheets for _, _, value in sheet.formulas}
    unset = (
        {None, "0"} if attribute(child(book, "calcPr"), "fullCalcOnLoad") in _TRUE and stored <= {None, "0"} else {None}
    )
    outline = Outline()
    sheets = [sheet for sheet in sheets if sheet.rows or sheet.formulas]
    for sheet in sheets:
        name = f"{'hidden ' * sheet.hidden}sheet {sheet.name}"
        if missing := [(row, column) for row, column, value in sheet.formulas if value in unset]:
            for row, column in missing:
                sheet.rows.get(row, {}).pop(column, None)
            others = f" (as do {len(missing) - 1:,} more cells)" if len(missing) > 1 else ""
            reason = (
                f"holds a formula without its value{others}. Open the file in a spreadsheet, recalculate and save it"
            )
            outline.unread.append(Unread(place=f"{name}, {_address(*missing[0])}", reason=reason))
        if any(sheet.rows.values()):
            if len(sheets) > 1 or not _UNNAMED.fullmatch(sheet.name):
                outline.paragraph(sheet.name, name, "# ")
            _write(sheet, name, outline)
    return outline.content()


def _formats(package: Package) -> list[str]:
    """The number format of each cell style."""
    for styles in map(package.tree, package.related(package.main, "styles")):
        own = {int(f.get("numFmtId", "0")): f.get("formatCode", "") for f in styles.iterfind("{*}numFmts/{*}numFmt")}
        codes = BUILT_IN | own
        return [codes.get(int(style.get("numFmtId", "0")), "") for style in styles.iterfind("{*}cellXfs/{*}xf")]
    return []


def _fill(sheet: _Sheet, package: Package, part: str, strings: list[str], formats: list[str], from_1904: bool) -> None:
    row = 0
    for element in package.stream(part, "row", "mergeCell"):
        if tag(element) == "mergeCell":
            sheet.merges.append(element.get("ref", ""))
            continue
        row, column, cells = int(element.get("r", row + 1)), 0, {}
        for cell in element.iterchildren("{*}c"):
            column = _column(address.rstrip("0123456789")) if (address := cell.get("r")) else column + 1
            parts = {tag(member): member for member in cell}
            kind, style = cell.get("t", "n"), int(cell.get("s", 0))
            value = (parts["v"].text or "").strip() if "v" in parts else ""
            if "f" in parts:
                sheet.formulas.append((row, column, value if value or (kind == "str" and "v" in parts) else None))
            if "is" in parts:
                value = _string(parts["is"])
            elif value and kind == "s":
                value = strings[int(value)]
            elif value and kind == "b":
                value = "yes" if value in _TRUE else "no"
            elif value and kind == "d":
                value = value.removesuffix("Z").removesuffix("T00:00:00").replace("T", " ")
            elif value and kind == "n":
                value = shown(value, formats[style] if style < len(formats) else "", from_1904)
            if value:
                cells[column] = value
        if cells:
            sheet.rows[row] = cells


def _write(sheet: _Sheet, name: str, outline: Outline) -> None:
    """Empty columns are left out, and a run of empty rows counts as one."""
    columns = sorted({column for cells in sheet.rows.values() for column in cells})
    numbers = sorted({number + step for number in sheet.rows for step in (0, 1)})
    check_cells(len(sheet.rows) * len(columns))
    _spread(sheet, columns)

    def place(part: Part) -> str:
        first, last = numbers[part.first], numbers[part.last]
        used = [*sheet.rows[first], *sheet.rows[last]]
        return f"{name}, " + ":".join(dict.fromkeys([_address(first, min(used)), _address(last, max(used))]))

    outline.table([[cells.get(c, "") for c in columns] if (cells := sheet.rows.get(n)) else [] for n in numbers], place)


def _spread(sheet: _Sheet, columns: list[int]) -> None:
    """Put the text of a merged cell in each place that it covers."""
    numbers, covered = sorted(sheet.rows), 0
    for merge in sheet.merges:
        corners = [(int(row), _column(letters)) for letters, row in _ADDRESS.findall(merge)]
        (top, left), (bottom, right) = corners[0], corners[-1]
        if text := sheet.rows.get(top, {}).get(left):
            rows = numbers[bisect_left(numbers, top) : bisect_right(numbers, bottom)]
            across = dict.fromkeys(columns[bisect_left(columns, left) : bisect_right(columns, right)], text)
            check_merged(covered := covered + len(rows) * len(across))
            for row in rows:
                sheet.rows[row].update(across)


def _string(item: Element) -> str:
    text = "".join(piece.text or "" for piece in item.iter("{*}t") if tag(piece.getparent()) != "rPh")
    return _ESCAPE.sub(lambda code: max(chr(int(code[1], 16)), " "), text).strip()


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters[:3].upper())))


def _address(row: int, column: int) -> str:
    letters = ""
    while column > 0:
        column, rest = divmod(column - 1, 26)
        letters = chr(ord("A") + rest) + letters
    return f"{letters}{row}"
