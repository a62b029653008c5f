"""Estimates with their 95% intervals. The same rows give the same interval, in whatever order they come."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from irisgate.frozen import Frozen

Sums = NDArray[np.float64]

_Z = 1.959964
_RESAMPLES = 2000
_PLACES = 4


class Estimate(Frozen):
    """`value` is None where there is nothing to measure. A rate also has its `count`, which is out of `of`."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    count: int | None = None
    of: int = 0


def rate(outcomes: Iterable[bool]) -> Estimate:
    """With Wilson's interval."""
    seen = list(outcomes)
    count, of = sum(seen), len(seen)
    if not of:
        return Estimate(count=0)
    centre = (count + _Z**2 / 2) / (of + _Z**2)
    half = _Z * math.sqrt(count * (of - count) / of + _Z**2 / 4) / (of + _Z**2)
    return Estimate(
        value=_rounded(count / of), low=_rounded(centre - half), high=_rounded(centre + half), count=count, of=of
    )


def bootstrap(rows: Sequence[tuple[str | None, Sequence[float]]], statistic: Callable[[Sums], Any]) -> Estimate:
    """A statistic of the sums of the rows' columns, with the percentile interval from drawing whole groups.

    Each row comes with its group; one without is a group of its own. A single group gives no interval.
    """
    if not rows:
        return Estimate()
    groups: defaultdict[str | int, list[Sequence[float]]] = defaultdict(list)
    for number, (group, columns) in enumerate(rows):
        groups[number if group is None else group].append(columns)
    sums = np.array(sorted([math.fsum(column) for column in zip(*members, strict=True)] for members in groups.values()))
    size, random = len(sums), np.random.default_rng(0)
    with np.errstate(invalid="ignore"):  # A draw may hold only one label, and is then left out.
        value = statistic(sums.sum(axis=0))
        if math.isnan(value):
            return Estimate(of=len(rows))
        draws = (np.bincount(random.integers(size, size=size), minlength=size) for _ in range(_RESAMPLES))
        low, high = np.nanpercentile([statistic(draw @ sums) for draw in draws], [2.5, 97.5])
    interval = {"low": _rounded(low), "high": _rounded(high)} if size > 1 else {}
    return Estimate.model_validate({"value": _rounded(value), "of": len(rows), **interval})


def _rounded(value: float) -> float:
    return abs(round(float(value), _PLACES))
