"""Cutting one document into passages, each with the terms by which it is found."""

import hashlib
import json
import re
from bisect import bisect_right
from collections.abc import Iterator

from irisgate.cache import Cache, key
from irisgate.documents.blocks import looks_like_title
from irisgate.documents.document import Document, Passage
from irisgate.documents.jsontext import json_sentences
from irisgate.documents.sentences import Sentence, sentences
from irisgate.documents.terms import terms

_LONGEST = 600
_MAX_TITLE_WORDS = 14
_NAME_OR_NUMBER = re.compile(r" [A-Z\d]")
_VERB = re.compile(r"\b(?:is|are|was|were|has|have|had|will|shall|must|may|can|[a-z]{2,}ed|[a-z]+s (?:a|an|the|for))\b")


def passages(document: Document, source: int, first: int, cache: Cache | None) -> Iterator[tuple[Passage, list[str]]]:
    """The passages are numbered from `first`."""

    def cut() -> bytes:
        return json.dumps(list(_cut(document))).encode()

    name = key("passages", hashlib.sha256(document.text.encode()).hexdigest(), document.format, document.pages)
    rows = json.loads(cache.remember(name, cut) if cache else cut())
    tables: dict[int, int] = {}
    for number, (found_by, start, end, locator, reading, heading, title, is_heading, cells, table) in enumerate(
        rows, first
    ):
        passage = Passage(
            number,
            source,
            document.text[start:end],
            locator,
            reading,
            heading,
            title,
            is_heading,
            start,
            cells=tuple(map(tuple, cells)),
            # A table has the number of its first row, which no other table in the material has.
            table=None if table is None else tables.setdefault(table, number),
        )
        yield passage, found_by.split()


def _cut(document: Document) -> Iterator[tuple[object, ...]]:
    starts = document.pages or [0, *(match.end() for match in re.finditer("\n", document.text))]
    unit = "page" if document.pages else "line"
    title, found = _sentences(document)
    for sentence in found:
        if title is None:
            title = sentence.reading if _is_title(sentence) else ""
        first, last = bisect_right(starts, sentence.start), bisect_right(starts, sentence.end - 1)
        locator = sentence.place or (f"{unit} {first}" if first == last else f"{unit}s {first}-{last}")
        is_heading = sentence.kind in {"heading", "header"} or sentence.reading == title
        found_by = " ".join(terms(f"{sentence.heading} {sentence.reading}"))
        wording = sentence.reading, sentence.heading, title, is_heading
        yield found_by, sentence.start, sentence.end, locator, *wording, sentence.cells, sentence.table


def _sentences(document: Document) -> tuple[str | None, Iterator[Sentence]]:
    """The title, where the format states one, and the sentences."""
    if document.format == "json":
        return json_sentences(document.text, _LONGEST)
    return None, sentences(document.text, _LONGEST)


def _is_title(first: Sentence) -> bool:
    """A title may end in a full stop, as in "Lease of 4 Elm Street.", but then it names something and has no verb."""
    if first.kind == "heading" or looks_like_title(first.reading):
        return len(first.reading) <= _LONGEST // 3
    short = len(first.reading.split()) <= _MAX_TITLE_WORDS
    return short and _NAME_OR_NUMBER.search(first.reading) is not None and not _VERB.search(first.reading)
