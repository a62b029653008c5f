"""What PDFium does not tell about a PDF: which pages are damaged, and what was typed into a form."""

import io
import zlib
from dataclasses import dataclass, field
from typing import Any

import pikepdf

from irisgate.documents.document import Unreadable

_MAX_PAGE_BYTES = 200_000_000
_OPERATORS = frozenset(
    """b B b* B* BDC BI BMC BT BX c cm CS cs d d0 d1 Do DP EI EMC ET EX f F f* G g gs h i ID j J K k l m M MP n q Q re
    RG rg ri s S SC sc SCN scn sh T* Tc Td TD Tf Tj TJ TL Tm Tr Ts Tw Tz v w W W* y ' \"""".split()  # noqa: SIM905
)
_MAX_PARSED = 100_000
_HIDDEN = 0b100010


@dataclass
class Inspection:
    damaged: bool = False
    # What each filled field or typed note says, and its left, bottom, right and top.
    entries: list[tuple[str, list[float]]] = field(default_factory=list)


class Streams:
    """A file that only PDFium can open is not inspected."""

    def __init__(self, data: bytes) -> None:
        self._whole: set[tuple[int, int]] = set()
        try:
            self._pdf = pikepdf.open(io.BytesIO(data), inherit_page_attributes=False)
            self._pages = list(self._pdf.pages)
        except (pikepdf.PdfError, pikepdf.PasswordError, RuntimeError):
            self._pages = []

    def inspect(self, index: int) -> Inspection:
        if index >= len(self._pages):
            return Inspection()
        page = self._pages[index].obj
        try:
            whole = all(map(_is_whole, _contents(page))) and not _lost_contents(page) and self._has_whole_forms(page)
            return Inspection(not whole, _entries(page))
        except (pikepdf.PdfError, zlib.error, RuntimeError):
            return Inspection(damaged=True)

    def is_garbled(self, index: int) -> bool:
        """Whether a page on which PDFium finds nothing holds something that is no instruction to draw."""
        if index >= len(self._pages):
            return False
        if sum(len(stream.read_raw_bytes()) for stream in _contents(self._pages[index].obj)) > _MAX_PARSED:
            return True
        try:
            self._pdf.get_warnings()
            operators = {str(instruction.operator) for instruction in pikepdf.parse_content_stream(self._pages[index])}
        except (pikepdf.PdfError, TypeError, ValueError, RuntimeError):
            return True
        return not operators <= _OPERATORS or bool(self._pdf.get_warnings())

    def _has_whole_forms(self, page: Any) -> bool:
        """A page may draw its text through forms, which pages share. Each is unpacked once."""
        resources = page.get("/Resources")
        drawn = resources.get("/XObject") if isinstance(resources, pikepdf.Dictionary) else None
        for _, form in drawn.items() if isinstance(drawn, pikepdf.Dictionary) else ():
            if isinstance(form, pikepdf.Stream) and form.get("/Subtype") == "/Form" and form.objgen not in self._whole:
                if not _is_whole(form):
                    return False
                self._whole.add(form.objgen)
        return True


def _contents(page: Any) -> list[Any]:
    contents = page.get("/Contents")
    return [] if contents is None else list(contents) if isinstance(contents, pikepdf.Array) else [contents]


def _lost_contents(page: Any) -> bool:
    """Whether the page refers to contents that the file lacks."""
    return page.get("/Contents") is None and b"/Contents" in page.unparse(resolved=True)


def _is_whole(stream: Any) -> bool:
    if not isinstance(stream, pikepdf.Stream):
        return False
    filters = stream.get("/Filter")
    if filters is None or (list(filters) if isinstance(filters, pikepdf.Array) else [filters]) != ["/FlateDecode"]:
        stream.read_bytes(pikepdf.StreamDecodeLevel.specialized)
        return True
    packed, inflater = stream.read_raw_bytes(), zlib.decompressobj()
    content = inflater.decompress(packed, _MAX_PAGE_BYTES)
    if len(content) == _MAX_PAGE_BYTES:
        raise Unreadable(
            f"has a page that unpacks to more than the limit of {_MAX_PAGE_BYTES // 10**6} MB. Export it again"
        )
    # Some programs leave out the checksum at the end.
    return inflater.eof or not packed.strip() or content.rstrip().endswith((b"Q", b"EMC"))


def _entries(page: Any) -> list[tuple[str, list[float]]]:
    entries = []
    notes = page.get("/Annots")
    for note in notes if isinstance(notes, pikepdf.Array) else ():
        if not isinstance(note, pikepdf.Dictionary) or note.get("/Subtype") not in ("/Widget", "/FreeText"):
            continue
        try:
            holder = note if "/V" in note else note.get("/Parent", note)
            value = note.get("/Contents") if note.Subtype == "/FreeText" else holder.get("/V")
            if isinstance(value, pikepdf.Name):  # A box to tick.
                value = pikepdf.String("☐" if note.get("/AS", value) == "/Off" else "☒")
            if isinstance(value, pikepdf.String) and str(value).strip() and not int(note.get("/F", 0)) & _HIDDEN:
                x0, y0, x1, y1 = map(float, note.Rect)
                entries.append((" ".join(str(value).split()), [min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)]))
        except (AttributeError, TypeError, ValueError):
            continue  # No viewer shows an entry that has no place.
    return entries
