"""Models that work nothing out twice. `identity` names the weights, their precision and the device."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from irisgate.cache import Cache, key
from irisgate.models.protocols import Deadline, Embedder, Judge, Pair, Scores, Vector

T = TypeVar("T")


class RememberingJudge:
    def __init__(self, judge: Judge, identity: str, cache: Cache) -> None:
        self.info = judge.info
        self._judge = judge
        self._identity = identity
        self._cache = cache

    def score(self, pairs: Sequence[Pair], deadline: Deadline) -> list[Scores | None]:
        def compute(missing: list[Pair]) -> list[Any]:
            return [scores and scores.model_dump() for scores in self._judge.score(missing, deadline)]

        deadline.check()
        keys = [key("scores", self._identity, pair.evidence, pair.claim) for pair in pairs]
        known = _remembered(self._cache, dict(zip(keys, pairs, strict=True)), compute)
        return [known[name] and Scores(**known[name]) for name in keys]


class RememberingEmbedder:
    def __init__(self, embedder: Embedder, identity: str, cache: Cache) -> None:
        self.info = embedder.info
        self._embedder = embedder
        self._identity = identity
        self._cache = cache

    def embed(self, texts: Sequence[str], deadline: Deadline) -> list[Vector]:
        keys = [key("vector", self._identity, text) for text in texts]
        wanted = dict(zip(keys, texts, strict=True))
        known = _remembered(self._cache, wanted, lambda missing: self._embedder.embed(missing, deadline))
        return [known[name] for name in keys]


def _remembered(cache: Cache, wanted: Mapping[str, T], compute: Callable[[list[T]], Sequence[Any]]) -> dict[str, Any]:
    known = cache.get(list(wanted))
    if missing := [name for name in wanted if name not in known]:
        values = compute([wanted[name] for name in missing])
        fresh = {name: json.dumps(value).encode() for name, value in zip(missing, values, strict=True)}
        cache.put(fresh)
        known |= fresh
    return {name: json.loads(value) for name, value in known.items()}
