"""Reading CSV and TSV: each row with its headers, quoted from the raw text."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from irisgate.documents.blocks import Kind
from irisgate.documents.columns import respelled
from irisgate.documents.sentences import MAX_LEAD, Sentence, Span, named, plain, row_sentences, sentences
from irisgate.documents.tables import arrange, is_figure

_DELIMITERS = "\t;,|"
_DECLARED = re.compile(r'"?sep=(.)"?\n', re.I)
_SAMPLE = 100_000
_SAMPLE_ROWS = 50
_LABEL = re.compile(r"[^\W\d]{2}[^.!?]{0,40}|[A-Za-z]\d*")


def is_csv(text: str) -> bool:
    """Whether a text with no telling name is surely a table: short labels, over rows of as many cells."""
    sample = text[:_SAMPLE].strip("\n")
    delimiter = _delimiter(sample)
    rows = [[sample[start:end] for start, end in row] for row in islice(_rows(sample, delimiter), _SAMPLE_ROWS)]
    if len(rows) < 3 or delimiter == "|" or {len(row) for row in rows} != {len(rows[0])} or len(rows[0]) < 2:
        return False
    spaced = any(cell.startswith(" ") for row in rows for cell in row)
    return not spaced and all(_LABEL.fullmatch(_value(cell)) and not cell.endswith(":") for cell in rows[0])


def csv_sentences(text: str, longest: int) -> Iterator[Sentence]:
    declared = _DECLARED.match(text)
    spans = list(
        _rows(text, declared[1] if declared else _delimiter(text[:_SAMPLE]), declared.end() if declared else 0)
    )
    parts = list(arrange([[_value(text[start:end]) for start, end in row] for row in spans]))
    heading, table = "", 0
    headers: list[str] = []
    for part in respelled(parts):
        used = [span for row in spans[part.first : part.last + 1] for span in row if span[0] < span[1]]
        start, end = used[0][0], used[-1][1]
        if part.kind == "row":
            row = Sentence("row", start, end, "", heading, named(headers, list(map(plain, part.cells))), table)
            yield from row_sentences(text, row, spans[part.first], longest)
            continue
        reading = ", ".join(filter(None, map(plain, part.cells)))
        if part.kind == "header":
            headers, table = [plain(cell)[:MAX_LEAD] for cell in part.cells], part.first
        elif len(reading) <= MAX_LEAD and len(used) == 1:
            heading = reading
        if end - start > longest:
            for sentence in sentences(text[start:end], longest):
                yield Sentence("paragraph", start + sentence.start, start + sentence.end, sentence.reading, heading)
        elif reading:
            kind: Kind = "header" if part.kind == "header" else "paragraph"
            yield Sentence(kind, start, end, reading, "" if reading == heading else heading)


def _rows(text: str, delimiter: str, start: int = 0) -> Iterator[list[Span]]:
    """The `csv` module gives no offsets, which a quote needs. A quotation mark that is never closed is a character."""
    mark = re.escape(delimiter)
    cell = re.compile(rf'( *+"(?:[^"]++|"")*+" *+|[^{mark}\n]*+)({mark}|\n|\Z)')
    row: list[Span] = []
    for match in cell.finditer(text, start):
        row.append(match.span(1))
        if match[2] != delimiter:
            yield row
            row = []
        if not match[2]:
            return


def _delimiter(sample: str) -> str:
    """The one that gives most rows the same number of cells. A comma loses a tie, since it may be a decimal one."""

    def agreement(delimiter: str) -> tuple[int, bool]:
        rows = list(islice(_rows(sample, delimiter), _SAMPLE_ROWS))
        width, count = next(iter(Counter(len(row) for row in rows if len(row) > 1).most_common(1)), (0, 0))
        first = next((row for row in rows if len(row) == width), [])
        cells = [sample[start:end] for start, end in first]
        # A single column of decimal commas has no header of two cells.
        if delimiter == "," and width == 2 and len(rows[0]) == 1 and all(map(is_figure, cells)):
            return 0, False
        return count, not any(cell.count('"') % 2 for cell in cells)

    return max(_DELIMITERS, key=agreement)


def _value(raw: str) -> str:
    cell = "" if re.fullmatch(r"```\w*", raw) else raw.strip()
    if len(cell) > 1 and cell[0] == cell[-1] == '"':
        cell = cell[1:-1].replace('""', '"')
    if cell.startswith('="') and cell.endswith('"'):  # How an export keeps leading zeros.
        cell = cell[2:-1]
    return " ".join(cell.split())
