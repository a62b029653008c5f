"""BM25 over passages. It is built from their terms in one sort, so any set of cached documents is quick to join."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np
from numpy.typing import NDArray

_SATURATION = 1.5
_LENGTH_WEIGHT = 0.75


class Index:
    """For each term, the passages that hold it and its weight in each."""

    def __init__(self, passages: Iterable[list[str]]) -> None:
        self._ids: dict[str, int] = defaultdict(count().__next__)
        occurrences, sizes = array("q"), array("q")
        for terms in passages:
            occurrences.extend(map(self._ids.__getitem__, terms))
            sizes.append(len(terms))
        self._size = len(sizes)
        places = np.asarray(occurrences) * self._size + np.repeat(np.arange(self._size), sizes)
        distinct, repeats = np.unique(places, return_counts=True)
        ids, self._passages = np.divmod(distinct, self._size)
        self._starts = np.searchsorted(ids, np.arange(len(self._ids) + 1))
        spread = np.diff(self._starts)[ids]
        rarity = np.log1p((self._size - spread + 0.5) / (spread + 0.5))
        lengths = np.asarray(sizes) + 1
        relative = lengths[self._passages] * self._size / (lengths.sum() or 1)
        self._weights = rarity * repeats / (repeats + _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * relative))

    def holders(self, term: str) -> NDArray[np.int64]:
        """The passages that hold a term."""
        number = self._ids.get(term)
        return self._passages[:0] if number is None else self._passages[self._starts[number] : self._starts[number + 1]]

    def scores(self, terms: Iterable[str]) -> NDArray[np.float64]:
        """The score of every passage. It is 0 for one that holds none of the terms."""
        scores = np.zeros(self._size)
        for term in terms:
            if (number := self._ids.get(term)) is not None:
                held = slice(self._starts[number], self._starts[number + 1])
                scores[self._passages[held]] += self._weights[held]
        return scores
