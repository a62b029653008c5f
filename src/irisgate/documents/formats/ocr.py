"""Reading a picture of text with Tesseract, a program that the user installs."""

import os
import shutil
import subprocess
from itertools import groupby
from statistics import mean, median

from irisgate.documents.document import Unreadable
from irisgate.documents.formats.lines import Line
from irisgate.documents.formats.margins import Page

_SECONDS = 300
# Tesseract's confidence in a word runs from 0 to 100.
_LEGIBLE = 70
_INSTALL = "apt install tesseract-ocr tesseract-ocr-spa"
_NO_TEXT = "is a picture in which OCR finds no legible text. Scan it again more sharply, or type it"


def program() -> str:
    if found := shutil.which("tesseract"):
        return found
    raise Unreadable(f"has no text layer, so it is probably a scan. Install Tesseract to read it: `{_INSTALL}`")


def recognise(picture: bytes) -> list[Page]:
    """The pages of a PNG, JPEG, TIFF or PGM file. Pass nothing else: Tesseract takes it for a list of files to open."""
    command = [program(), "stdin", "stdout", "-l", "eng+spa", "--psm", "1", "-c", "tessedit_create_tsv=1"]
    try:
        done = subprocess.run(
            command, input=picture, capture_output=True, timeout=_SECONDS, env=os.environ | {"OMP_THREAD_LIMIT": "1"}
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unreadable("is a scan, and Tesseract did not finish reading it. Try again, or split it") from error
    if done.returncode:
        raise Unreadable(f"is a picture that Tesseract could not open. Check the file, and the languages: `{_INSTALL}`")
    rows = [line.split("\t") for line in done.stdout.decode(errors="replace").split("\n")[1:]]
    pages = [_page(list(page)) for _, page in groupby((row for row in rows if len(row) == 12), key=lambda row: row[1])]
    if not any(page.lines for page in pages):
        raise Unreadable(_NO_TEXT)
    return pages


def _page(rows: list[list[str]]) -> Page:
    """A row has level, page, block, paragraph, line, word, left, top, width, height, confidence and text."""
    words = [row for row in rows if row[11].strip()]
    if words and mean(float(word[10]) for word in words) < _LEGIBLE:
        raise Unreadable(_NO_TEXT)
    found = [[_word(row) for row in line] for _, line in groupby(words, key=lambda row: row[2:5])]
    spread = [(line[-1].left - line[0].left, abs(line[-1].top - line[0].top)) for line in found]
    if sum(across for across, _ in spread) < sum(down for _, down in spread):  # It lies on its side or on its head.
        texts = [" ".join(word.text for word in line) for line in found]
        return Page([Line(text, 0, n, len(text), n + 1) for n, text in enumerate(texts)], len(texts), ocr=True)
    # The height of a word depends on its letters, so all lines get the same.
    size = 1.2 * median(max(word.size for word in line) for line in found) if found else 0
    lines: list[Line] = []
    for line in found:
        bottom = median(word.bottom for word in line)
        for place, word in enumerate(line):
            if place and word.left - lines[-1].right < 1.2 * size:
                lines[-1].text, lines[-1].right = f"{lines[-1].text} {word.text}", word.right
            else:
                lines.append(Line(word.text, word.left, bottom - size, word.right, bottom))
    return Page(lines, float(rows[0][9]), ocr=True)


def _word(row: list[str]) -> Line:
    left, top, width, height = map(float, row[6:10])
    return Line(row[11].strip(), left, top, left + width, top + max(height, 1))
