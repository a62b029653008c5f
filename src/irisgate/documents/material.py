"""The passages of all declared documents, and the search over them."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from irisgate.cache import Cache
from irisgate.documents.document import Document, Passage
from irisgate.documents.index import Index
from irisgate.documents.passages import passages
from irisgate.documents.terms import terms

_OPENING = 20_000
_ALIKE = 0.45


class Material:
    """Neither the order of the documents nor a copy of one changes what a search finds.

    `titles` holds the terms of the title of each distinct document, and `kept` the copy that is read of each one.
    """

    def __init__(self, documents: Sequence[Document], cache: Cache | None = None) -> None:
        self.documents = documents
        self.passages: list[Passage] = []
        self.kept: dict[int, int] = {}
        self._spans: dict[int, slice] = {}
        self._index = Index(self._read(cache))
        self._sources = np.array([passage.source for passage in self.passages], dtype=int)
        self.titles = {
            source: frozenset(terms(self.passages[span.start].title)) for source, span in self._spans.items()
        }
        self._wordings: dict[int, set[str]] = {}

    def search(self, query: Iterable[str], limit: int, outside: Collection[int] = ()) -> list[Passage]:
        """The best passages for these terms. A document whose title has some of them comes before its look-alikes."""
        wanted = sorted(set(query))
        if not wanted or not self.passages:
            return []
        scores = self._index.scores(wanted)
        if len(self.titles) > 1:
            boosts = np.ones(len(self.documents))
            for source, title in self.titles.items():
                boosts[source] += 0.25 * len(title.intersection(wanted))
            boosts[list(outside)] = 0
            scores = scores * boosts[self._sources]
        found = np.flatnonzero(scores)
        return [self.passages[index] for index in found[np.argsort(-scores[found], kind="stable")][:limit]]

    def weight(self, wanted: Iterable[str]) -> float:
        """How much these terms narrow a search: the rarer, the more."""
        return math.fsum(math.log1p(len(self.passages) / (len(self._index.holders(term)) or 1)) for term in wanted)

    def sources_with(self, term: str) -> set[int]:
        return set(np.unique(self._sources[self._index.holders(term)]).tolist())

    def near(self, passage: Passage, offset: int) -> Passage | None:
        """The passage so many places away in the same document."""
        number = passage.number + offset
        inside = 0 <= number < len(self.passages) and self.passages[number].source == passage.source
        return self.passages[number] if inside else None

    def around(self, passage: Passage, reach: int) -> list[Passage]:
        """The passages of the same document that are at most so many places away."""
        span = self._spans[passage.source]
        return self.passages[max(span.start, passage.number - reach) : min(span.stop, passage.number + reach + 1)]

    def opening(self, source: int) -> list[Passage]:
        """The first three passages of a document."""
        return self.around(self.passages[self._spans[source].start], 2)

    def alike(self, one: int, other: int) -> bool:
        """Whether two documents could come from one template."""
        for source in {one, other} - self._wordings.keys():
            self._wordings[source] = {term for term in terms(self.documents[source].text[:_OPENING]) if term.isalpha()}
        first, second = self._wordings[one], self._wordings[other]
        return len(first & second) >= _ALIKE * len(first | second)

    @cached_property
    def tables(self) -> dict[int, list[Passage]]:
        """The rows of each table."""
        rows = defaultdict(list)
        for passage in self.passages:
            if passage.table is not None:
                rows[passage.table].append(passage)
        return dict(rows)

    def _read(self, cache: Cache | None) -> Iterator[list[str]]:
        """Add the passages of each distinct document, and yield their terms."""
        documents, seen = self.documents, dict[str, int]()
        wording = [" ".join(document.text.split()) if len(documents) > 1 else "" for document in documents]
        for source in sorted(range(len(documents)), key=lambda i: (wording[i], -documents[i].reliability)):
            self.kept[source] = seen.setdefault(wording[source], source)
            if self.kept[source] == source:
                first = len(self.passages)
                for passage, found_by in passages(documents[source], source, first, cache):
                    self.passages.append(passage)
                    yield found_by
                if len(self.passages) > first:
                    self._spans[source] = slice(first, len(self.passages))
