"""From declared sources to documents."""

import glob
import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from irisgate.cache import Cache
from irisgate.documents.document import MAX_CHARACTERS, Blank, Document, Source, Unread, Unreadable
from irisgate.documents.parse import parse, text_format
from irisgate.errors import UsageError
from irisgate.frozen import printable

MAX_BYTES = 200_000_000
MAX_FILES = 10_000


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
        raise UsageError(f"The sources hold no readable text.{cause} Name files that hold text.")
    return documents, unread


def read_file(path: str, name: str | None = None, cache: Cache | None = None) -> Document:
    """One file that the user named. It may be a pipe."""
    with _naming(printable(path)):
        return _own(_read_path(path, name or printable(path), cache))


def read_bytes(data: bytes, name: str) -> Document:
    """What came on standard input."""
    with _naming(name.capitalize()):
        return _own(_parse(data, name, "", None))


def read_named(data: bytes, name: str, cache: Cache | None) -> list[Document | Unread]:
    """A file that was sent, with any attachments."""
    with _naming(name):
        return list(_parse(data, name, Path(name).suffix.lower(), cache))


def anchored(folder: str, source: str) -> str:
    """A path or a glob as an absolute one. The folder's own name is never read as a glob."""
    name = os.path.expanduser(source)
    is_glob = glob.has_magic(name) and not os.path.lexists(os.path.join(folder, name))
    return printable(os.path.normpath(os.path.join(glob.escape(folder) if is_glob else folder, name)))


def fingerprint(source: str) -> str:
    """A hash of the names and bytes of the files that a path stands for. What cannot be read counts by its name."""
    whole = hashlib.sha256()
    try:
        files = _files_under(_matches(source))[0]
    except UsageError:
        files = []
    for path in files:
        whole.update(os.fsencode(f"{path}\0"))
        with suppress(OSError):
            if os.path.isfile(path) and os.path.getsize(path) <= MAX_BYTES:
                with open(path, "rb") as file:
                    whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()


def _matches(path: str) -> list[str]:
    return [path] if os.path.lexists(path) else sorted(glob.glob(path, recursive=True))


def _read_source(source: Source, number: int, cache: Cache | None) -> Iterator[Document | Unread]:
    if source.path is None:
        name, text = source.id or f"text {number}", source.text or ""
        if not text.strip():
            raise UsageError(f"The source '{name}' is empty. Give it some text, or leave it out.")
        digest = hashlib.sha256(text.encode()).hexdigest()
        yield Document(name=name, sha256=digest, format=text_format(text), text=text)
        return
    path = source.path if os.path.lexists(source.path) else os.path.expanduser(source.path)
    matches = _matches(path)
    if not matches or (matches == [path] and not os.path.isdir(path)):
        with _naming(printable(path)):
            yield from _read_path(path, source.id or printable(path), cache)
        return
    files, closed = _files_under(matches)
    yield from closed
    for file in files:
        try:
            if not os.path.isfile(file):
                raise Unreadable("is not a plain file. Name it on its own, or move it away")
            yield from _read_path(file, printable(file), cache)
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


def _read_path(path: str, name: str, cache: Cache | None) -> Iterator[Document | Unread]:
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


def _parse(data: bytes, name: str, suffix: str, cache: Cache | None) -> Iterator[Document | Unread]:
    _check_size(len(data))
    return parse(data, name, suffix, cache)


def _own(found: Iterator[Document | Unread]) -> Document:
    """A file's own document, without any attachment."""
    first = next(found, None)
    if not isinstance(first, Document):
        raise Unreadable("holds no readable text. Name a file that does")
    return first


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        raise UsageError(f"{name} {error}.") from error
