"""Whether one stated quantity bears out one claimed quantity."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from irisgate.documents.dates import Day
from irisgate.documents.quantities import Bound, Quantity

_UPWARD, _DOWNWARD = ("above", "at_least"), ("below", "at_most")


def ends(quantity: Quantity) -> tuple[Quantity, ...]:
    """The two ends of a range, or the quantity itself."""
    return (replace(quantity, bound="exact", upper=None), quantity.upper) if quantity.upper else (quantity,)


def pairs(claimed: Quantity, stated: Quantity) -> Iterator[tuple[Decimal, Decimal]]:
    """Each reading of the two values, both in the unit of the claim. A figure without a unit may have any."""
    if (claimed.kind == "time") != (stated.kind == "time"):
        return
    if not claimed.unit or not stated.unit:
        yield from ((own, other) for own in claimed.values for other in stated.values)
        return
    for own_unit in claimed.units:
        for unit in stated.units:
            if own_unit.base == unit.base:
                values = [value * unit.size / own_unit.size for value in stated.values]
            elif (own_unit.base, unit.base) == ("celsius", "fahrenheit"):
                values = [(value - 32) * 5 / 9 for value in stated.values]
            elif (own_unit.base, unit.base) == ("fahrenheit", "celsius"):
                values = [value * 9 / 5 + 32 for value in stated.values]
            elif own_unit.name == "day" and unit.base == "working day":
                values = list(stated.values)
            else:
                continue
            yield from ((own, other) for own in claimed.values for other in values)


def same(claimed: Quantity, stated: Quantity) -> bool:
    """Equal in some reading. A stated date may have more parts than the claimed one."""
    if claimed.days and stated.days:
        return any(_gives(other, own) for own in claimed.days for other in stated.days)
    return any(own == other for own, other in pairs(claimed, stated))


def meets(claimed: Quantity, stated: Quantity, *, alike: bool) -> bool:
    """Stated, honestly rounded or within the claim's bound. `alike` says that both count the same thing."""
    if same(claimed, stated):
        return True
    if claimed.days or stated.days:
        return any(_falls(other, claimed, own) for own in claimed.days for other in stated.days)
    if stated.form == "label" or (stated.form == "loose" and not stated.unit):
        return False
    if claimed.kind != stated.kind and stated.unit:
        return False
    converted = bool(claimed.unit and stated.unit) and claimed.unit != stated.unit
    for own, other in pairs(claimed, stated):
        if own == -other:
            # "fell by 3%" states the change of -3%.
            return own > 0
        if claimed.kind != "time" and rounds(other, own, loosely=claimed.bound != "exact", converted=converted):
            side = other - own
            if not (claimed.bound in _UPWARD and side < 0) and not (claimed.bound in _DOWNWARD and side > 0):
                return True
        if claimed.kind == stated.kind and _satisfies(other, own, claimed, stated, alike):
            return True
    return False


def rounds(value: Decimal, shown: Decimal, *, loosely: bool = False, converted: bool = False) -> bool:
    """Whether `shown` is `value` with fewer digits, or near it where the writer said so."""
    if not shown:
        return not value
    error = abs(value - shown) / abs(shown)
    exponent = int(shown.as_tuple().exponent)
    if loosely or converted or abs(shown) >= 10_000:
        exponent = exponent if exponent < 0 else int(shown.normalize().as_tuple().exponent)
    rounded = abs(value - shown) * 2 <= Decimal(1).scaleb(exponent)
    if loosely:
        return error <= Decimal("0.1") or (rounded and error <= Decimal("0.2"))
    return rounded and error <= Decimal("0.05")


def keeps_to(value: Decimal, bound: Bound, edge: Decimal) -> bool:
    """Whether a value is on the right side of a one-sided limit."""
    return {"above": value > edge, "at_least": value >= edge, "below": value < edge}.get(bound, value <= edge)


def differ(one: Day, other: Day) -> bool:
    """Whether two dates differ in a part that both give."""
    return any(a and b and a != b for a, b in zip(one, other, strict=True))


def _gives(stated: Day, claimed: Day) -> bool:
    return all(own is None or own == other for own, other in zip(claimed, stated, strict=True))


def _falls(stated: Day, claimed: Quantity, day: Day) -> bool:
    """Whether a stated date is on the right side of "before" or "after"."""
    shared = [(other, own) for own, other in zip(day, stated, strict=True) if own and other]
    if not shared or bool(day.year) > bool(stated.year):
        return False
    other, own = zip(*shared, strict=True)
    return (claimed.bound == "above" and other > own) or (claimed.bound == "below" and other < own)


def _satisfies(value: Decimal, edge: Decimal, claimed: Quantity, stated: Quantity, alike: bool) -> bool:
    """A limit that the evidence sets itself ("at least 60 days") is not met by a different one ("at least 30")."""
    limit = stated.bound in ("at_least", "at_most") and claimed.bound in ("at_least", "at_most")
    if claimed.bound in _UPWARD:
        return value > edge and not limit and stated.bound not in _DOWNWARD and (alike or value < 2 * edge)
    if claimed.bound in _DOWNWARD:
        return value < edge and not limit and stated.bound not in _UPWARD and (alike or 2 * value > edge)
    return False
