"""The runs of text on a PDF page, in the order in which the page draws them."""

import ctypes
import math
import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from pypdfium2 import raw

from irisgate.documents.formats.outline import raised

SOFT_HYPHEN = "\u00ad"
# PDFium puts one of these in place of a hyphen at the end of a line, and leaves the line break out.
_HYPHENS = "\x02\ufffe"
_LINE = re.compile(rf"[^\s{_HYPHENS}][^\r\n{_HYPHENS}]*+[{_HYPHENS}]?")
_LETTER = re.compile(r"[^\W\d]")
_CONTROL = re.compile(r"[\0-\x08\x0e-\x1b]")
_WORD = re.compile(r"\S+")
_TRAILING_NUMBER = re.compile(r"\d{1,3}(?:,\d{1,2}){0,3}(?=[.,;:)]*$)")
# In heights of a line: the gap that parts two cells, one that does so between runs, and a character of prose.
_GAP = 0.9
_NARROW_GAP = 0.45
_PROSE_WIDTH = 0.5

Box = tuple[float, float, float, float]


@dataclass(slots=True)
class Line:
    """A line of text, or the part of one between wide gaps. `top` grows downwards."""

    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def size(self) -> float:
        return self.bottom - self.top

    def extend(self, other: "Line", space: str) -> None:
        if len(self.text) <= 3 and other.size > self.size:  # It began with a bullet, or with the number of a note.
            self.top, self.bottom = other.top, other.bottom
        self.text += space + other.text
        self.right = max(self.right, other.right)

    def is_level_with(self, other: "Line") -> bool:
        return min(self.bottom, other.bottom) - max(self.top, other.top) > 0.5 * min(self.size, other.size)


class TextLayer:
    def __init__(self, page: Any, layer: Any) -> None:
        self._layer = layer.raw
        self._rectangle = raw.FS_RECTF()
        self._pointer = ctypes.byref(self._rectangle)
        self._matrix, self._origin = raw.FS_MATRIX(), (ctypes.c_double(), ctypes.c_double())
        self._turns, self._frame = page.get_rotation() // 90, page.get_bbox()
        self.text: str = layer.get_text_range()
        if len(self.text) != (count := layer.count_chars()):  # Each character must be at its own index.
            codes = (raw.FPDFText_GetUnicode(self._layer, index) for index in range(count))
            self.text = "".join(chr(code) if 0 < code < 0x110000 else "\ufffd" for code in codes)

    def lines(self) -> list[Line]:
        """Only a line that is drawn in several runs, or is stretched, is measured word by word."""
        lines: list[Line] = []
        for match in _LINE.finditer(self.text):
            text, start = match[0].rstrip(), match.start()
            line = self._line(text, start)
            stretched = line.right - line.left > _PROSE_WIDTH * line.size * len(text) or "   " in text
            parts = [line]
            if stretched or raw.FPDFText_CountRects(self._layer, start, len(text)) > 1:
                upright = abs(self._baseline(start + len(text) - 1) - self._baseline(start)) < line.size
                parts = self._parts(start, start + len(text)) if upright else parts
            if (
                lines
                and lines[-1].is_level_with(parts[0])
                and -1 < parts[0].left - lines[-1].right < _NARROW_GAP * line.size
            ):
                # PDFium ends a line after raised or lowered text.
                space = " " * (parts[0].left - lines[-1].right > 0.1 * line.size)
                lines[-1].extend(parts.pop(0), space)
            lines += parts
        return [_tidied(line) for line in lines]

    def turned(self, left: float, bottom: float, right: float, top: float) -> Box:
        """From the page's own coordinates to those of a reader: left, top, right and bottom."""
        x0, y0, x1, y1 = self._frame
        box, height, width = (left - x0, y1 - top, right - x0, y1 - bottom), y1 - y0, x1 - x0
        for _ in range(self._turns):
            box, height, width = (height - box[3], box[0], height - box[1], box[2]), width, height
        return box

    def _parts(self, start: int, end: int) -> list[Line]:
        matches = list(_WORD.finditer(self.text, start, end))
        words = [self._word(match) for match in matches]
        gaps = [after.left - before.right for before, after in pairwise(words)]
        # The words of a justified line may be far apart, but evenly so.
        even = len(gaps) > 1 and max(gaps) - min(gaps) < 0.1 * words[0].size
        justified = even and sum(word.text[0].islower() for word in words) >= len(words) / 3
        parts = words[:1]
        for word, gap, (before, match) in zip(words[1:], gaps, pairwise(matches), strict=True):
            size = max(word.size, parts[-1].size)
            narrow = gap > _NARROW_GAP * size and self._run(before.end() - 1) != self._run(match.start())
            if not justified and (gap > _GAP * size or (narrow and before[0][-1] not in ".:;,")):
                parts.append(word)
            else:
                parts[-1].extend(word, " ")
        return parts

    def _word(self, match: re.Match[str]) -> Line:
        word = self._line(match[0], match.start())
        if number := _TRAILING_NUMBER.search(word.text, 1):
            base = self._baseline(match.start())
            for cut in range(*number.span()):
                if self._baseline(match.start() + cut) < base - 0.2 * word.size:
                    stem = word.text[:cut]
                    word.text = stem + raised(word.text[cut : number.end()], stem) + word.text[number.end() :]
                    break
        return word

    def _line(self, text: str, start: int) -> Line:
        """The boxes of characters differ from font to font, so the height comes from the size of the type."""
        first, last = self._box(start), self._box(start + len(text) - 1)
        letter = _LETTER.search(text)
        typical = start + (letter.start() if letter else 0)
        raw.FPDFText_GetMatrix(self._layer, typical, ctypes.byref(self._matrix))
        em = abs(raw.FPDFText_GetFontSize(self._layer, typical)) * math.hypot(self._matrix.c, self._matrix.d)
        if em < 0.4 * (first[3] - first[1]) or em < 1:  # A font of bitmaps has a scale of its own.
            em = max(first[3] - first[1], 1)
        baseline = self._baseline(typical)
        return Line(text, min(first[0], last[0]), baseline - 0.9 * em, max(first[2], last[2]), baseline + 0.25 * em)

    def _baseline(self, index: int) -> float:
        x, y = self._origin
        raw.FPDFText_GetCharOrigin(self._layer, index, x, y)
        return self.turned(x.value, y.value, x.value, y.value)[1]

    def _run(self, index: int) -> int | None:
        """Tells apart the instructions that draw the characters."""
        return ctypes.cast(raw.FPDFText_GetTextObject(self._layer, index), ctypes.c_void_p).value

    def _box(self, index: int) -> Box:
        raw.FPDFText_GetLooseCharBox(self._layer, index, self._pointer)
        found = self._rectangle
        return self.turned(found.left, found.bottom, found.right, found.top)


def _tidied(line: Line) -> Line:
    text = line.text[:-1] + SOFT_HYPHEN if line.text[-1] in _HYPHENS else line.text
    text = _CONTROL.sub("\ufffd", text)
    line.text = " ".join(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").split())
    return line
