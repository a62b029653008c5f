"""Figures that follow from stated ones in a single step.

Among many figures some pair gives almost any number. So the claim must name the operation, and the operands must be
neighbours in the evidence.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import accumulate

from irisgate.deliberation.matching import pairs, rounds
from irisgate.documents.quantities import Quantity, fold

_REACH = 240
_NEIGHBOURS = 3
_LONGEST_SUM = 12
_SUM = re.compile(
    r"\b(?:totall?(?:s|ed|ing)?|combined|together|altogether|in all|sum|overall|suma\w*|conjunto|junt[oa]s)\b"
)
_CHANGE = re.compile(
    r"\b(?:more|less|fewer|higher|lower|longer|shorter|older|younger|cheaper|later|earlier|after|before|up|down|gap"
    r"|difference|remain\w*|increas\w*|decreas\w*|r[oi]se|rises|risen|f[ae]ll\w*|gr[eo]w\w*|drop\w*|reduc\w*|cut|rais\w*"
    r"|declin\w*|sav\w*|gain\w*|discount|margin|mas|menos|aument\w*|subi\w*|baj\w*|cay\w*|caida|creci\w*|disminu\w*"
    r"|diferencia|increment\w*|redujo|despues|antes)\b"
)
_MEAN = re.compile(r"\b(?:average[ds]?|mean|promedio|media)\b")
_YEARLY = re.compile(r"\b(?:annual\w*|yearly|(?:a|per|each) year|anual\w*|al ano)\b")


def derived(claimed: Quantity, stated: list[Quantity], claim: str) -> bool:
    """Whether a sum, difference, mean, share or percent change of stated figures gives the claimed one."""
    if claimed.days or claimed.upper or claimed.kind == "time":
        return False
    around = fold(claim[max(0, claimed.start - 80) : claimed.end + 40])
    figures = [other for other in stated if other.is_definite]
    loosely = claimed.bound != "exact"
    return any(
        value == shown or ((loosely or inexact) and rounds(value, shown, loosely=loosely and inexact))
        for value, inexact in _results(claimed, figures, around)
        for shown in claimed.values
    )


def _results(claimed: Quantity, figures: list[Quantity], around: str) -> Iterator[tuple[Decimal, bool]]:
    """Each result, and whether it came from a division, so that a writer would round it."""
    alike = [other for other in figures if other.kind == claimed.kind and any(pairs(claimed, other))]
    change, total, mean = _CHANGE.search(around), _SUM.search(around), _MEAN.search(around)
    for run in _runs(alike, _LONGEST_SUM):
        for reading in (0, -1):
            values = [[value for _, value in pairs(claimed, other)][reading] for other in run]
            if change:
                yield from ((abs(values[0] - value), False) for value in values[1 : 1 + _NEIGHBOURS])
            for count, subtotal in list(enumerate(accumulate(values), 1))[1:]:
                if total:
                    yield subtotal, False
                if mean:
                    yield subtotal / count, True
    if claimed.kind == "percent":
        yield from _percentages(figures, change=bool(change))
    if claimed.unit == "year":
        years = [other for other in figures if other.days and other.days[0].year]
        for first, *rest in _runs(years, _NEIGHBOURS):
            yield from ((Decimal(abs((first.days[0].year or 0) - (other.days[0].year or 0))), False) for other in rest)
    if claimed.kind == "money" and _YEARLY.search(around) and len(alike) <= _NEIGHBOURS:
        yield from ((12 * value, False) for other in alike for _, value in pairs(claimed, other))


def _percentages(figures: list[Quantity], *, change: bool) -> Iterator[tuple[Decimal, bool]]:
    amounts = [other for other in figures if other.kind not in ("date", "time", "percent")]
    for first, *rest in _runs(amounts, 2):
        for other in rest:
            if other.kind != first.kind:
                continue
            for one, two in pairs(first, other):
                if one > 0 and two > 0:
                    results = (
                        [abs(two - one) / one, abs(two - one) / two] if change else [min(one, two) / max(one, two)]
                    )
                    yield from ((100 * result, True) for result in results)


def _runs(figures: list[Quantity], most: int) -> Iterator[list[Quantity]]:
    """From each figure on, those that follow it closely."""
    for at, first in enumerate(figures):
        yield [other for other in figures[at : at + most] if other.start - first.end <= _REACH]
