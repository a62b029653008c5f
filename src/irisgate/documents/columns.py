"""Numbers and dates that were typed in a local spelling. A column often settles what one cell leaves open."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from irisgate.documents.tables import Part

_NUMBER = re.compile(r"([^\w.,]{0,4})(\d[\d., ]*\d)([^\w.,]{0,4}(?:[A-Z]{3})?)")
_WITH_COMMA = re.compile(r"(?:[1-9]\d{0,2}(?:[. ]\d{3})+|\d+)(?:,\d+)?")
_WITH_POINT = re.compile(r"(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?")
_DATE = re.compile(r"(\d\d?)([-/.])(\d\d?)\2([12]\d{3})( [\d:]+)?")
_MONTHS, _DAYS = range(1, 13), range(1, 32)


def respelled(parts: Sequence[Part]) -> Iterator[Part]:
    """With decimal points and ISO dates in each column that can be read in only one way. The others stay as typed."""
    possible: dict[tuple[int, int], set[Callable[[str], str]]] = defaultdict(
        lambda: {_with_point, _day_first, _month_first, str}
    )
    table = 0
    for part in parts:
        if part.kind == "header":
            table = part.first
        for column, cell in enumerate(part.cells if part.kind == "row" else ()):
            if not cell.isalnum() and (ways := _ways(cell)) is not None:
                possible[table, column] &= ways
    settled = {place: ways.pop() for place, ways in possible.items() if len(ways) == 1}
    for part in parts:
        if part.kind == "header":
            table = part.first
        cells = [settled.get((table, column), str)(cell) for column, cell in enumerate(part.cells)]
        yield replace(part, cells=cells) if part.kind == "row" else part


def _ways(cell: str) -> set[Callable[[str], str]] | None:
    """The respellings that would suit a date or a number, where `str` leaves it as it is."""
    if date := _DATE.fullmatch(cell):
        orders = {_day_first: (date[1], date[3]), _month_first: (date[3], date[1])}
        return {way for way, (day, month) in orders.items() if int(day) in _DAYS and int(month) in _MONTHS}
    if number := _NUMBER.fullmatch(cell):
        spellings: dict[Callable[[str], str], re.Pattern[str]] = {_with_point: _WITH_COMMA, str: _WITH_POINT}
        return {way for way, pattern in spellings.items() if pattern.fullmatch(number[2])}
    return None


def _with_point(cell: str) -> str:
    number = _NUMBER.fullmatch(cell)
    return number[1] + re.sub("[. ]", "", number[2]).replace(",", ".") + number[3] if number else cell


def _day_first(cell: str) -> str:
    date = _DATE.fullmatch(cell)
    return f"{date[4]}-{date[3]:0>2}-{date[1]:0>2}{date[5] or ''}" if date else cell


def _month_first(cell: str) -> str:
    date = _DATE.fullmatch(cell)
    return f"{date[4]}-{date[1]:0>2}-{date[3]:0>2}{date[5] or ''}" if date else cell
