"""A table as rows with names and columns of figures."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from irisgate.deliberation.tables import vocabulary as v
from irisgate.documents.document import Passage
from irisgate.documents.numbers import SCALES
from irisgate.documents.quantities import fold
from irisgate.documents.units import NO_UNIT, UNITS, Unit, units_of

_SAMPLE = 200
_MARKUP = re.compile(r"\[(?:BOLD|ITALIC|EMPTY)\]|</?(?:bold|italic|b|i|em|strong|sup|sub|u)>|\*\*|\\[a-z]+\b")
_FIGURE = re.compile(
    r"(?P<open>\()?[~≈]?(?P<sign>[-+−–]{0,2}) ?(?P<before>[A-Z]{0,2}[$€£¥₹]|(?:EUR|USD|GBP|MXN|CHF)(?= ))? ?"
    r"(?P<minus>-?)(?P<digits>\d{1,3}(?:[ ']\d{3}){1,6}(?:[.,]\d+)?|\d{1,20}(?:[.,]\d{1,20}){0,6}\.?|\.\d{1,20})"
    r"(?P<power>[eE][-+]?\d\d?)? ?(?P<after>[^\s\d(±*†‡)/]{1,12}[23]?)?(?P<close>\))?"
    r"(?:[ *†‡∗⋆]*(?:[(±].*|/[a-z]+|per \w+)?)"
)
_MISSING = re.compile(r"[-–—?*. ]*|n/?a|n\.a\.|s/d|tbd|null|none", re.I)
_DECIMAL_COMMA = re.compile(r"\d,(?:\d\d?|\d{4,})(?![\d,.])|\d\.\d{3}[.,]\d|(?<![\d.,])0,\d")
_DECIMAL_POINT = re.compile(r"\d\.(?:\d\d?|\d{4,})(?![\d,.])|\d,\d{3}[.,]\d|(?<![\d.,])0?\.\d")
_GROUPED_BY_POINTS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}\.\d{3}(?!\d)")
_TOTAL = re.compile(
    r"(?:grand |sub-?)?totale?s?\b(?! [a-z]+ [a-z])|(?:sum|suma|average|avg|mean|media|promedio|overall)\W*$"
)
_CHANGE = re.compile(r"[Δδ∆]|\b(?:delta|diff|difference|change|gain|impv?|improvement|cmp|variacion)\b")
_CEILING = re.compile(r"\b(?:humans?|oracle|upper.?bound|ground.?truth)\b")
_SCALE = re.compile(
    r"\b(thousand|million|billion|mil|millones)(?:s|es)?\b|[$€£] ?(k|m|bn)\b|\b(k|m)[$€£]|[('$€£](000)s?\b"
)
_POWERS = SCALES | {"k": 3, "m": 6, "bn": 9, "000": 3}
_UNIT = re.compile(r"[$€£¥₹%]|\b(?:eur|usd|gbp|mxn|chf|euros|dollars|dolares)\b|(?<=\()[^()/]{1,12}(?=[)/])")


class Cell(NamedTuple):
    """`value` is the figure as written, and `size` the same in the base of its unit, at the scale of its column."""

    row: int
    column: int
    value: Decimal
    size: Decimal
    units: tuple[Unit, ...]


def bare(text: str) -> str:
    """Without marks of emphasis."""
    return " ".join(_MARKUP.sub(" ", text).split()) if re.search(r"[\[<*\\]", text) else text


class Grid:
    """The last column holds the section under which a row stands."""

    def __init__(self, rows: Sequence[Passage], caption: str) -> None:
        rows = [row for row in rows if row.cells]
        self.caption = bare(caption)
        places = _places(rows)
        self.headers = [*(bare(header) for header, _ in places), ""]
        texts = [_in_place(row, places) for row in rows]
        numeric = [column for column in range(len(places)) if _is_numeric(row[column] for row in texts[:_SAMPLE])]
        named = set(v.keys(" ".join(self.headers)))
        self.caption_keys = set(v.keys(self.caption))
        # A table of results compares systems on scores. Any other holds records.
        priced = any(re.search("[$€£]", row[column]) for row in texts[:_SAMPLE] for column in numeric)
        self.of_results = bool((named | self.caption_keys) & v.RESEARCH) and not named & v.TRADE and not priced
        self.passages: list[Passage] = []
        self.texts: list[list[str]] = []
        self._arrange(rows, texts, numeric)
        self.keys = [column for column in numeric if self._is_key(column, numeric)]
        self.measures = [column for column in numeric if column not in self.keys]
        self.labels = [column for column in range(len(self.headers)) if column not in self.measures]
        self.header_keys = [v.keys(header) for header in self.headers]
        self._fill_down()
        names = self.labels[:-1][:2]
        self.totals = {at for at, row in enumerate(self.texts) if any(_TOTAL.match(row[c].lower()) for c in names)}
        changes = {at for at in range(len(self.texts)) if self.of_results and _CHANGE.search(self.name(at).lower())}
        self.body = [at for at in range(len(self.texts)) if at not in self.totals and at not in changes]
        self._formats = {column: self._format(column) for column in self.measures}

    def cell(self, row: int, column: int) -> Cell | None:
        match = _FIGURE.fullmatch(self.texts[row][column])
        if not match:
            return None
        comma, power, units = self._formats[column]
        digits = re.sub(r"[ '.]" if comma else r"[ ',]", "", match["digits"].rstrip(".")).replace(",", ".")
        if digits.count(".") > 1:
            return None
        value = Decimal(digits + (match["power"] or ""))
        if match["minus"] or match["sign"][-1:] in ("-", "−", "–") or (match["open"] and match["close"]):
            value = -value
        after = fold(match["after"] or "")
        if after in _POWERS and (after != "m" or match["before"] or match["after"] == "M"):
            power, after = _POWERS[after], ""
        units = units_of(after) or units_of(fold(match["before"] or "")) or units
        return Cell(row, column, value, value.scaleb(power) * units[0].size, units)

    def cells(self, rows: Iterable[int], columns: Sequence[int]) -> list[Cell]:
        return [cell for row in rows for column in columns if (cell := self.cell(row, column))]

    def name(self, row: int) -> str:
        """What a person would call the row."""
        texts = [(column, self.texts[row][column]) for column in self.labels if self.texts[row][column]]
        names = [f"{self.headers[column]} {text}" if column in self.keys else text for column, text in texts]
        return ", ".join(names[:2])[:80] or f"row {row + 1}"

    def show(self, cell: Cell) -> str:
        header = self.headers[cell.column]
        return self.texts[cell.row][cell.column] + (f" in {header}" if header else "")

    def merit(self, name: str) -> int:
        """1 where higher is better under this name, -1 where lower is, and 0 where nothing says."""
        words = set(v.keys(name))
        if "↓" in name or "↑" in name:
            return -1 if "↓" in name else 1
        return -1 if words & v.LOWER_IS_BETTER else 1 if words & v.HIGHER_IS_BETTER else 0

    @cached_property
    def usual_merit(self) -> int:
        """What the caption says of columns that do not say it themselves."""
        caption = fold(self.caption)
        if stated := re.search(r"\b(lower|smaller|higher|larger)\b[\w ]{0,30}\bbetter", caption):
            return -1 if stated[1] in ("lower", "smaller") else 1
        words = set(v.keys(caption.partition(". ")[0]))
        lower = words & v.LOWER_IS_BETTER - {"loss", "tim", "time", "rank", "distanc", "complaint", "cost"}
        return -1 if lower and not words & v.HIGHER_IS_BETTER - {"scor"} else 0

    @cached_property
    def main_measures(self) -> list[int]:
        """The columns meant where a claim names none: no totals, changes or sizes of a run."""
        main = [
            column
            for column in self.measures
            if not _CHANGE.search(header := self.headers[column].lower())
            and not (self.of_results and ("#" in header or v.SIDELINES & set(self.header_keys[column])))
        ]
        return main or self.measures

    @cached_property
    def ceilings(self) -> set[int]:
        """Rows of results that show what could be reached, and do not compete."""
        return {row for row in self.body if self.of_results and _CEILING.search(self.name(row).lower())}

    @cached_property
    def lists_systems(self) -> bool:
        """Whether the table says that its rows are the systems compared."""
        return any(v.SYSTEMS.intersection(self.header_keys[column]) for column in self.labels)

    def is_total(self, column: int) -> bool:
        return bool((v.SUM | v.MEAN | {"overall", "all"}) & set(self.header_keys[column]))

    def _arrange(self, rows: Sequence[Passage], texts: list[list[str]], numeric: list[int]) -> None:
        """Tell data from further header rows and from the titles of sections."""
        section, sectioned = "", self.of_results
        for passage, row in zip(rows, texts, strict=True):
            filled = list(dict.fromkeys(filter(None, row)))
            if not numeric or any(_FIGURE.fullmatch(row[column]) for column in numeric):
                is_data = True
            elif len(filled) == 1 and (row[0] or self.texts or len(numeric) > 1):
                sectioned = sectioned or not self.texts
                is_data = not (sectioned or row.count(filled[0]) > 1 or filled[0].endswith(":"))
                section = section if is_data else filled[0]
            elif all(_MISSING.fullmatch(row[column]) for column in numeric):
                is_data = bool(filled)
            elif self.texts:
                is_data = not self.of_results and row != self.headers[:-1]
                section = " ".join(filled) if self.of_results else section
            else:
                is_data = False
                self._extend_headers(row)
            if is_data:
                self.passages.append(passage)
                self.texts.append([*row, section])

    def _extend_headers(self, row: list[str]) -> None:
        """A header that spans several columns stands over the first of them."""
        above = ""
        for column, text in enumerate(row):
            above = self.headers[column] or (above if column > 1 else "")
            self.headers[column] = above if text == above else f"{above} {text}".strip()

    def _is_key(self, column: int, numeric: list[int]) -> bool:
        """Whether a column of figures names its rows, as years and room numbers do."""
        if self.of_results:
            return column == 0 and len(numeric) > 1
        texts = [row[column] for row in self.texts[:_SAMPLE] if not _MISSING.fullmatch(row[column])]
        header = fold(self.headers[column]).strip(" .#")
        if not all(text.isdecimal() or _TOTAL.match(text.lower()) for text in texts):
            return False
        years = (
            all(re.fullmatch(r"19[5-9]\d|20[0-4]\d", text) for text in texts) and not set(v.keys(header)) & v.MEASURES
        )
        return (
            years or header in v.KEYS or v.key(header) in v.KEYS - {"unit", "room", "order"} or header.endswith(" id")
        )

    def _fill_down(self) -> None:
        """A name that spans several rows stands in the first of them."""
        if len(self.labels) > 2 and self.labels[:2] == [0, 1]:
            for above, row in zip(self.texts, self.texts[1:], strict=False):
                if not row[0] and row[1] and not _TOTAL.match(row[1].lower()):
                    row[0] = above[0]

    @cached_property
    def _comma(self) -> bool | None:
        sample = " | ".join(row[column] for row in self.texts[:_SAMPLE] for column in self.measures)
        commas, points = len(_DECIMAL_COMMA.findall(sample)), len(_DECIMAL_POINT.findall(sample))
        return commas > points if commas or points else None

    def _format(self, column: int) -> tuple[bool, int, tuple[Unit, ...]]:
        """Whether the column has decimal commas, its scale and its unit."""
        texts = [row[column] for row in self.texts]
        sample = " | ".join(texts)
        comma = self._comma
        if comma is None:
            # 1.200 is twelve hundred among whole numbers, and where it is money.
            money = "€" in sample or set(self.header_keys[column]) & v.TRADE
            whole = money or re.search(r"(?<![\d.,])\d{2,3}(?![\d.,])", sample)
            comma = bool(_DECIMAL_COMMA.search(sample) or (whole and _GROUPED_BY_POINTS.search(sample)))
            comma = comma and not _DECIMAL_POINT.search(sample)
        header = fold(self.headers[column])
        shared = not self.of_results and (set(self.header_keys[column]) & v.TRADE or not self._names_a_measure)
        for text in (header, fold(self.caption) if shared else ""):
            scale = _SCALE.search(text)
            units = next(filter(None, (units_of(found.strip()) for found in _UNIT.findall(text))), ())
            if scale or units:
                return comma, _POWERS[scale[scale.lastindex or 0]] if scale else 0, units or (NO_UNIT,)
        return comma, 0, units_of(header) or (NO_UNIT,)

    @cached_property
    def _names_a_measure(self) -> bool:
        return any(v.MEASURES.intersection(self.header_keys[column]) for column in self.measures)


def _places(rows: Sequence[Passage]) -> dict[tuple[str, int], int]:
    """The column of each header. Headers can repeat, and records need not all have the same ones."""
    places: dict[tuple[str, int], int] = {}
    for headers in dict.fromkeys(tuple(header for header, _ in row.cells) for row in rows):
        for name in _numbered(headers):
            places.setdefault(name, len(places))
    return places


def _numbered(headers: Iterable[str]) -> Iterable[tuple[str, int]]:
    seen: dict[str, int] = {}
    for header in headers:
        seen[header] = seen.get(header, 0) + 1
        yield header, seen[header]


def _in_place(row: Passage, places: dict[tuple[str, int], int]) -> list[str]:
    texts = [""] * len(places)
    for name, (_, text) in zip(_numbered(header for header, _ in row.cells), row.cells, strict=True):
        texts[places[name]] = bare(text)
    return texts


def _is_numeric(texts: Iterable[str]) -> bool:
    found = [_FIGURE.fullmatch(text) for text in texts if not _MISSING.fullmatch(text)]
    figures = [match for match in found if match and _is_a_unit(match["after"])]
    return 2 * len(figures) >= len(found) and bool(figures)


def _is_a_unit(word: str | None) -> bool:
    """2B and 3-gram are names."""
    return not word or fold(word) in UNITS or word in ("k", "K", "M", "bn", "x", "×", "s") or not re.search(r"\w", word)
