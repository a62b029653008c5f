"""Sources that are no paths of the caller's own: the documents of a workspace, and uploads."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from irisgate.actions.sensitive import is_secret
from irisgate.actions.workspace import Workspace
from irisgate.documents.document import MAX_CHARACTERS, Document, Source, Unread
from irisgate.documents.read import read_named, read_sources
from irisgate.engine.core import Engine
from irisgate.engine.deliberating import Reader
from irisgate.engine.policy import policy_in, workspace_at
from irisgate.errors import NotPermitted, UsageError
from irisgate.frozen import printable

_MAX_DOCUMENTS = 200
_SCANNED = 20_000
_SUFFIXES = {
    *(".pdf", ".docx", ".xlsx", ".csv", ".tsv", ".json", ".html", ".htm", ".eml", ".md", ".markdown", ".txt"),
    *(".doc", ".odt", ".rtf", ".xls", ".ods", ".pptx", ".msg"),  # These are listed as unread, and not passed over.
}
_REMEDY = "Name a file in the question, or give the sources."


@dataclass(frozen=True)
class Upload:
    """A file that a caller sent. Its name is only a label, and never a path."""

    name: str
    data: bytes

    @property
    def source(self) -> Source:
        """It stands for the file in the request."""
        return Source(id=self.name, text="")


def require_reading(engine: Engine, root: Path, channel: str) -> None:
    """A question about a workspace reads it, as a plan would."""
    if "read" not in policy_in(engine, root).granted(channel):
        raise NotPermitted("Requests over this channel may not read the workspace. See `actions.capabilities`.")


def chosen(
    engine: Engine,
    root: Path | None,
    declared: Sequence[Source],
    uploads: Sequence[Upload],
    notes: Sequence[Source] = (),
) -> tuple[tuple[Source, ...], Reader]:
    """A request's sources, and how to read them. With none declared or sent, they are the documents under `root`."""
    if declared or uploads or root is None:
        given = (*declared, *notes)
        return (*given, *(upload.source for upload in uploads)), partial(_read_with, engine, given, uploads)
    found = (*_documents(engine, root), *notes)
    return found, partial(_read_each, engine, found)


def _documents(engine: Engine, root: Path) -> tuple[Source, ...]:
    """Never hidden files, secrets, denied paths, links or IRIS's own state."""
    files = list(islice(_files(workspace_at(engine, root)), _SCANNED + 1))
    found = [path for path in files if Path(path).suffix.lower() in _SUFFIXES and (root / path).stat().st_size]
    if len(files) > _SCANNED or len(found) > _MAX_DOCUMENTS:
        raise UsageError(f"{root} is too large to ask as a whole (the limit is {_MAX_DOCUMENTS} documents). {_REMEDY}")
    return tuple(Source(id=printable(path), path=str(root / path)) for path in sorted(found))


def _read_each(engine: Engine, sources: Sequence[Source]) -> tuple[list[Document], list[Unread]]:
    """As in a folder, a file that cannot be read is listed as unread."""
    found: list[Document] = []
    unread: list[Unread] = []
    for source in sources:
        try:
            some, missed = read_sources([source], engine.cache)
        except UsageError as error:
            reason = str(error).removeprefix(printable(source.path or "")).strip(" .")
            some, missed = [], [Unread(place=source.id or "", reason=reason)]
        found, unread = found + some, unread + missed
        _require_room(found)
    if not found:
        raise UsageError(f"There is no readable document here to answer from. {_REMEDY}")
    return found, unread


def _read_with(
    engine: Engine, sources: Sequence[Source], uploads: Sequence[Upload]
) -> tuple[list[Document], list[Unread]]:
    """Each upload was named, so it must be readable."""
    found, unread = read_sources(sources, engine.cache) if sources or not uploads else ([], [])
    for upload in uploads:
        for one in read_named(upload.data, upload.name, engine.cache):
            found += [one] if isinstance(one, Document) else []
            unread += [one] if isinstance(one, Unread) else []
        _require_room(found)
    if not found:
        raise UsageError("The sources hold no readable text. Send files that hold text.")
    return found, unread


def _require_room(found: Sequence[Document]) -> None:
    if sum(len(document.text) for document in found) > MAX_CHARACTERS:
        raise UsageError(f"The documents hold more than {MAX_CHARACTERS:,} characters. Give fewer at a time.")


def _files(workspace: Workspace) -> Iterator[str]:
    def is_open(path: str) -> bool:
        return not (os.path.basename(path).startswith(".") or is_secret(path) or workspace.refusal(path))

    for folder, folders, names in os.walk(workspace.root):
        here = Path(folder).relative_to(workspace.root)
        folders[:] = [name for name in folders if is_open((here / name).as_posix())]
        for path in (here / name for name in names):
            file = workspace.root / path
            if is_open(path.as_posix()) and file.is_file() and not file.is_symlink():
                yield path.as_posix()
