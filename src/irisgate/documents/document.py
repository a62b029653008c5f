"""What a user declares, and what is read from it."""

from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field, model_validator

from irisgate.frozen import Frozen

MAX_CHARACTERS = 120_000_000
MAX_DEPTH = 200

Format = Literal["text", "markdown", "pdf", "json", "csv", "docx", "xlsx", "html", "eml", "image"]


class Source(Frozen):
    """A file, folder or glob by its `path`, or a `text` given directly.

    `id` is the name under which it is shown. A claim is never more credible than the `reliability` of its best source.
    """

    id: str | None = None
    path: str | None = None
    text: str | None = None
    reliability: float = Field(default=1.0, ge=0, le=1)

    @model_validator(mode="after")
    def _path_or_text(self) -> Self:
        if (self.path is None) == (self.text is None):
            raise ValueError("a source needs either a path or a text")
        if "\0" in (self.path or ""):
            raise ValueError("a path cannot hold a null character")
        return self


class Unread(Frozen):
    """A page or a file that holds something which could not be read."""

    place: str
    reason: str


class Document(Frozen):
    """The text of one file. `pages` holds the offset at which each page starts, where there are pages."""

    name: str
    sha256: str
    format: Format
    text: str
    pages: tuple[int, ...] = ()
    unread: tuple[Unread, ...] = ()
    reliability: float = 1.0
    # What the file calls itself outside its text, as in a running header. It serves where the text has no title.
    title: str = ""
    # The offset at which each locator starts to hold. An empty one leaves it to the page or the line.
    places: tuple[tuple[int, str], ...] = ()
    # The spans of the text that come from OCR.
    ocr: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True, slots=True)
class Passage:
    """One sentence of a source. `number` is its place in the material, and `source` that of its document."""

    number: int
    source: int
    quote: str
    locator: str
    reading: str
    heading: str
    title: str
    is_heading: bool = False
    # The offset of the quote in its document's text.
    start: int = 0
    # For a row of a table: each header with its cell, empty ones too, and a number that the table's rows share.
    cells: tuple[tuple[str, str], ...] = ()
    table: int | None = None
    ocr: bool = False

    @property
    def setting(self) -> str:
        """What the passage is about, beyond its own words."""
        return f"{self.title} {self.heading}"


class Unreadable(Exception):
    """A file cannot be read. The message goes after its name, and gives the cause and the remedy."""


class Blank(Unreadable):
    """A file holds nothing."""

    def __init__(self) -> None:
        super().__init__("is empty. Name a file that holds text")


class NeedsPassword(Unreadable):
    def __init__(self) -> None:
        super().__init__("needs a password. Save a copy without one")


class TooDeep(Unreadable):
    def __init__(self) -> None:
        super().__init__(f"is nested deeper than the limit of {MAX_DEPTH} levels. Save it with a flatter structure")
