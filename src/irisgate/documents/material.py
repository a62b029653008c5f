"""The passages of all declared documents, and the search over them."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from irisgate.cache import Cache
from irisgate.documents.document import Document, Passage
from irisgate.documents.index import Index
from irisgate.documents.passages import passages
from irisgate.documents.terms import terms


class Material:
    """Neither the order of the documents nor a copy of one changes what a search finds."""

    def __init__(self, documents: Sequence[Document], cache: Cache | None = None) -> None:
        self.documents = documents
        self.passages: list[Passage] = []
        self._index = Index(self._read(cache))
        self._sources = np.array([passage.source for passage in self.passages], dtype=int)
        self._titles = {p.source: p.title for p in self.passages}
        self._title_terms = {source: set(terms(title)) for source, title in self._titles.items()}

    def search(self, query: Iterable[str], limit: int) -> list[Passage]:
        """The best passages for these terms. A document whose title has some of them comes before its look-alikes."""
        wanted = sorted(set(query))
        if not wanted or not self.passages:
            return []
        scores = self._index.scores(wanted)
        if len(self._titles) > 1:
            boosts = np.ones(len(self.documents))
            for source, title in self._title_terms.items():
                boosts[source] += 0.25 * len(title.intersection(wanted))
            scores = scores * boosts[self._sources]
        found = np.flatnonzero(scores)
        return [self.passages[index] for index in found[np.argsort(-scores[found], kind="stable")][:limit]]

    def near(self, passage: Passage, offset: int) -> Passage | None:
        """The passage so many places away in the same document."""
        number = passage.number + offset
        inside = 0 <= number < len(self.passages) and self.passages[number].source == passage.source
        return self.passages[number] if inside else None

    def _read(self, cache: Cache | None) -> Iterator[list[str]]:
        """Add the passages of each distinct document, and yield their terms."""
        documents, seen = self.documents, set()
        wording = [" ".join(document.text.split()) if len(documents) > 1 else "" for document in documents]
        for source in sorted(range(len(documents)), key=lambda i: (wording[i], -documents[i].reliability)):
            if wording[source] not in seen:
                seen.add(wording[source])
                for passage, found_by in passages(documents[source], source, len(self.passages), cache):
                    self.passages.append(passage)
                    yield found_by
