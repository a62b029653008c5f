"""The text layer of a PDF."""

import threading
from contextlib import closing
from typing import Any

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_PAGEOBJ_IMAGE

from irisgate.documents.document import Unreadable
from irisgate.documents.text import unix_lines

MAX_PAGES = 5000
# A scan may carry a stamp or a page number as text, so little text on a large image still counts as a scan.
_SCAN_CHARACTERS = 100
_SCAN_AREA = 0.5
# PDFium is not thread safe.
_LOCK = threading.Lock()
# PDFium puts these in place of a hyphen at the end of a line.
_LINE_END_HYPHENS = str.maketrans("", "", "\x02\ufffe")


def read_pages(data: bytes) -> list[tuple[str, bool]]:
    """Each page's text, and whether the page shows something that its text lacks."""
    with _LOCK:
        try:
            with closing(pypdfium2.PdfDocument(data)) as pdf:
                if len(pdf) > MAX_PAGES:
                    raise Unreadable(f"has {len(pdf):,} pages, and the limit is {MAX_PAGES:,}. Split it")
                return [_read_page(pdf, index) for index in range(len(pdf))]
        except pypdfium2.PdfiumError as error:
            if error.err_code == FPDF_ERR_PASSWORD:
                raise Unreadable("needs a password. Save a copy without one") from error
            raise Unreadable("is damaged, or is not a PDF. Export it again") from error


def _read_page(pdf: Any, index: int) -> tuple[str, bool]:
    with closing(pdf[index]) as page, closing(page.get_textpage()) as layer:
        text = unix_lines(layer.get_text_range()).translate(_LINE_END_HYPHENS).strip()
        if len(text) >= _SCAN_CHARACTERS:
            return text, False
        if not text:
            return text, any(True for _ in page.get_objects())
        boxes = [image.get_bounds() for image in page.get_objects(filter=[FPDF_PAGEOBJ_IMAGE])]
        area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
        return text, area > _SCAN_AREA * page.get_width() * page.get_height()
