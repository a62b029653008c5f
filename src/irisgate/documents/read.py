"""From declared sources to documents."""

import glob
import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Literal

from irisgate.cache import Cache, key
from irisgate.documents.document import Blank, Document, Source, TooDeep, Unread, Unreadable
from irisgate.documents.jsontext import is_json
from irisgate.documents.text import decode, unix_lines
from irisgate.errors import UsageError
from irisgate.frozen import printable

MAX_BYTES = 200_000_000
MAX_CHARACTERS = 30_000_000
MAX_FILES = 10_000
_MARKDOWN = {".md", ".markdown", ".mdown", ".mdx"}
_OFFICE = {".doc", ".docx", ".odt", ".rtf", ".xls", ".xlsx", ".ods", ".ppt", ".pptx", ".odp", ".pages"}


def read_sources(sources: Sequence[Source], cache: Cache | None = None) -> tuple[list[Document], list[Unread]]:
    """A source that is named must be readable. In a folder or a glob, a file that is not is listed as unread."""
    if not sources:
        raise UsageError("No source was given. Name at least one file or folder.")
    documents: list[Document] = []
    unread: list[Unread] = []
    size = 0
    for number, source in enumerate(sources, 1):
        for found in _read_source(source, number, cache):
            if isinstance(found, Unread):
                unread.append(found)
                continue
            documents.append(found.model_copy(update={"reliability": source.reliability}))
            size += len(found.text)
            if size > MAX_CHARACTERS:
                raise UsageError(f"The sources hold more than {MAX_CHARACTERS:,} characters. Declare fewer at a time.")
    if not documents:
        cause = f" {unread[0].place} {unread[0].reason}." if unread else ""
        raise UsageError(f"The sources hold no readable text.{cause} Name text, Markdown or PDF files.")
    return documents, unread


def read_file(path: str, name: str | None = None, cache: Cache | None = None) -> Document:
    """One file that the user named. It may be a pipe."""
    try:
        return _read_path(path, name or printable(path), cache)
    except Unreadable as error:
        raise UsageError(f"{printable(path)} {error}.") from error


def read_bytes(data: bytes, name: str) -> Document:
    """What came on standard input."""
    try:
        return _parse(data, name, "", None)
    except Unreadable as error:
        raise UsageError(f"{name.capitalize()} {error}.") from error


def _read_source(source: Source, number: int, cache: Cache | None) -> Iterator[Document | Unread]:
    if source.path is None:
        name, text = source.id or f"text {number}", source.text or ""
        if not text.strip():
            raise UsageError(f"The source '{name}' is empty. Give it some text, or leave it out.")
        digest = hashlib.sha256(text.encode()).hexdigest()
        yield Document(name=name, sha256=digest, format=_text_format(text, ""), text=text)
        return
    path = source.path if os.path.lexists(source.path) else os.path.expanduser(source.path)
    matches = [path] if os.path.lexists(path) else sorted(glob.glob(path, recursive=True))
    if not matches or (matches == [path] and not os.path.isdir(path)):
        yield read_file(path, source.id, cache)
        return
    files, closed = _files_under(matches)
    yield from closed
    for file in files:
        try:
            if not os.path.isfile(file):
                raise Unreadable("is not a plain file. Name it on its own, or move it away")
            yield _read_path(file, printable(file), cache)
        except Blank:
            continue
        except Unreadable as error:
            yield Unread(place=printable(file), reason=str(error))


def _files_under(paths: Sequence[str]) -> tuple[list[str], list[Unread]]:
    """Hidden files and folders are not material. A link to a folder is listed, and so is reported as unread."""
    files = dict.fromkeys(path for path in paths if not os.path.isdir(path))
    closed: list[Unread] = []

    def report(error: OSError) -> None:
        closed.append(Unread(place=printable(error.filename), reason=f"cannot be opened: {error.strerror}"))

    for path in filter(os.path.isdir, paths):
        for folder, folders, names in os.walk(path, onerror=report):
            folders[:] = [name for name in folders if not name.startswith(".")]
            links = [name for name in folders if os.path.islink(os.path.join(folder, name))]
            files.update((os.path.join(folder, name), None) for name in names + links if not name.startswith("."))
            if len(files) > MAX_FILES:
                break
    if len(files) > MAX_FILES:
        raise UsageError(f"A source covers more than {MAX_FILES:,} files. Name a smaller folder.")
    return sorted(files), closed


def _read_path(path: str, name: str, cache: Cache | None) -> Document:
    try:
        with open(path, "rb") as file:
            _check_size(size := os.fstat(file.fileno()).st_size)
            data = file.read() if size else file.read(MAX_BYTES + 1)  # A pipe has no size.
    except (FileNotFoundError, ValueError) as error:
        raise Unreadable("does not exist. Check the path") from error
    except OSError as error:
        raise Unreadable(f"cannot be read: {error.strerror}. Check the path and its permissions") from error
    return _parse(data, name, Path(path).suffix.lower(), cache)


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Unreadable(f"is larger than the limit of {MAX_BYTES // 10**6} MB. Split it")


def _parse(data: bytes, name: str, suffix: str, cache: Cache | None) -> Document:
    _check_size(len(data))
    digest = hashlib.sha256(data).hexdigest()
    if data and (suffix == ".pdf" or data.startswith(b"%PDF-")):
        document = _parse_pdf(data, name, digest, cache)
    elif suffix in _OFFICE:
        raise Unreadable(f"is a {suffix} file, which IRIS does not read. Export it as a PDF or as text")
    else:
        text = unix_lines(decode(data)[0])
        document = Document(name=name, sha256=digest, format=_text_format(text, suffix), text=text)
    if not document.text.strip():
        if document.unread:
            raise Unreadable("has no text layer, so it is probably a scan. Run OCR on it first")
        raise Blank("is empty. Name a file that holds text")
    return document


def _text_format(text: str, suffix: str) -> Literal["text", "markdown", "json"]:
    """What is not valid JSON is read as the text that it is."""
    if suffix in _MARKDOWN:
        return "markdown"
    try:
        return "json" if is_json(text) else "text"
    except TooDeep:
        if suffix == ".json":
            raise
        return "text"


def _parse_pdf(data: bytes, name: str, digest: str, cache: Cache | None) -> Document:
    def extract() -> bytes:
        from irisgate.documents.pdf import read_pages

        return json.dumps(read_pages(data)).encode()

    pages = json.loads(cache.remember(key("pdf", digest), extract) if cache else extract())
    return Document(
        name=name,
        sha256=digest,
        format="pdf",
        text="\n".join(text for text, _ in pages),
        pages=(0, *accumulate(len(text) + 1 for text, _ in pages[:-1])),
        unread=tuple(
            Unread(place=f"{name}, page {number}", reason="is an image without a text layer. Run OCR on it")
            for number, (_, unread) in enumerate(pages, 1)
            if unread
        ),
    )
