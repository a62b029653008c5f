"""The text of a PDF, from its text layer or else through OCR."""

import os
import re
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Any

import pypdfium2
from pypdfium2 import raw

from irisgate.documents.document import NeedsPassword, Unread, Unreadable
from irisgate.documents.formats import ocr
from irisgate.documents.formats.flow import flow
from irisgate.documents.formats.lines import Line, TextLayer
from irisgate.documents.formats.margins import MARGIN, Page
from irisgate.documents.formats.outline import Content, check_characters
from irisgate.documents.formats.streams import Streams

_MAX_PAGES = 5000
# A scan may carry a stamp or a page number as text, so little text on a large image still counts as a scan.
_SCAN_CHARACTERS = 100
_SCAN_AREA = 0.5
_MAX_PIXELS = 20_000_000
_DOTS_PER_INCH = 300
# A scanned page is blank if no more than this share of it is dark, at a resolution where specks fade.
_GLANCE = 50
_SPECKS = 0.00005
_MAX_ENTRIES = 2000
_NO_LETTER = re.compile("[\0-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_DAMAGED = "is damaged. Export the file again"
# PDFium is not thread safe.
_LOCK = threading.RLock()


def read(data: bytes) -> Content:
    with _opened(data) as pdf:
        pages: list[Page] = []
        scans, unread, size = [], {}, 0
        with _LOCK:
            if len(pdf) > _MAX_PAGES:
                raise Unreadable(f"has {len(pdf):,} pages, and the limit is {_MAX_PAGES:,}. Split it")
            streams = Streams(data)
            for index in range(len(pdf)):
                page, is_scan, damaged = _read_page(pdf, index, streams)
                pages.append(page)
                check_characters(size := size + sum(len(line.text) for line in page.lines))
                if damaged:
                    unread[index] = _DAMAGED
                elif is_scan:
                    scans.append(index)
        for index, found in zip(scans, _recognised(pdf, scans), strict=True):
            if isinstance(found, Page):
                pages[index] = found
            else:
                unread[index] = str(found)
    places = tuple(Unread(place=f"page {index + 1}", reason=unread[index]) for index in sorted(unread))
    return flow(pages).model_copy(update={"unread": places})


@contextmanager
def _opened(data: bytes) -> Iterator[Any]:
    try:
        with _LOCK:
            pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in {raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY}:
            raise NeedsPassword from error
        raise Unreadable("is damaged, or is not a PDF. Export it again") from error
    try:
        yield pdf
    finally:
        with _LOCK:
            pdf.close()


def _read_page(pdf: Any, index: int, streams: Streams) -> tuple[Page, bool, bool]:
    """The page, whether it shows something that its text lacks, and whether it is damaged."""
    found = streams.inspect(index)
    try:
        with closing(pdf[index]) as page, closing(page.get_textpage()) as handle:
            layer = TextLayer(page, handle)
            if len(_NO_LETTER.findall(layer.text)) > 0.3 * len(layer.text):  # Its fonts do not name their letters.
                return Page([], page.get_height()), True, found.damaged
            lines = layer.lines()
            drawn = raw.FPDFPage_CountObjects(page) > 0
            damaged = found.damaged or (not drawn and streams.is_garbled(index))
            by_ocr = _is_invisible(handle)
            is_scan = not by_ocr and _is_scan(page, lines) if lines else drawn
            for text, box in found.entries[:_MAX_ENTRIES]:
                _insert(Line(text, *layer.turned(*box)), lines)
            return Page(lines, page.get_height(), by_ocr), is_scan, damaged
    except pypdfium2.PdfiumError:
        return Page([], 1), False, True


def _is_scan(page: Any, lines: Sequence[Line]) -> bool:
    height = page.get_height()
    if sum(len(line.text) for line in lines if MARGIN * height < line.top < (1 - MARGIN) * height) >= _SCAN_CHARACTERS:
        return False
    boxes = [image.get_bounds() for image in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE])]
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(area > _SCAN_AREA * page.get_width() * height)


def _is_invisible(handle: Any) -> bool:
    """Whether the text is what an earlier OCR laid over a scan."""
    text = raw.FPDFText_GetTextObject(handle, 0)
    return bool(text) and raw.FPDFTextObj_GetTextRenderMode(text) == raw.FPDF_TEXTRENDERMODE_INVISIBLE


def _insert(entry: Line, lines: list[Line]) -> None:
    """A form's value goes after the label on its left, or else after the line above it."""
    labels = [line for line in lines if line.is_level_with(entry) and line.left < entry.left]
    if labels:
        label = max(labels, key=lambda line: line.left)
        text, blanks = re.subn(r"_{3,}", lambda _: f" {entry.text} ", label.text, count=1)
        label.text = " ".join(text.split()) if blanks else f"{label.text} {entry.text}"
    else:
        lines.insert(max((i + 1 for i, line in enumerate(lines) if line.top < entry.top), default=0), entry)


def _recognised(pdf: Any, scans: Sequence[int]) -> list[Page | Unreadable]:
    def recognise(index: int) -> Page | Unreadable:
        try:
            if _picture(pdf, index, _GLANCE)[1] <= _SPECKS:
                return Page([], 1) if _shows_its_images(pdf, index) else Unreadable(_DAMAGED)
            ocr.program()
            return ocr.recognise(_picture(pdf, index, _DOTS_PER_INCH)[0])[0]
        except Unreadable as error:
            return error
        except (pypdfium2.PdfiumError, ValueError):  # The page cannot be drawn.
            return Unreadable(_DAMAGED)

    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    try:
        return list(pool.map(recognise, scans))
    finally:
        pool.shutdown(cancel_futures=True)


def _shows_its_images(pdf: Any, index: int) -> bool:
    """An image that cannot be decoded leaves a page as white as a blank one."""
    with _LOCK, closing(pdf[index]) as page:
        try:
            for image in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]):
                image.get_bitmap().close()
        except pypdfium2.PdfiumError:
            return False
    return True


def _picture(pdf: Any, index: int, dots_per_inch: int) -> tuple[bytes, float]:
    """The page as a PGM file, and the share of it that is not paper."""
    with _LOCK, closing(pdf[index]) as page:
        scale = min(dots_per_inch / 72, (_MAX_PIXELS / (page.get_width() * page.get_height())) ** 0.5)
        with closing(page.render(scale=scale, grayscale=True)) as bitmap:
            pixels = bitmap.to_numpy().reshape(bitmap.height, bitmap.width)
            return b"P5 %d %d 255\n" % (bitmap.width, bitmap.height) + pixels.tobytes(), float((pixels < 215).mean())
