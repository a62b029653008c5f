"""From the bytes of a file to documents. The bytes choose the format where they can, and the name where they cannot."""

import hashlib
import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from irisgate.cache import Cache, key
from irisgate.documents.csvtext import is_csv
from irisgate.documents.document import Blank, Document, Format, NeedsPassword, TooDeep, Unread, Unreadable
from irisgate.documents.jsontext import is_json, is_json_lines
from irisgate.documents.text import decode, unix_lines

if TYPE_CHECKING:
    from irisgate.documents.formats.outline import Content

_MAX_FORWARDS = 20
_MAX_ATTACHMENTS = 1000
_MARKDOWN = {".md", ".markdown", ".mdown", ".mdx"}
_WORD = {".docx", ".docm", ".dotx"}
_EXCEL = {".xlsx", ".xlsm", ".xltx"}
_EXPORTS = {
    **dict.fromkeys([".doc", ".odt", ".rtf", ".pages"], "DOCX or PDF"),
    **dict.fromkeys([".xls", ".xlsb", ".ods", ".numbers"], "XLSX or CSV"),
    **dict.fromkeys([".ppt", ".pptx", ".odp"], "PDF"),
    ".msg": "EML or PDF",
}
_PICTURES = (b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"II*\0", b"MM\0*")
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_HTML = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)\b", re.I)
_MAIL = re.compile(rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*){1,200}?(?i:MIME-Version|Message-ID):")


def parse(data: bytes, name: str, suffix: str, cache: Cache | None, depth: int = 0) -> Iterator[Document | Unread]:
    """The file's own document comes first. An e-mail's attachments follow, and are read only when asked for."""
    digest = hashlib.sha256(data).hexdigest()
    if suffix not in {".eml", ".mht", ".mhtml"} and not (suffix == "" and _MAIL.match(data[:50_000])):
        yield _with_text(_document(data, name, digest, suffix, cache))
        return
    from irisgate.documents.formats import mail

    content, attachments = mail.read(data)
    if depth > _MAX_FORWARDS or len(attachments) > _MAX_ATTACHMENTS:
        limits = f"{_MAX_ATTACHMENTS:,} attachments, or {_MAX_FORWARDS} messages within each other"
        raise Unreadable(f"has more than the limit of {limits}. Save the attachments as files")
    if content.text or not attachments:
        yield _with_text(_named(content, name, digest, "eml"))
    for label, attached in attachments:
        inner = f"{name}, attachment {label}"
        try:
            yield from parse(attached, inner, PurePosixPath(label).suffix.lower(), cache, depth + 1)
        except Blank:
            continue
        except Unreadable as error:
            yield Unread(place=inner, reason=str(error))


def text_format(text: str, suffix: str = "") -> Format:
    """What is not valid JSON is read as the text that it is."""
    if suffix in _MARKDOWN:
        return "markdown"
    if suffix in {".csv", ".tsv"}:
        return "csv"
    try:
        if is_json(text) or is_json_lines(text):
            return "json"
    except TooDeep:
        if suffix == ".json":
            raise
    return "csv" if suffix in {"", ".txt"} and is_csv(text) else "text"


def _document(data: bytes, name: str, digest: str, suffix: str, cache: Cache | None) -> Document:
    def remembered(kind: Format, read: Callable[[bytes], "Content"]) -> Document:
        from irisgate.documents.formats.outline import Content

        entry = key(kind, digest)
        if cache and (kept := cache.get([entry]).get(entry)):
            return _named(Content.model_validate_json(kept), name, digest, kind)
        content = read(data)
        if cache and not any("Tesseract" in item.reason for item in content.unread):  # It may be there next time.
            cache.put({entry: content.model_dump_json().encode()})
        return _named(content, name, digest, kind)

    if not data:
        raise Blank
    if data.startswith(b"%PDF-") or suffix == ".pdf":
        return remembered("pdf", _pdf)
    if data.startswith(_PICTURES) and len(data) > 12:
        return remembered("image", _picture)
    if data.startswith(_COMPOUND_FILE) and "EncryptedPackage".encode("utf-16-le") in data:
        raise NeedsPassword
    if data.startswith(b"PK\3\4") and suffix != ".xlsb":
        if suffix in _WORD or (suffix not in _EXCEL and b"word/document" in data and suffix in {"", ".doc"}):
            return remembered("docx", _docx)
        if suffix in _EXCEL or (b"xl/workbook.xml" in data and suffix in {"", ".xls"}):
            return remembered("xlsx", _xlsx)
    if suffix in _EXPORTS:
        raise Unreadable(f"is a {suffix} file, which IRIS does not read. Export it as {_EXPORTS[suffix]}")
    if suffix in _WORD | _EXCEL:
        raise Unreadable(f"is damaged, or is not a {suffix} file. Export it again")
    text = unix_lines(decode(data)[0])
    if suffix in {".html", ".htm", ".xhtml"} or (suffix not in _MARKDOWN and _HTML.match(text)):
        return remembered("html", lambda _: _html(text))
    return Document(name=name, sha256=digest, format=text_format(text, suffix), text=text)


def _named(content: "Content", name: str, digest: str, kind: Format) -> Document:
    unread = tuple(Unread(place=f"{name}, {item.place}", reason=item.reason) for item in content.unread)
    return Document(name=name, sha256=digest, format=kind, **(dict(content) | {"unread": unread}))


def _with_text(document: Document) -> Document:
    if document.text.strip():
        return document
    if document.unread:
        first = document.unread[0]
        raise Unreadable(f"holds no readable text: {first.place.removeprefix(f'{document.name}, ')} {first.reason}")
    raise Blank


def _pdf(data: bytes) -> "Content":
    from irisgate.documents.formats import pdf

    return pdf.read(data)


def _picture(data: bytes) -> "Content":
    from irisgate.documents.formats import flow, ocr

    return flow.flow(ocr.recognise(data))


def _docx(data: bytes) -> "Content":
    from irisgate.documents.formats import docx, office

    with office.opened(data, "a Word document") as package:
        return docx.read(package)


def _xlsx(data: bytes) -> "Content":
    from irisgate.documents.formats import office, xlsx

    with office.opened(data, "an Excel workbook") as package:
        return xlsx.read(package)


def _html(text: str) -> "Content":
    from irisgate.documents.formats import webpage

    content = webpage.read(text)
    if not content.text and re.search(r"(?i)<(?:script|img|iframe|frame)\b", text):
        raise Unreadable("shows only what scripts, frames or pictures give it. Print it to a PDF from your browser")
    return content
