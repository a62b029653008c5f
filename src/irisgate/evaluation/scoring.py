"""The figures of `iris eval`.

Invariants:
- A row that failed, was not audited or made no claim is counted apart, and is in no figure as a pass.
- The order of the rows changes no figure.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from pydantic import Field

from irisgate.evaluation.intervals import Estimate, Sums, bootstrap, rate
from irisgate.evaluation.observation import APART, Observation
from irisgate.frozen import Frozen

_BINS = 10
_LENGTHS = {"1": range(2), "2-3": range(2, 4), "4-6": range(4, 7), "7+": range(7, 10**9)}


class Bin(Frozen):
    """The rows whose credibility is from `low` up to `high`: their mean credibility, and the share that is good."""

    low: float
    high: float
    credibility: float | None
    good: Estimate


class ClaimScores(Frozen):
    """A good row is one that is labelled supported. The worst case counts each row that is apart as a mistake."""

    scored: int
    balanced_accuracy: Estimate
    balanced_accuracy_worst_case: Estimate
    good_released: Estimate
    bad_withheld: Estimate
    released_precision: Estimate
    supported_precision: Estimate
    supported_share: Estimate
    calibration_error: Estimate
    brier: Estimate
    evidence_recall: Estimate
    evidence_hit: Estimate
    good_withheld_by_claims: dict[str, Estimate]
    reliability: tuple[Bin, ...]


class QuestionScores(Frozen):
    """`polar_accuracy` is of the yes, no or maybe answers that were released, and `polar_overall` of all asked."""

    scored: int
    answerable_released: Estimate
    unanswerable_released: Estimate
    contains_gold: Estimate
    polar_accuracy: Estimate
    polar_overall: Estimate
    evidence_recall: Estimate
    evidence_hit: Estimate


class Quotes(Frozen):
    """`unchecked` ones are from a source that was not at hand."""

    total: int
    not_verbatim: int
    unchecked: int


class Census(Frozen):
    """What became of the rows. `problems` gives the cause for each one that failed or was not audited."""

    schema_version: int = Field(default=1, alias="schema")
    rows: int
    statuses: dict[str, int]
    apart: dict[str, int]
    problems: tuple[str, ...]
    scripted: bool


class Scores(Census):
    quotes: Quotes
    claims: ClaimScores | None
    questions: QuestionScores | None


def score(seen: Sequence[Observation]) -> Scores:
    """Rows from several files may be pooled, as long as their groups have different names."""
    claims, questions = ([one for one in seen if one.row.command == command] for command in ("check", "ask"))
    verbatim = Counter(quote for one in seen for quote in one.verbatim)
    return Scores(
        **census(seen),
        quotes=Quotes(total=verbatim.total(), not_verbatim=verbatim[False], unchecked=verbatim[None]),
        claims=_claims(claims) if claims else None,
        questions=_questions(questions) if questions else None,
    )


def census(seen: Sequence[Observation]) -> dict[str, Any]:
    statuses = Counter(one.status for one in seen)
    return {
        "rows": len(seen),
        "statuses": dict(sorted(statuses.items())),
        "apart": {status: statuses[status] for status in APART},
        "problems": tuple(one.problem for one in seen if one.problem),
        "scripted": any(one.scripted for one in seen),
    }


def _claims(seen: Sequence[Observation]) -> ClaimScores:
    scored = [one for one in seen if one.scored]
    good = [one for one in scored if one.row.good]
    released = [one for one in scored if one.released]
    return ClaimScores(
        scored=len(scored),
        balanced_accuracy=_balanced_accuracy(scored),
        balanced_accuracy_worst_case=_balanced_accuracy(seen),
        good_released=rate(one.released for one in good),
        bad_withheld=rate(not one.released for one in scored if not one.row.good),
        released_precision=rate(one.row.good for one in released),
        supported_precision=rate(one.row.good for one in released if one.status == "supported"),
        supported_share=rate(one.status == "supported" for one in released),
        calibration_error=bootstrap([(one.row.group, _gaps(one)) for one in scored], lambda s: abs(s[1:]).sum() / s[0]),
        brier=bootstrap([(one.row.group, ((one.credibility - one.row.good) ** 2, 1)) for one in scored], _ratio),
        **_evidence(scored),
        good_withheld_by_claims={
            name: rate(not one.released for one in good if one.claims in lengths) for name, lengths in _LENGTHS.items()
        },
        reliability=tuple(_bin(place, [one for one in scored if _place(one) == place]) for place in range(_BINS)),
    )


def _questions(seen: Sequence[Observation]) -> QuestionScores:
    scored = [one for one in seen if one.scored]
    answered = [one for one in scored if one.row.good and one.released]
    return QuestionScores(
        scored=len(scored),
        answerable_released=rate(one.released for one in scored if one.row.good),
        unanswerable_released=rate(one.released for one in scored if not one.row.good),
        contains_gold=rate(one.right for one in answered if not one.polar),
        polar_accuracy=rate(one.right for one in answered if one.polar),
        polar_overall=rate(one.right for one in scored if one.polar),
        **_evidence(scored),
    )


def _balanced_accuracy(seen: Sequence[Observation]) -> Estimate:
    def columns(one: Observation) -> tuple[float, ...]:
        right = one.scored and one.released == one.row.good
        return (right, 1, 0, 0) if one.row.good else (0, 0, right, 1)

    return bootstrap([(one.row.group, columns(one)) for one in seen], lambda s: (_ratio(s[:2]) + _ratio(s[2:])) / 2)


def _evidence(scored: Sequence[Observation]) -> dict[str, Estimate]:
    labelled = [one for one in scored if one.row.evidence]
    counts = [(one.row.group, (one.gold_found, len(one.row.evidence))) for one in labelled]
    return {"evidence_recall": bootstrap(counts, _ratio), "evidence_hit": rate(one.gold_found > 0 for one in labelled)}


def _ratio(sums: Sums) -> float:
    return float(sums[0] / sums[1])


def _place(one: Observation) -> int:
    return min(int(one.credibility * _BINS), _BINS - 1)


def _gaps(one: Observation) -> list[float]:
    """1 for the row, then how far its credibility is from its label, in the column of its bin."""
    return [1, *((one.credibility - one.row.good) * (place == _place(one)) for place in range(_BINS))]


def _bin(place: int, members: Sequence[Observation]) -> Bin:
    mean = round(math.fsum(one.credibility for one in members) / len(members), 4) if members else None
    return Bin(
        low=place / _BINS, high=(place + 1) / _BINS, credibility=mean, good=rate(one.row.good for one in members)
    )
