"""Numbers, money, durations and dates. An answer only points at a figure: the value is read from the quote."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from irisgate.deliberation.domains.finding import Finding, Unclear
from irisgate.deliberation.domains.pack import FieldType, Pack
from irisgate.deliberation.matching import ends
from irisgate.documents.dates import Day
from irisgate.documents.quantities import Quantity, quantities
from irisgate.documents.terms import looks_english
from irisgate.documents.units import Unit

_GROUP = re.compile(r"\d([.,])\d{2}(\d)")
_CHANGED = re.compile(
    r"\b(?:increas|rais|ris[ei]|rose|reduc|decreas|lower|chang|amend|extend|aument|increment|sub[ei]|cambi|pasa)"
    r"[^.;]*\b(?:from|de) $",
    re.I,
)
_JOINS = (" ", ", ", " and ", " y ", "")
_QUALIFIERS = {"about": "about", "above": "over", "at_least": "at least", "below": "under", "at_most": "at most"}
_DATE_QUALIFIERS = {"about": "about", "at_least": "not before", "at_most": "by"}
# Currencies that the verifier has no names for. Each is kept as it is written.
_CODES = "AED|ARS|BRL|CLP|COP|CZK|DKK|EGP|HKD|HUF|IDR|ILS|KRW|NGN|NOK|NZD|PEN|PHP|PLN|RON|SAR|SEK|SGD|THB|TRY|UYU|ZAR"
_CODE_BEFORE = re.compile(rf"\b({_CODES}|[A-Z]{{1,2}}\$) ?$")
_CODE_AFTER = re.compile(rf" ?({_CODES})\b")
# Several currencies share these names, so their codes would be a guess.
_SHARED = re.compile(r"(?<![a-z])[$¥]|(?<!us )(?<!ian )\bd[oó]ll?ar|peso", re.I)
_SHARED_NAMES = {"USD": "$", "JPY": "¥", "MXN": "peso"}


def named(kind: FieldType, text: str) -> list[Quantity]:
    """The figures of a text that could be the value of such a field. A bare number will do where none has a unit."""
    found = [quantity for quantity in _figures(kind, text) if _fits(kind, quantity)]
    found = [quantity for quantity in found if quantity.form != "loose"] or found
    return [q for q in found if _has_its_unit(kind, q)] or found


def located(kind: FieldType, wanted: Quantity, text: str) -> list[Quantity]:
    """The places where a text states the figure. A bare number on both sides is neither money nor a duration."""
    stated = [quantity for quantity in _figures(kind, text) if _fits(kind, quantity)]
    if kind == "date":
        dates = [end for quantity in stated for end in ([quantity] if wanted.upper else _ends(quantity))]
        return [q for q in dates if set(q.days) & set(wanted.days)] or [q for q in dates if _same_month(wanted, q)]
    equal = [quantity for quantity in stated if any(_equal(wanted, end) for end in (quantity, quantity.upper) if end)]
    bare = equal if kind == "money" and wanted.unit else []  # A table may give the currency in its header.
    return [quantity for quantity in equal if _has_its_unit(kind, quantity)] or bare


def departs(kind: FieldType, wanted: Quantity, statement: str) -> bool:
    """Whether a statement gives figures of this type, and the answer is none of them."""
    compared = kind if wanted.unit or kind == "date" else "number"
    return bool(named(kind, statement)) and not located(compared, wanted, statement)


def read(kind: FieldType, quantity: Quantity, quote: str, pack: Pack) -> Finding:
    if quantity.upper:
        raise Unclear(f"The quote gives a range, '{quantity.text}', and not one value.")
    if kind == "date" and quantity.bound in ("above", "below"):
        raise Unclear(f"The quote gives a time before or after '{quantity.text}', and not that date.")
    if kind == "date":
        day = _day(quantity, pack)
        written = "-".join(f"{part:02}" for part in day if part)
        return Finding(written, quantity.text, day, qualifier=_DATE_QUALIFIERS.get(quantity.bound))
    amount = _amount(quantity, quote, pack)
    unit = next((unit for unit in quantity.units if unit.kind == kind), quantity.units[0])
    name = _SHARED_NAMES.get(unit.name, unit.name) if _SHARED.search(quantity.text) else unit.name
    value = int(amount) if amount == amount.to_integral_value() else float(amount)
    return Finding(value, quantity.text, (amount * unit.size, unit.base), name or None, _QUALIFIERS.get(quantity.bound))


def _figures(kind: FieldType, text: str) -> Sequence[Quantity]:
    """Two hours and 15 minutes are one duration, and what is raised from 950 to 990 is 990."""
    joined: list[Quantity] = []
    for small in quantities(text):
        if small.upper and _CHANGED.search(text, max(0, small.start - 80), small.start):
            small = small.upper
        if kind == "money" and not small.unit:
            small = _with_its_code(small, text)
        large = joined[-1] if joined and kind == "duration" else None
        if large and text[large.end : small.start] in _JOINS and (times := _times(large, small)):
            values = (large.values[0] * times + small.values[0],)
            joined[-1] = replace(
                large, end=small.end, text=text[large.start : small.end], values=values, units=small.units
            )
        else:
            joined.append(small)
    return joined


def _with_its_code(amount: Quantity, text: str) -> Quantity:
    code = _CODE_AFTER.match(text, amount.end) or _CODE_BEFORE.search(text, max(0, amount.start - 4), amount.start)
    return replace(amount, kind="money", units=(Unit(code[1], "money", code[1], Decimal(1)),)) if code else amount


def _times(large: Quantity, small: Quantity) -> Decimal | None:
    """How many of the smaller unit make the larger, where that is exact. It is not for days in a month."""
    if not all(q.kind == "duration" and len(q.values) == 1 and not q.upper for q in (large, small)):
        return None
    times = large.units[0].size / small.units[0].size
    return times if large.units[0].base == small.units[0].base and times in (7, 12, 24, 60, 1440, 3600) else None


def _fits(kind: FieldType, quantity: Quantity) -> bool:
    if quantity.form == "label" or quantity.kind == "time":
        return False
    if kind == "date":
        return bool(quantity.days)
    return bool(quantity.values) and (not quantity.unit or _has_its_unit(kind, quantity))


def _has_its_unit(kind: FieldType, quantity: Quantity) -> bool:
    return kind in {"number", "date"} or any(unit.kind == kind for unit in quantity.units)


def _equal(one: Quantity, other: Quantity) -> bool:
    if not (one.unit and other.unit):
        return bool(set(one.values) & set(other.values))
    first, second = ({(v * u.size, u.base) for v in q.values for u in q.units} for q in (one, other))
    return bool(first & second)


def _ends(quantity: Quantity) -> list[Quantity]:
    """A period has a first and a last day, and a field may want either. A decade has neither."""
    return [quantity] if quantity.text.endswith("0s") else list(ends(quantity))


def _same_month(wanted: Quantity, stated: Quantity) -> bool:
    """The answer may leave out parts of the date, or add a day. The quote's own parts are all that is kept."""
    return any(
        all(part in (None, its) for part, its in zip(answer._replace(day=day.day and answer.day), day, strict=True))
        for answer in wanted.days
        for day in stated.days
    )


def _day(quantity: Quantity, pack: Pack) -> Day:
    days = quantity.days
    if pack.date_order and len({day[1:] for day in days}) > 1:
        first = int(re.split(r"\D", quantity.text)[0])
        days = tuple(day for day in days if first == (day.day if pack.date_order == "day-month" else day.month))
    if len({day[1:] for day in days}) > 1:
        raise Unclear(f"'{quantity.text}' can be read day first or month first. Set date_order in the pack.")
    if len(days) > 1:
        raise Unclear(f"'{quantity.text}' does not give its century.")
    year, month, day = days[0]
    if year is None:
        raise Unclear(f"'{quantity.text}' does not give its year.")
    try:
        datetime.date(year, month or 1, day or 1)
    except ValueError as error:
        raise Unclear(f"'{quantity.text}' is not a day of the calendar.") from error
    return days[0]


def _amount(quantity: Quantity, quote: str, pack: Pack) -> Decimal:
    values = sorted(set(quantity.values), key=abs)
    if len(values) == 1:
        return values[0]
    advice = ""
    if len(values) == 2 and values[1] == 1000 * values[0] and (group := _GROUP.search(quantity.text)):
        if decimal_mark := pack.decimal_mark or _decimal_mark(quantity, group, quote):
            return values[group[1] != decimal_mark]
        advice = " Set decimal_mark in the pack."
    readings = " or ".join(f"{value.normalize():f}" for value in values)
    raise Unclear(f"'{quantity.text}' can be read as {readings}.{advice}")


def _decimal_mark(quantity: Quantity, group: re.Match[str], quote: str) -> str | None:
    """Only where the figure is as its language usually writes one: 1,500 and 1.234 in English, 1.500 in Spanish."""
    if not looks_english(quote):
        return "," if group[1] == "." else None
    odd = group[1] == "." and (group[2] == "0" or (quantity.kind == "money" and not quantity.scale))
    return None if odd else "."
