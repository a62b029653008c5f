"""Reading the files that a command names, where `-` is standard input."""

import sys
from typing import TYPE_CHECKING

from irisgate.errors import UsageError

if TYPE_CHECKING:
    from irisgate.documents.document import Document, Source


def read_document(path: str) -> "Document":
    from irisgate.documents.read import MAX_BYTES, read_bytes, read_file

    document = read_bytes(sys.stdin.buffer.read(MAX_BYTES + 1), "standard input") if path == "-" else read_file(path)
    if document.unread:
        raise UsageError(f"{document.unread[0].place} {document.unread[0].reason}.")
    return document


def declare(paths: list[str]) -> tuple["Source", ...]:
    from irisgate.documents.document import Source

    return tuple(
        Source(id="standard input", text=read_document("-").text) if p == "-" else Source(path=p) for p in paths
    )
