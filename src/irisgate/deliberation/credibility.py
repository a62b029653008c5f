"""The credibility formula.

    claim      = min(support, reliability) * 0.95 ** (open minor objections) * (0 if a major one is open, else 1)
    conclusion = the lowest of its claims

Invariants:
- A conclusion never exceeds the support of its weakest claim, nor a claim the reliability of its source.
- Nothing else is an input. So prose, a model's confidence, agreement among producers, a repeated claim, a copied source
  and the order of sources cannot raise a score.
- Less support or one more objection cannot raise a score.
"""

import math
from collections.abc import Iterable, Sequence

from irisgate.deliberation.report import Claim, Objection, Terms

MINOR_OBJECTION = 0.95
_OF_SUPPORT = {"weak_evidence", "unsupported_claim"}
WITHOUT_RESERVATIONS = 0.83


def terms_of(support: float, reliability: float, objections: Iterable[Objection]) -> Terms:
    factor = math.prod(map(_cost, objections))
    lowest = min(support, reliability, factor)
    return Terms(
        support=support,
        reliability=reliability,
        objections=_floor(factor),
        cap="support" if support == lowest else "reliability" if reliability == lowest else "objections",
    )


def score(terms: Terms) -> float:
    return min(_floor(min(terms.support, terms.reliability) * terms.objections), terms.support, terms.reliability)


def weakest(claims: Sequence[Claim]) -> Claim | None:
    """The claim that sets a conclusion's credibility."""
    return min(claims, key=lambda claim: claim.confidence or 0.0, default=None)


def _cost(objection: Objection) -> float:
    """That evidence is weak or missing is what the support says already, so it is not counted twice."""
    if objection.answered:
        return 1
    return 0 if objection.severity == "major" else 1 if objection.kind in _OF_SUPPORT else MINOR_OBJECTION


def _floor(value: float) -> float:
    """Four places, rounded down."""
    return math.floor(round(value * 10_000, 6)) / 10_000
