"""Dates and times of day, with only the parts that a text gives. The text comes in lower case and without accents."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from irisgate.documents.numbers import MONTHS

_SPANISH = "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre".split()  # noqa: SIM905
_NAMES = {name: number for months in (MONTHS, _SPANISH) for number, name in enumerate(months, 1)} | {"setiembre": 9}
MONTH_NUMBERS = _NAMES | {name[:3]: number for name, number in _NAMES.items()} | {"sept": 9}
_MONTH = rf"(?:{'|'.join(sorted(MONTH_NUMBERS, key=len, reverse=True))})(?![a-z])"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?!\d)(?:st|nd|rd|th|\.?º)?"
_YEAR = r"[12]\d{3}(?![.,]?\d)"
_TO = r"(?:\s?[-–—]\s?|\s(?:to|and|through|until|al|y|y\sel)\s)"
_DATE = re.compile(
    rf"""(?<![\w.,/])(?:
        (?P<iso>{_YEAR}(?P<s>[-/.])\d\d?(?P=s)\d\d?|[12]\d{{3}}[.]\d\d[.]\d\d)(?!\d)
      | (?P<digits>\d\d?(?:/\d\d?/(?:\d\d)?\d\d|-\d\d?-\d{{4}}|\.\d\d?\.\d{{4}}))(?![\w/]|[.-]\d)
      | (?P<m0>0[1-9]|1[0-2])/(?P<y0>{_YEAR})
      | (?:(?P<from1>{_DAY}){_TO})?(?P<d1>{_DAY})(?:\s(?:day\sof|of|de)\s|[\s-])?(?P<m1>{_MONTH})
        (?:\.?(?:\s?,\s?|\s(?:of|del?)\s|[\s-])(?P<y1>{_YEAR}))?
      | (?P<m2>{_MONTH})\.?\s(?:the\s)?(?P<d2>{_DAY})(?![\w%]|[.:]\d|,\d{{3}}(?!\d))
        (?:{_TO}(?P<to2>{_DAY})(?=,?\s{_YEAR}|[.,;)]\D|[.,;)]?$))?
        (?:(?:\s?,\s?|\s(?:of\s)?)(?P<y2>{_YEAR}))?
      | (?P<m3>{_MONTH})(?:\.?(?:\s?,\s?|\s(?:of|del?)\s|[\s-])(?P<y3>{_YEAR}))?
    )""",
    re.X,
)
_HALF = r"(?:[ap]\.\s?m\.?|[ap]m)(?![a-z])|de\sla\s(?:manana|tarde|noche)|in\sthe\s(?:morning|afternoon|evening)"
_TIME = re.compile(
    rf"""(?<![\w.,:$€£])(?:
        (?P<h1>1[0-2]|0?[1-9])(?:[:.](?P<n1>[0-5]\d))?(?::[0-5]\d)?
        (?:\s?(?P<half>{_HALF})|(?=(?:\s?[-–]\s?|\s(?:to|and)\s)\d\d?(?::\d\d)?\s?[ap]\.?m\b)|\so['’]clock)
      | (?P<h2>2[0-4]|[01]?\d):(?P<n2>[0-5]\d|0)(?::[0-5]\d)?(?!\d)
      | (?P<word>noon|midday|mediodia|midnight|medianoche)\b
    )""",
    re.X,
)
_BEFORE_A_MONTH = re.compile(r"\b(?:in|of|since|until|by|from|to|last|next|early|late|mid|this|and|during)[ -]$")


class Day(NamedTuple):
    """A date, or as much of one as was given."""

    year: int | None = None
    month: int | None = None
    day: int | None = None


def dates(folded: str, written: str) -> Iterator[tuple[int, int, tuple[Day, ...], Day | None]]:
    """Each date's offsets, its possible readings, and the last day where it is a span such as 14-16 July."""
    for match in _DATE.finditer(folded):
        start, end = match.span()
        if figures := match["iso"] or match["digits"]:
            if readings := _from_figures(*map(int, re.split(r"[-/.]", figures)), year_first=bool(match["iso"])):
                yield start, end, readings, None
            continue
        name = match["m1"] or match["m2"] or match["m3"]
        year = _number(match["y0"] or match["y1"] or match["y2"] or match["y3"])
        if name and year is None and not _is_a_month(match, name, written):
            continue
        month = MONTH_NUMBERS[name] if name else int(match["m0"])
        first, *last = [_number(match[group]) for group in ("from1", "d1", "d2", "to2") if match[group]] or [None]
        yield start, end, (Day(year, month, first),), Day(year, month, last[0]) if last else None


def times(folded: str) -> Iterator[tuple[int, int, tuple[int, ...]]]:
    """Each time's offsets and the minutes after midnight that it can mean."""
    for match in _TIME.finditer(folded):
        if word := match["word"]:
            yield *match.span(), (0 if word in ("midnight", "medianoche") else 720,)
            continue
        hour = match["h1"] or match["h2"]
        minutes = int(hour) * 60 + int(match["n1"] or match["n2"] or 0)
        if half := match["half"]:
            yield *match.span(), (minutes % 720 + (0 if half[0] == "a" or half.endswith(("ana", "rning")) else 720),)
        elif hour[0] == "0" or int(hour) > 12 or match["n2"] == "0":
            yield *match.span(), (minutes % 1440,)
        else:
            yield *match.span(), (minutes, (minutes + 720) % 1440)


def _is_a_month(match: re.Match[str], name: str, written: str) -> bool:
    """Without a year, "may", "march", "mar" and "ago" are more often other words."""
    at = match.start("m1" if match["m1"] else "m2" if match["m2"] else "m3")
    capital = written[at].isupper()
    if not match["m3"]:
        return capital or name not in ("may", "march", "mar", "ago", "set") or " of " in match[0]
    if name in ("may", "march", "august", "april", "june"):
        return capital and bool(_BEFORE_A_MONTH.search(match.string, max(0, at - 8), at))
    return name in _NAMES and (name in MONTHS or not capital)


def _from_figures(first: int, second: int, third: int, *, year_first: bool) -> tuple[Day, ...]:
    if year_first:
        readings = [Day(first, second, third)]
    else:
        years = [third] if third > 99 else [2000 + third, 1900 + third]
        readings = [Day(year, *parts) for year in years for parts in ((second, first), (first, second))]
    return tuple(dict.fromkeys(day for day in readings if 1 <= (day.month or 0) <= 12 and 1 <= (day.day or 0) <= 31))


def _number(figure: str | None) -> int | None:
    return int(figure.rstrip("stndrh.º")) if figure else None
