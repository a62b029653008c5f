"""The passages of all declared documents, and the search over them."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence

import bm25s
import numpy as np

from irisgate.documents.document import Document, Passage
from irisgate.documents.sentences import sentences
from irisgate.documents.terms import terms

_LONGEST = 600
_MAX_TITLE_WORDS = 14


class Material:
    """Neither the order of the documents nor a copy of one changes what a search finds."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self.documents = documents
        self.passages: list[Passage] = []
        seen: set[str] = set()
        wording = [" ".join(document.text.split()) for document in documents]
        for source in sorted(range(len(documents)), key=lambda i: (wording[i], -documents[i].reliability)):
            if wording[source] not in seen:
                seen.add(wording[source])
                self._add(source)
        self._index = bm25s.BM25()
        # The empty term keeps a passage that has none from emptying the index.
        corpus = [[*terms(f"{passage.heading} {passage.reading}"), ""] for passage in self.passages] or [[""]]
        self._index.index(corpus, show_progress=False)
        self._sources = np.array([passage.source for passage in self.passages], dtype=int)
        self._titles = {p.source: p.title for p in self.passages}
        self._title_terms = {source: set(terms(title)) for source, title in self._titles.items()}

    def search(self, query: Iterable[str], limit: int) -> list[Passage]:
        """The best passages for these terms. A document whose title has some of them comes before its look-alikes."""
        wanted = sorted(set(query))
        if not wanted or not self.passages:
            return []
        scores = self._index.get_scores(wanted)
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

    def _add(self, source: int) -> None:
        document = self.documents[source]
        starts = document.pages or [0, *(match.end() for match in re.finditer("\n", document.text))]
        title = None
        for sentence in sentences(document.text, _LONGEST):
            if title is None:
                title = sentence.reading if len(sentence.reading.split()) <= _MAX_TITLE_WORDS else ""
            first, last = bisect_right(starts, sentence.start), bisect_right(starts, sentence.end - 1)
            unit = "page" if document.pages else "line"
            locator = f"{unit} {first}" if first == last else f"{unit}s {first}-{last}"
            quote = document.text[sentence.start : sentence.end]
            number = len(self.passages)
            self.passages.append(Passage(number, source, quote, locator, sentence.reading, sentence.heading, title))
