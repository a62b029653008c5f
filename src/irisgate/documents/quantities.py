"""The amounts, dates and times that an English or Spanish text states, each with every value that it could have."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from typing import Literal

from irisgate.documents.dates import Day, dates, times
from irisgate.documents.numbers import CARDINALS, FRACTIONS, NUMBER_WORDS, SCALES, readings, spelled_value
from irisgate.documents.terms import looks_english
from irisgate.documents.units import NO_UNIT, UNITS, Kind, Unit, units_of

Bound = Literal["exact", "about", "above", "at_least", "below", "at_most", "range"]
# "loose" words may state no amount at all ("one of", "a year", "second"), and a "label" names a thing (COVID-19).
Form = Literal["figure", "words", "loose", "label"]


@dataclass(frozen=True, slots=True)
class Quantity:
    """`text` is the slice from `start` to `end`: the figure with its unit, without the words of its `bound`.

    `values` are in the first of `units`, with scale words applied; for a time they are minutes after midnight.
    A date has `days`, and a lone year has `values` too. A range holds its lower end, and `upper` is the other.
    """

    start: int
    end: int
    text: str
    kind: Kind
    values: tuple[Decimal, ...] = ()
    units: tuple[Unit, ...] = (NO_UNIT,)
    days: tuple[Day, ...] = ()
    bound: Bound = "exact"
    upper: "Quantity | None" = None
    form: Form = "figure"
    scale: int = 0

    @property
    def unit(self) -> str:
        """The name of the unit, or the code of the currency."""
        return self.units[0].name

    @property
    def is_definite(self) -> bool:
        """Whether it surely states an amount, in digits or in words."""
        return self.form in ("figure", "words")


def _any_of(spellings: Iterable[str]) -> str:
    return "|".join(re.escape(word).replace(r"\ ", r"[\s-]") for word in sorted(spellings, key=len, reverse=True))


_FOLD = {code: unicodedata.normalize("NFD", chr(code).lower())[0] for code in (*range(65, 91), *range(0xC0, 0x250))}
_FOLD |= {0xA0: " ", 0x202F: " ", 0x2009: " ", 0x2212: "-", 0x2011: "-"}
_WORD = rf"(?:{_any_of(CARDINALS)})\b"
_SCALE = rf"(?:{_any_of(SCALES)})\b"
_SIGNS = _any_of(
    word for word, unit in UNITS.items() if unit.kind == "money" and (not word.isalpha() or word == unit.name.lower())
)
_NUMBER = re.compile(
    rf"""(?:(?<![a-z])(?P<sign>{_SIGNS}|rs\.?)[ ]?)?(?:
        (?P<fraction>(?<![\d/.,])(?:\d{{1,3}}[ -])?[1-7]/[2348](?![\d/])|(?:(?<!\d)\d{{1,3}}[ ]?)?[½¼¾])
      | (?P<figure>(?<![\d.,])\d{{1,3}}(?:[ ']\d{{3}}){{1,6}}(?:[.,]\d+)?(?![.,]?\d)|\d+(?:[.,]\d+)*|(?<![\w.)])\.\d+)
      | \b(?:(?P<part>(?:(?:an?|one|two|three|four|una?|dos|tres)[ -])?(?:{_any_of(FRACTIONS)})\b)(?:[ ]an?\b)?
      | (?P<words>{_WORD}(?:[ -](?:(?:and|y)[ ])?(?:{_WORD}|{_SCALE})){{0,12}}|(?:mil|hundred|thousand|dozen)\b)
      | (?P<article>an?\b)
      | (?P<loose>{_any_of([*(set(NUMBER_WORDS) - set(CARDINALS)), "both", "twice", "double", "couple", "pair"])})\b)
    )""",
    re.X,
)
_SCALED = re.compile(rf"(?:[ -]?{_SCALE}){{1,2}}|(?P<short> ?(?:bn|mn|mm|[kmb])(?![\w²³/]))")
_SHORT = {"k": 3, "m": 6, "mn": 6, "mm": 6, "b": 9, "bn": 9}
_REPEATED = re.compile(r" ?\( ?[$€£]?(\d[\d.,]*) ?%? ?\)")
_UNIT = re.compile(rf"\)?\+?(?: de | ?-? ?)(?:(?:more|full|consecutive|additional) )?({_any_of(UNITS)})(?![^\W_])")
_AND_A_HALF = re.compile(r"[ -](?:and[ -]a[ -]half|y medi[oa])\b")
_ORDINAL = re.compile(r"(?:st|nd|rd|th|x|s|\.?[ºª])(?!\w)")
_BOUNDS: dict[Bound, str] = {
    "at_most": "at most|up to|(?:no|not) (?:more|later|longer|greater) than|not exceed(?:ing)?|maximum of|within|"
    "como maximo|maximo de|hasta|no mas de|≤|<=",
    "at_least": "at least|(?:no|not) (?:less|fewer|earlier) than|minimum of|al menos|por lo menos|como minimo|"
    "minimo de|no menos de|≥|>=",
    "above": "(?:more|greater|higher|longer|larger|older|later) than|over|above|exceed(?:s|ed|ing)?|in excess of|"
    "upwards of|after|mas de|(?:superior(?:es)?|mayor(?:es)?) (?:al?|de|que)|por encima del?|despues del?|>",
    "below": "(?:less|fewer|lower|shorter|smaller|younger|earlier) than|under|below|before|menos de|"
    "(?:inferior(?:es)?|menor(?:es)?) (?:al?|de|que)|por debajo del?|antes del?|<",
    "about": r"about|around|approximately|approx\.?|roughly|nearly|almost|some|close to|estimated|circa|casi|unos|unas|"
    "cerca del?|alrededor del?|aproximadamente|en torno al?|~|≈",
}
_BOUND = re.compile(
    "(?<![a-z])(?:" + "|".join(f"(?P<{name}>{words})" for name, words in _BOUNDS.items()) + ")(?: (?:the|el|un))? ?$"
)
_BOUND_AFTER = re.compile(
    r"(?P<at_least>\+(?!\d)|-plus| (?:or|and|o) (?:more|over|above|older|higher|longer|mas)\b)"
    r"|(?P<at_most>(?: [a-z]+)? (?:or|o) (?:less|fewer|under|below|younger|lower|menos)\b)"
)
_BETWEEN = re.compile(r"\b(?:between|entre)(?: (?:the ages of|el|los|las|un))? $")
_DASH = re.compile(r" ?[-–—] ?")
_MOMENTS = ("date", "time")


def fold(text: str) -> str:
    """In lower case and without accents, each character in its place."""
    return text.translate(_FOLD)


def quantities(text: str) -> list[Quantity]:
    """In the order of the text; no two overlap."""
    return list(_quantities(text))


@lru_cache(maxsize=256)
def _quantities(text: str) -> tuple[Quantity, ...]:
    folded = fold(text)
    found = []
    for start, end, days, last in dates(folded, text):
        date = Quantity(start, end, text[start:end], "date", days=days)
        found.append(replace(date, bound="range", upper=replace(date, days=(last,))) if last else date)
    for start, end, minutes in times(_without(folded, found)):
        found.append(Quantity(start, end, text[start:end], "time", tuple(map(Decimal, minutes))))
    found += _amounts(text, _without(folded, found))
    joined: list[Quantity] = []
    for quantity in sorted(found, key=lambda quantity: quantity.start):
        if joined and (both := _range(joined[-1], quantity, text, folded)):
            joined[-1] = both
        else:
            joined.append(_bounded(quantity, folded))
    return tuple(joined)


def _without(folded: str, found: list[Quantity]) -> str:
    characters = list(folded)
    for quantity in found:
        characters[quantity.start : quantity.end] = "\0" * (quantity.end - quantity.start)
    return "".join(characters)


def _amounts(text: str, folded: str) -> Iterator[Quantity]:
    at = 0
    english = "once" not in folded or looks_english(text)
    while match := _NUMBER.search(folded, at):
        at = match.end()
        if not (english and match["words"] == "once") and (amount := _amount(match, text, folded)):
            at = amount.end
            yield amount


def _amount(match: re.Match[str], text: str, folded: str) -> Quantity | None:
    start, end = match.span()
    values, form = _value(match)
    if not values:
        return None
    if form == "words" and (repeated := _REPEATED.match(folded, end)) and values[0] in readings(repeated[1]):
        end, form = repeated.end(), "figure"
    values, end = _with_a_half(values, folded, end)
    scale, end = _scale(match, text, folded, end)
    spelling = (match["sign"] or "").rstrip(".")
    unit = None if match["loose"] else _UNIT.match(folded, end)
    if unit and (not spelling or UNITS[_spelling(unit)].kind == "money"):
        spelling, end = _spelling(unit), unit.end()
        values, end = _with_a_half(values, folded, end)
        if match["words"] and (repeated := _REPEATED.match(folded, end)) and values[0] in readings(repeated[1]):
            end = repeated.end()
    if match["article"] and not (scale or (spelling and len(spelling) > 2)):
        return None
    if (match["article"] and scale) or (match["words"] and (scale or (spelling and match["words"] == "one"))):
        form = "words" if form == "loose" else form
    units = units_of(spelling) or (NO_UNIT,)
    if match["part"] and not spelling and not scale:
        values, units = tuple(value * 100 for value in values), (UNITS["%"],)
    before = folded[max(0, start - 2) : start].rjust(2)
    if match["figure"] and before[1] == "-" and before[0] in " (\n|:=":
        # A dash before a figure may be a minus sign or a bullet.
        start, values = start - 1, (*(-value for value in values), *(values if before[0] == "\n" else ()))
    days: tuple[Day, ...] = ()
    if match["figure"] and not spelling and not scale:
        suffix = _ORDINAL.match(folded, end)
        end = suffix.end() if suffix else end
        if _is_a_label(before, text[max(0, start - 2) : start], folded[end : end + 2], match["figure"]):
            form = "label"
        if re.fullmatch(r"1[5-9]\d\d|20\d\d", match["figure"]) and values[0] > 0:
            days = (Day(int(values[0])),)
    if scale and match["figure"] and folded[end - 1] == "m" and not spelling:
        # 5m is five million, or five metres.
        return Quantity(start, end, text[start:end], "number", (*(v.scaleb(scale) for v in values), *values))
    values = tuple(value.scaleb(scale) for value in values)
    kind = "date" if days else units[0].kind
    return Quantity(start, end, text[start:end], kind, values, units, days, form=form, scale=scale)


def _value(match: re.Match[str]) -> tuple[tuple[Decimal, ...], Form]:
    if figure := match["figure"]:
        return readings(figure), "figure"
    if fraction := match["fraction"]:
        *whole, above, below = re.findall(r"\d+", unicodedata.normalize("NFKC", re.sub("(?=[½¼¾])", " ", fraction)))
        return (sum(map(Decimal, whole), Decimal(above) / Decimal(below)),), "figure"
    if part := match["part"]:
        *count, name = re.split("[ -]", part)
        return (Decimal(CARDINALS.get(count[0], 1) if count else 1) / FRACTIONS[name],), "loose"
    if words := match["words"]:
        value = spelled_value(re.split("[ -]", words))
        if value is None:
            # "two and three" are two numbers, and neither is a figure to hold a claim to.
            return tuple(Decimal(CARDINALS[word]) for word in re.split("[ -]", words) if word in CARDINALS), "loose"
        return (Decimal(value),), "loose" if value <= 1 else "words"
    return (Decimal(NUMBER_WORDS.get(match["loose"], 2) if match["loose"] else 1),), "loose"


def _with_a_half(values: tuple[Decimal, ...], folded: str, end: int) -> tuple[tuple[Decimal, ...], int]:
    half = _AND_A_HALF.match(folded, end)
    return (tuple(value + Decimal("0.5") for value in values), half.end()) if half else (values, end)


def _scale(match: re.Match[str], text: str, folded: str, end: int) -> tuple[int, int]:
    if match["loose"] or not (scaled := _SCALED.match(folded, end)):
        return 0, end
    if not scaled["short"]:
        return sum(SCALES[word] for word in re.findall("[a-z]+", scaled[0])), scaled.end()
    letters = scaled[0].strip()
    money = match["sign"] or ((unit := _UNIT.match(folded, scaled.end())) and UNITS[_spelling(unit)].kind == "money")
    sure = money or letters in ("bn", "mn") or scaled[0] in ("k", "m") or text[end : scaled.end()] in ("B", " M")
    return (_SHORT[letters], scaled.end()) if match["figure"] and sure else (0, end)


def _spelling(unit: re.Match[str]) -> str:
    return re.sub(r"[\s-]", " ", unit[1])


def _is_a_label(before: str, written: str, after: str, figure: str) -> bool:
    """COVID-19, B12, 3D, 24/7 and 1.2.3 name things."""
    return (
        before[1].isalpha()
        or (before[1] == "-" and written[:1].isupper())
        or (before[1] == "/" and before[0].isdecimal())
        or after[:1].isalpha()
        or bool(re.match(r"/\d", after))
        or bool(re.fullmatch(r"\d+\.\d\d?(?:\.\d+)+", figure))
    )


def _bounded(quantity: Quantity, folded: str) -> Quantity:
    if quantity.bound != "exact":
        return quantity
    if quantity.days and quantity.text.endswith("0s"):
        last = quantity.values[0] + (99 if quantity.text.endswith("00s") else 9)
        return replace(quantity, bound="range", upper=replace(quantity, values=(last,), days=(Day(int(last)),)))
    match = _BOUND.search(folded, max(0, quantity.start - 24), quantity.start) or _BOUND_AFTER.match(
        folded, quantity.end
    )
    if "+" in quantity.text:
        return replace(quantity, bound="at_least")
    if not match or (match[0].startswith(("after", "before", "despues", "antes")) and quantity.kind not in _MOMENTS):
        return quantity
    return replace(quantity, bound=next(name for name in _BOUNDS if name == match.lastgroup))


def _range(low: Quantity, high: Quantity, text: str, folded: str) -> Quantity | None:
    """Two quantities as one, where they are the ends of a range. The lower takes the unit and scale of the upper."""
    if high.start - low.end > 8 or low.upper or high.upper or "label" in (low.form, high.form):
        return None
    gap, window = folded[low.end : high.start], (max(0, low.start - 24), low.start)
    between = re.fullmatch(r" (?:and|y)(?: (?:el|los|las|un))? ", gap) and _BETWEEN.search(folded, *window)
    if not (between or _DASH.fullmatch(gap) or gap in (" to ", "-to-", " a ", " al ", " through ", " or ", " o ")):
        return None
    if low.days and low.values and re.fullmatch(r"\d\d", high.text) and _DASH.fullmatch(gap):
        year = int(low.values[0]) // 100 * 100 + int(high.text)
        year += 100 if year < low.values[0] and low.values[0] % 100 > 80 else 0
        if year <= low.values[0]:
            return replace(low, end=high.end, text=text[low.start : high.end], days=(Day(low.days[0].year),))
        high = replace(high, kind="date", values=(Decimal(year),), days=(Day(year),))
    if low.values and high.values and high.kind not in _MOMENTS and low.kind != "time":
        if high.scale and not low.scale and low.values[0].scaleb(high.scale) < high.values[0]:
            low = replace(low, values=tuple(value.scaleb(high.scale) for value in low.values), scale=high.scale)
        if not low.unit and high.unit and (not low.days or low.values[0] < high.values[0] < 2 * low.values[0]):
            low = replace(low, kind=high.kind, units=high.units, days=())
        elif low.kind == "money" and not high.unit:
            high = replace(high, kind=low.kind, units=low.units)
    if low.kind != high.kind:
        return None
    form = "figure" if high.form == "figure" else low.form
    return replace(low, end=high.end, text=text[low.start : high.end], bound="range", upper=high, form=form)
