"""A spreadsheet's number as its format shows it, but with a decimal point, no grouping, and dates in one spelling."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache, partial

from irisgate.documents.numbers import MONTHS

# The formats that a file names by number only (ECMA-376, part 1, 18.8.30), as far as they change a value's sense.
BUILT_IN = {
    **dict.fromkeys([1, 3, 5, 6, 37, 38, 41, 42], "0"),
    **dict.fromkeys([2, 4, 7, 8, 39, 40, 43, 44], "0.00"),
    **dict.fromkeys([14, 15, 16, *range(27, 32), 36, 50, 51, 54, 57, 58], "d-m-y"),
    **dict.fromkeys([18, 19, 20, 21, 32, 33, 45, 47], "h:mm"),
} | {9: "0%", 10: "0.00%", 17: "mmm-yy", 22: "d-m-y h:mm", 46: "[h]:mm"}
_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|AM/PM|[0#?][0#?,.]*|\.[0#?]+|.', re.I | re.S)
_EXCEL = Context(prec=15, rounding=ROUND_HALF_UP)
_WIDE = Context(prec=700, rounding=ROUND_HALF_UP)
_LAST_DAY = 2_957_000
_DAY = 86_400


def shown(value: str, code: str, from_1904: bool = False) -> str:
    return _formatter(code[:255], from_1904)(_EXCEL.create_decimal(repr(float(value))))


@lru_cache(maxsize=1024)
def _formatter(code: str, from_1904: bool) -> Callable[[Decimal], str]:
    """Only the first section of a format counts: the others restyle a negative number or a zero."""
    tokens = _TOKEN.findall(code)
    tokens = tokens[: tokens.index(";")] if ";" in tokens else tokens
    letters = "".join(token.lower() for token in tokens if len(token) == 1)
    if any(re.fullmatch(r"\[(?:h+|m+|s+)\]", token, re.I) for token in tokens):
        return _clock
    if re.search("[dmyhs]", letters) and not any(token[0] in "#?" for token in tokens):
        return partial(_moment, letters, from_1904)
    places = [i for i, token in enumerate(tokens) if re.match(r"\.?[0#?]|General", token, re.I)]
    if len(places) != 1 or re.search(r"\[[<>=]", code):  # Scientific, a fraction, a telephone number, or conditional.
        return _general
    before, after = ("".join(map(_literal, part)) for part in (tokens[: places[0]], tokens[places[0] + 1 :]))
    return partial(_number, before.lstrip(), tokens[places[0]], after.rstrip(), 2 * letters.count("%"))


def _literal(token: str) -> str:
    if token.startswith("["):
        return token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    return "" if token[0] in "_*" else token.strip('"').removeprefix("\\")


def _general(value: Decimal) -> str:
    return f"{value.normalize() + 0:f}"


def _number(before: str, digits: str, after: str, scale: int, value: Decimal) -> str:
    value = value.scaleb(scale - 3 * (len(digits) - len(digits.rstrip(","))))
    if digits.lower() == "general":
        text = _general(abs(value))
    else:
        whole, _, fraction = digits.partition(".")
        value = value.quantize(Decimal(1).scaleb(-len(fraction.rstrip(","))), context=_WIDE)
        left, _, right = f"{abs(value):f}".partition(".")
        text = f"{left.zfill(whole.count('0'))}.{right.rstrip('0').ljust(fraction.count('0'), '0')}".rstrip(".")
    return f"{'-' if value < 0 else ''}{before}{text}{after}"


def _moment(letters: str, from_1904: bool, value: Decimal) -> str:
    """A format that shows no day gives none."""
    has_time = "h" in letters or "s" in letters
    if not 0 <= value < _LAST_DAY:
        return _general(value)
    if has_time and "d" not in letters and "y" not in letters:
        return _clock(value % 1)
    # The 1900 system counts a 29 February 1900 that never was.
    start = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30 if value >= 60 else 31)  # noqa: DTZ001
    moment = start + timedelta(seconds=round(value * _DAY))
    if "d" in letters:
        return moment.date().isoformat() + (f" {_clock(value % 1)}" if has_time else "")
    return " ".join([MONTHS[moment.month - 1].title()] * ("m" in letters) + [str(moment.year)] * ("y" in letters))


def _clock(days: Decimal) -> str:
    minutes, seconds = divmod(round(abs(days) * _DAY), 60)
    return f"{'-' * (days < 0)}{minutes // 60:02}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")
