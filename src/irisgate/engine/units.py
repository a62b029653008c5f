"""`--each`: the files and subfolders that get a row of their own."""

import glob
import os
from collections.abc import Sequence

from irisgate.deliberation.domains import standing
from irisgate.documents.document import Source
from irisgate.documents.read import MAX_FILES
from irisgate.engine.deliberating import Deliberation
from irisgate.errors import UsageError
from irisgate.frozen import printable

# Hidden files, and what Office and Windows leave in a folder.
_LITTER = (".", "~$", "Thumbs.db", "desktop.ini")


def split(request: Deliberation, pack_file: str | None = None) -> list[tuple[str, Deliberation | str]]:
    """A request for each file that is named, and for each file or subfolder directly in a folder that is named."""
    paths: dict[str, str] = {}
    for source in request.sources:
        if source.path is None:
            raise UsageError("--each needs files or folders. Save standard input as a file.")
        for path in _entries(source.path):
            paths.setdefault(os.path.realpath(path), path)
    paths.pop(os.path.realpath(pack_file) if pack_file else "", None)
    if not paths:
        raise UsageError("The sources hold no file. Name the folder that holds the documents.")
    if len(paths) > MAX_FILES:
        raise UsageError(f"The sources make more than {MAX_FILES:,} rows. Name a smaller folder.")
    rows = [(printable(path), _for(path, request)) for path in paths.values()]
    used = {pair for _, row in rows if not isinstance(row, str) for pair in standing.pairs(row.supersedes)}
    for new, old in standing.pairs(request.supersedes):
        if (new, old) not in used:
            raise UsageError(f"No row holds both '{new}' and '{old}'. Check the names, and put both in one subfolder.")
    return rows


def _entries(given: str) -> list[str]:
    given = given if os.path.lexists(given) else os.path.expanduser(given)
    matches = [given] if os.path.lexists(given) else sorted(glob.glob(given, recursive=True))
    if not matches:
        raise UsageError(f"{printable(given)} does not exist. Check the path.")
    if "**" in given and matches != [given]:  # It lists the files of each folder as well.
        return [path for path in matches if not os.path.isdir(path)]
    entries = []
    for path in matches:
        try:
            names = sorted(os.listdir(path)) if os.path.isdir(path) else None
        except OSError as error:
            raise UsageError(f"{printable(path)} cannot be opened: {error.strerror}. Check its permissions.") from error
        entries += [path] if names is None else [os.path.join(path, n) for n in names if not n.startswith(_LITTER)]
    return entries


def _for(path: str, request: Deliberation) -> Deliberation | str:
    """A row's request, with those declarations of supersession that are about its own files, or why it has none."""
    if not (os.path.isfile(path) or os.path.isdir(path)):
        return f"{printable(path)} is a broken link, or not a plain file. Move it away."
    names = _files(path) if request.supersedes else []
    supersedes = {
        new: tuple(old for old in older if standing.matching(old, names) - newer)
        for new, older in request.supersedes.items()
        if (newer := standing.matching(new, names))
    }
    return request.model_copy(update={"sources": (Source(path=path),), "supersedes": supersedes})


def _files(path: str) -> Sequence[str]:
    return [printable(os.path.join(folder, name)) for folder, _, names in os.walk(path) for name in names]
