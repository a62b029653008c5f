"""Cutting one document into passages, each with the terms by which it is found."""

import hashlib
import io
import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import replace
from operator import itemgetter
from sys import intern

from irisgate.cache import Cache, key
from irisgate.documents.blocks import looks_like_title
from irisgate.documents.csvtext import csv_sentences
from irisgate.documents.document import Document, Passage
from irisgate.documents.jsontext import json_sentences
from irisgate.documents.sentences import Sentence, plain, sentences
from irisgate.documents.terms import terms

_LONGEST = 600
_MAX_TITLE_WORDS = 14
_NAME_OR_NUMBER = re.compile(r" [A-Z\d]")
_VERB = re.compile(r"\b(?:is|are|was|were|has|have|had|will|shall|must|may|can|[a-z]{2,}ed|[a-z]+s (?:a|an|the|for))\b")


def passages(document: Document, source: int, first: int, cache: Cache | None) -> Iterator[tuple[Passage, list[str]]]:
    """The passages are numbered from `first`."""

    def cut() -> bytes:
        return b"".join(json.dumps(row).encode() + b"\n" for row in _cut(document))

    layout = document.format, document.title, document.pages, document.places
    name = key("passages", hashlib.sha256(document.text.encode()).hexdigest(), *layout)
    tables: dict[int, int] = {}
    for number, row in enumerate(map(json.loads, io.BytesIO(cache.remember(name, cut) if cache else cut())), first):
        found_by, start, end, locator, reading, heading, title, is_heading, cells, table = row
        scanned = bisect_right(document.ocr, (end,))
        passage = Passage(
            number,
            source,
            document.text[start:end],
            locator,
            reading,
            intern(heading),
            intern(title),
            is_heading,
            start,
            cells=tuple((intern(header), cell) for header, cell in cells),
            # A table has the number of its first row, which no other table in the material has.
            table=None if table is None else tables.setdefault(table, number),
            ocr=scanned > 0 and document.ocr[scanned - 1][1] > start,
        )
        yield passage, found_by.split()


def _cut(document: Document) -> Iterator[tuple[object, ...]]:
    locate = _locator(document)
    title, found = _sentences(document)
    for sentence in found:
        if title is None:
            title = sentence.reading if _is_title(sentence) else plain(document.title)[: _LONGEST // 3]
        is_heading = sentence.kind in {"heading", "header"} or sentence.reading == title
        found_by = " ".join(terms(f"{sentence.heading} {sentence.reading}"))
        wording = sentence.reading, sentence.heading, title, is_heading
        yield found_by, sentence.start, sentence.end, locate(sentence), *wording, sentence.cells, sentence.table


def _locator(document: Document) -> Callable[[Sentence], str]:
    starts = document.pages or [0, *(match.end() for match in re.finditer("\n", document.text))]
    unit = "page" if document.pages else "line"

    def locate(sentence: Sentence) -> str:
        index = bisect_right(document.places, sentence.start, key=itemgetter(0))
        first, last = bisect_right(starts, sentence.start), bisect_right(starts, sentence.end - 1)
        counted = f"{unit} {first}" if first == last else f"{unit}s {first}-{last}"
        return sentence.place or (document.places[index - 1][1] if index else "") or counted

    return locate


def _sentences(document: Document) -> tuple[str | None, Iterator[Sentence]]:
    """The title, where the format settles it, and the sentences."""
    if document.format == "json":
        return json_sentences(document.text, _LONGEST)
    if document.format == "csv":
        return None, csv_sentences(document.text, _LONGEST)
    found = sentences(document.text, _LONGEST)
    if document.format == "xlsx":  # The name of the first sheet says nothing about the others.
        return "" if "\n\n# " in document.text else None, _with_sheets(found)
    return None, found


def _with_sheets(found: Iterator[Sentence]) -> Iterator[Sentence]:
    """A title row does not replace the name of its sheet."""
    sheet = ""
    for sentence in found:
        sheet = sentence.reading if sentence.kind == "heading" else sheet
        yield (
            replace(sentence, heading=f"{sheet}, {sentence.heading}")
            if sheet and sentence.heading not in {"", sheet}
            else sentence
        )


def _is_title(first: Sentence) -> bool:
    """A title may end in a full stop, as in "Lease of 4 Elm Street.", but then it names something and has no verb."""
    if first.kind == "heading" or looks_like_title(first.reading):
        return len(first.reading) <= _LONGEST // 3
    short = len(first.reading.split()) <= _MAX_TITLE_WORDS
    return short and _NAME_OR_NUMBER.search(first.reading) is not None and not _VERB.search(first.reading)
