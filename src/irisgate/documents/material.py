"""The passages of all declared documents, and the search over them."""

import logging
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence

import bm25s
import numpy as np

from irisgate.documents.blocks import looks_like_title
from irisgate.documents.document import Document, Passage
from irisgate.documents.sentences import Sentence, sentences
from irisgate.documents.terms import terms

_LONGEST = 600
_MAX_TITLE_WORDS = 14
_NAME_OR_NUMBER = re.compile(r" [A-Z\d]")
_VERB = re.compile(r"\b(?:is|are|was|were|has|have|had|will|shall|must|may|can|[a-z]{2,}ed|[a-z]+s (?:a|an|the|for))\b")

# The library turns its own debug messages on, which would fill the log of any program that uses IRIS.
logging.getLogger("bm25s").setLevel(logging.WARNING)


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
                title = sentence.reading if _is_title(sentence) else ""
            first, last = bisect_right(starts, sentence.start), bisect_right(starts, sentence.end - 1)
            unit = "page" if document.pages else "line"
            locator = f"{unit} {first}" if first == last else f"{unit}s {first}-{last}"
            quote = document.text[sentence.start : sentence.end]
            setting = (sentence.heading, title, sentence.kind in {"heading", "header"} or sentence.reading == title)
            self.passages.append(Passage(len(self.passages), source, quote, locator, sentence.reading, *setting))


def _is_title(first: Sentence) -> bool:
    """A title may end in a full stop, as in "Lease of 4 Elm Street.", but then it names something and has no verb."""
    if first.kind == "heading" or looks_like_title(first.reading):
        return len(first.reading) <= _LONGEST // 3
    short = len(first.reading.split()) <= _MAX_TITLE_WORDS
    return short and _NAME_OR_NUMBER.search(first.reading) is not None and not _VERB.search(first.reading)
