"""What a reader returns, and how it builds it."""

import re
from collections.abc import Callable, Sequence

from irisgate.documents.columns import respelled
from irisgate.documents.document import MAX_CHARACTERS, Unread, Unreadable
from irisgate.documents.tables import Cells, Part, arrange, check_cells
from irisgate.frozen import Frozen

_EXPONENT_BASE = re.compile(r"(?<![^\W\d])(?:[ckm]?m|ft|in|yd|R|r|x)$")


class Content(Frozen):
    """The fields of a document that come from its bytes. An unread place lacks the file's name."""

    text: str
    title: str = ""
    pages: tuple[int, ...] = ()
    places: tuple[tuple[int, str], ...] = ()
    ocr: tuple[tuple[int, int], ...] = ()
    unread: tuple[Unread, ...] = ()


class Outline:
    """Headings, paragraphs and tables as Markdown, so that the same rules cut every format, and any can be a draft."""

    def __init__(self) -> None:
        self.title = ""
        self.unread: list[Unread] = []
        self.size = 0
        self._pieces: list[str] = []
        self._places: list[tuple[int, str]] = []

    def write(self, text: str, place: str) -> None:
        if place != (self._places[-1][1] if self._places else ""):
            self._places.append((self.size, place))
        self._pieces.append(text)
        self.size += len(text)
        check_characters(self.size)

    def paragraph(self, text: str, place: str, mark: str = "") -> None:
        """`mark` is that of a heading or a list item. Line breaks stay."""
        if lines := [" ".join(line.split()) for line in text.split("\n") if line.strip()]:
            self.write(mark + (" " if mark.startswith("#") else "\n").join(lines) + "\n\n", place)

    def table(self, rows: Sequence[Cells], place: Callable[[Part], str], headed: bool | None = None) -> None:
        """A sheet leaves `headed` open. Only its cells are respelled, since its other values are too."""
        check_cells(len(rows) * max(map(len, rows), default=0))
        check_characters(sum(sum(map(len, row)) for row in rows))
        within = False
        parts = list(arrange([[" ".join(cell.split()) for cell in row] for row in rows], headed))
        for part in respelled(parts) if headed is None else parts:
            if within and part.kind != "row":
                self.write("\n", place(part))
            within = part.kind != "note"
            if part.kind == "note":
                self.paragraph(part.cells[0], place(part))
                continue
            line = "| " + " | ".join(cell.replace("|", "\\|") for cell in part.cells) + " |\n"
            self.write(line + ("|" + " --- |" * len(part.cells) + "\n" if part.kind == "header" else ""), place(part))
        if within:
            self.write("\n", self._places[-1][1] if self._places else "")

    def content(self) -> Content:
        text = "".join(self._pieces).rstrip()
        return Content(text=text, title=self.title, places=tuple(self._places), unread=tuple(self.unread))


def check_characters(count: int) -> None:
    if count > MAX_CHARACTERS:
        raise Unreadable(f"holds more than the limit of {MAX_CHARACTERS:,} characters. Split it")


def raised(text: str, before: str) -> str:
    """A raised number must not run into the word or number before it: it is an exponent, or points to a note."""
    if not re.fullmatch(r"[-−]?\d[\d,–-]*", text) or _EXPONENT_BASE.search(before[-4:]):
        return text
    return f"^{text}" if before[-1:].isdigit() else f"[{text}]"
