"""A judge that scores no pair twice."""

import json
from collections.abc import Sequence

from irisgate.cache import Cache, key
from irisgate.models.protocols import Deadline, Judge, Pair, Scores


class RememberingJudge:
    """`identity` names all that the scores depend on: the weights, their precision and the device."""

    def __init__(self, judge: Judge, identity: str, cache: Cache) -> None:
        self.info = judge.info
        self._judge = judge
        self._identity = identity
        self._cache = cache

    def score(self, pairs: Sequence[Pair], deadline: Deadline) -> list[Scores | None]:
        deadline.check()
        keys = [key("scores", self._identity, pair.evidence, pair.claim) for pair in pairs]
        known = self._cache.get(keys)
        if missing := {name: pair for name, pair in zip(keys, pairs, strict=True) if name not in known}:
            scored = zip(missing, self._judge.score(list(missing.values()), deadline), strict=True)
            fresh = {name: json.dumps(scores and scores.model_dump()).encode() for name, scores in scored}
            self._cache.put(fresh)
            known |= fresh
        return [None if (scores := json.loads(known[name])) is None else Scores(**scores) for name in keys]
