"""How likely a claim is to be supported, given what the judges and the code found in its evidence.

Invariants:
- Only the claim and its evidence enter. The rest of the draft does not, so padding cannot raise a claim.
- Support rises with the last judge's support. It falls with the first's contradiction, and with words that are lacking.
- The weights were fitted to the default judges by `benchmarks/fit.py`. Any other judge's probability stands as it is.
"""

import math
from collections.abc import Sequence

from irisgate.frozen import Frozen
from irisgate.models.protocols import Scores

# Words cannot be compared across languages. This many count as lacking there, which is usual for a paraphrase.
_USUALLY_LACKING = 2

# However well the words fit, a claim that its judge gives less than this stays below one half.
_LEAST, _DOUBTED = 0.2, 0.45

# One weight for each value of `features`, in its order: with the first judge alone, and after a second opinion.
ALONE = (0.423, 0.212, -0.127, -0.369)
CONSULTED = (0.14, 0.218, -0.183, -0.307)
ANSWERING = (0.301, 0.174, 0.161, 0.32)
# What a judge gives an answer that it all but accepts.
_HIGH = 0.98
LEAST_TO_FOLLOW = 0.05


class Signals(Frozen):
    """`lacking` counts the claim's content words that its evidence lacks, and is None across languages."""

    first: Scores
    second: Scores | None = None
    lacking: int | None


class Answering(Frozen):
    """The reader's chance that the passages hold an answer, the ranker's, and a judge's that this answer follows."""

    found: float
    fit: float
    follows: float


def features(signals: Signals) -> list[float]:
    lacking = _USUALLY_LACKING if signals.lacking is None else signals.lacking
    judged = signals.second or signals.first
    return [1.0, _logit(judged.supported), _logit(signals.first.contradicted), math.log1p(lacking)]


def support(signals: Signals, *, fitted: bool) -> float:
    judged = (signals.second or signals.first).supported
    if not fitted:
        return judged
    chance = _logistic(CONSULTED if signals.second else ALONE, features(signals))
    return chance if judged >= _LEAST else min(chance, _DOUBTED)


def answer_features(signals: Answering) -> list[float]:
    return [1.0, _logit(signals.found, 1e-6), _logit(signals.fit, 1e-6), _logit(signals.follows, 1e-3)]


def answering(signals: Answering) -> float:
    """How likely an answer is to be one that the question asked for."""
    return _logistic(ANSWERING, answer_features(signals)) if signals.follows >= LEAST_TO_FOLLOW else 0.0


def within_reach(found: float, fit: float) -> bool:
    """Whether any answer from these passages could pass."""
    return answering(Answering(found=found, fit=fit, follows=_HIGH)) >= 0.5


def _logistic(weights: Sequence[float], values: Sequence[float]) -> float:
    return round(1 / (1 + math.exp(-math.fsum(w * v for w, v in zip(weights, values, strict=True)))), 4)


def _logit(chance: float, edge: float = 1e-4) -> float:
    chance = min(max(chance, edge), 1 - edge)
    return math.log(chance / (1 - chance))
