"""Reading the files that a command names, where `-` is standard input."""

import sys
from typing import TYPE_CHECKING

from irisgate.errors import UsageError

if TYPE_CHECKING:
    from irisgate.documents.document import Document, Source
    from irisgate.engine.deliberating import Deliberation, Effort


def read_document(path: str) -> "Document":
    from irisgate.documents.read import MAX_BYTES, read_bytes, read_file

    document = read_bytes(sys.stdin.buffer.read(MAX_BYTES + 1), "standard input") if path == "-" else read_file(path)
    if document.unread:
        raise UsageError(f"{document.unread[0].place} {document.unread[0].reason}.")
    return document


def deliberation(
    sources: list[str],
    allow_unread: bool,
    domain: str | None,
    effort: "Effort | None",
    supersedes: list[str] | None,
    **text: str,
) -> "Deliberation":
    """What `check`, `ask` and `extract` are asked to do."""
    from irisgate.deliberation.domains.pack import load_pack
    from irisgate.engine.deliberating import Deliberation
    from irisgate.frozen import printable

    older: dict[str, tuple[str, ...]] = {}
    for given in map(printable, supersedes or ()):
        new, _, old = (part.strip() for part in given.partition("="))
        if not (new and old):
            raise UsageError(f"--supersedes takes two names, as in amendment.pdf=lease.pdf, and '{given}' is not that.")
        older[new] = (*older.get(new, ()), old)
    pack = None if domain is None else load_pack(domain)
    return Deliberation(
        sources=declare(sources), allow_unread=allow_unread, domain=pack, effort=effort, supersedes=older, **text
    )


def declare(paths: list[str]) -> tuple["Source", ...]:
    from irisgate.documents.document import Source

    return tuple(
        Source(id="standard input", text=read_document("-").text) if p == "-" else Source(path=p) for p in paths
    )
