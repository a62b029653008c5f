"""Fitting the release threshold, so that the share of wrong results among the released has a bound.

Each threshold of a fixed list is tested with the exact binomial distribution, from the strictest down. A threshold that
passes hands its share of the risk to the next, and one that fails loses it. The risk starts out split among a few
thresholds, since the strictest may release too little to pass. This is the fallback form of fixed-sequence testing.

Invariants:
- The list and the starts do not depend on the data. So for independent rows, the chance that any threshold passes
  whose true error exceeds the bound is at most 1 - confidence, however few the rows.
- No threshold is tried below the one at which the results were made, since what it would release is unknown.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

from irisgate.errors import UsageError
from irisgate.evaluation.intervals import Estimate, rate
from irisgate.evaluation.observation import Observation
from irisgate.evaluation.scoring import Census, census
from irisgate.frozen import Frozen

LOWEST = 0.01
_THRESHOLDS = [hundredths / 100 for hundredths in range(98, 0, -1)]
_STARTS = (0.98, 0.95, 0.9, 0.8, 0.7, 0.5)
_MOST_LABELS = 100_000


class Effect(Frozen):
    """What one threshold does to the labelled rows."""

    threshold: float
    wrong: Estimate
    good_released: Estimate


class Fit(Census):
    """`released_needed` is the least that the bound takes, with none of them wrong. `labels_needed` is an estimate.

    `lowest` is the lowest threshold that the results can speak for. `best` is the one with the least error, and is
    given only where none is `fitted`.
    """

    status: Literal["fitted", "too_few_labels", "out_of_reach"]
    max_error: float
    confidence: float
    scored: int
    groups: int
    lowest: float
    fitted: Effect | None
    current: Effect | None
    best: Effect | None
    released_needed: int
    labels_needed: int | None


def fit(seen: Sequence[Observation], max_error: float, confidence: float, current: float) -> Fit:
    """Of the thresholds that pass, the one that releases the most good rows; in a tie, the nearest to `current`."""
    scored = [one for one in seen if one.scored]
    lowest = max((one.threshold for one in scored), default=LOWEST)
    if lowest > _THRESHOLDS[0]:
        raise UsageError(f"The results were made at the threshold {lowest}, which leaves none to try. Run them again.")
    effects = [_effect(scored, threshold) for threshold in _THRESHOLDS if threshold >= lowest]
    risk = (1 - confidence) / len(_STARTS)
    fitted = max(
        _passing(effects, max_error, risk),
        key=lambda e: (e.good_released.count or 0, -e.wrong.of, -abs(e.threshold - current)),
        default=None,
    )
    least = math.ceil(math.log(risk) / math.log1p(-max_error))
    starts = [effect for effect in effects if effect.threshold in _STARTS and effect.wrong.of]
    needs = [need for effect in starts if (need := _labels_needed(effect, len(scored), least, max_error, risk))]
    too_few = needs or sum(one.released for one in scored) < least
    return Fit(
        **census(seen),
        status="fitted" if fitted else "too_few_labels" if too_few else "out_of_reach",
        max_error=max_error,
        confidence=confidence,
        scored=len(scored),
        groups=len({one.row.group or place for place, one in enumerate(scored)}),
        lowest=lowest,
        fitted=fitted,
        current=_effect(scored, current) if current >= lowest else None,
        best=None if fitted else min(starts, key=lambda e: (e.wrong.value or 0, e.threshold), default=None),
        released_needed=least,
        labels_needed=None if fitted else min(needs, default=None),
    )


def _effect(scored: Sequence[Observation], threshold: float) -> Effect:
    outcomes = [(one.row.good, one.released and one.credibility >= threshold) for one in scored]
    return Effect(
        threshold=threshold,
        wrong=rate(not good for good, released in outcomes if released),
        good_released=rate(released for good, released in outcomes if good),
    )


def _passing(effects: Sequence[Effect], max_error: float, risk: float) -> Iterator[Effect]:
    level = 0.0
    for effect in effects:
        level += risk * (effect.threshold in _STARTS)
        if level and _at_most(effect.wrong.count or 0, effect.wrong.of, max_error) <= level:
            yield effect
        else:
            level = 0.0


def _at_most(wrong: int, released: int, error: float) -> float:
    """The chance of so few wrong ones, if each were wrong with the chance `error`."""
    ways, hit, miss = math.lgamma(released + 1), math.log(error), math.log1p(-error)
    return math.fsum(
        math.exp(ways - math.lgamma(k + 1) - math.lgamma(released - k + 1) + k * hit + (released - k) * miss)
        for k in range(wrong + 1)
    )


def _labels_needed(effect: Effect, labels: int, least: int, max_error: float, risk: float) -> int | None:
    """How many rows like these would let this threshold pass."""
    wrong, seen = effect.wrong.count or 0, effect.wrong.of
    released = max(least, seen + 1)
    while wrong / seen < max_error and (needed := math.ceil(released * labels / seen)) <= _MOST_LABELS:
        if _at_most(math.ceil(released * wrong / seen), released, max_error) <= risk:
            return needed
        released += released // 20 + 1
    return None
