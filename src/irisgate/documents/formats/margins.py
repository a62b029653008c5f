"""Running headers, footers and page numbers, which would otherwise land in the middle of a sentence."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from irisgate.documents.formats.lines import Line

# The share of a page's height, at the top and at the bottom, that may be its margin.
MARGIN = 0.13
_PAGE_NUMBER = re.compile(
    r"(?i)[-–— \[(]*(?:p[aá]g(?:e|ina|\.)? ?)?(?:\d{1,4}|[ivx]{1,5})(?: ?(?:of|de|/) ?\d+)?[-–— \])]*"
)
_COUNTED = re.compile(
    r"(?i)(?:\bp[aá]g(?:e|ina|\.)? ?|\bp\. ?|^|[-–—|·•] )(\d{1,4})\b|\b(\d{1,4})(?= ?(?:of|de|/) ?\d)"
)
_MAX_ROWS = 3
_MAX_LENGTH = 300


@dataclass
class Page:
    lines: list[Line]
    height: float
    ocr: bool = False


def take_margins(pages: Sequence[Page]) -> list[tuple[int, bool, str]]:
    """Remove them from the pages. Each wording comes back once, with its page and whether it is a header."""
    sizes = [line.size for page in pages for line in page.lines[:200]]
    body = median(sizes) if sizes else 0
    edges = [[(top, rows) for top in (True, False) if (rows := _edge(page, top, body))] for page in pages]
    counts = Counter(
        key
        for index, found in enumerate(edges)
        for key in {key for top, rows in found for row in rows for line in row for key in _keys(line, top, index)}
    )
    needed = 2 if len(pages) < 6 else 3
    taken = []
    seen: set[tuple[object, ...]] = set()
    for index, (page, found) in enumerate(zip(pages, edges, strict=True)):
        gone = set()
        for top, line in ((top, line) for top, rows in found for row in rows for line in row):
            keys = {key for key in _keys(line, top, index) if counts[key] >= needed}
            bare = _PAGE_NUMBER.fullmatch(line.text) is not None
            if keys or (bare and re.match(rf"[-–— ]*{index + 1}\b|[Pp]", line.text)):
                gone.add(id(line))
                if not bare and not keys & seen:
                    taken.append((index, top, line.text))
                seen |= keys
        page.lines = [line for line in page.lines if id(line) not in gone]
    return taken


def _edge(page: Page, top: bool, body: float) -> list[list[Line]]:
    """The outermost rows of a page, if they lie in its margin and a gap parts them from the rest."""

    def depth(line: Line) -> float:
        return line.top if top else page.height - line.bottom

    rows: list[list[Line]] = []
    apart = 0
    for line in sorted(page.lines, key=depth):
        if rows and line.is_level_with(rows[-1][0]):
            rows[-1].append(line)
            continue
        if rows and depth(line) - depth(rows[-1][0]) > 1.7 * rows[-1][0].size:
            apart = len(rows)
        if depth(line) > MARGIN * page.height or len(rows) == _MAX_ROWS or line.size > 1.25 * body:
            break
        rows.append([line])
    return rows[:apart]


def _keys(line: Line, top: bool, index: int) -> Iterator[tuple[object, ...]]:
    """What would be the same on other pages: the text, or the text around a number that counts the pages."""
    if len(line.text) <= _MAX_LENGTH:
        yield top, line.text
        for match in _COUNTED.finditer(line.text):
            start, end = match.span(match.lastindex or 0)
            yield top, line.text[:start], line.text[end:], int(line.text[start:end]) - index
