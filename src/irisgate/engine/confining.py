"""The files of a workspace that someone other than its owner may name as sources."""

import os
from collections.abc import Sequence
from pathlib import Path
from posixpath import basename

from irisgate.actions.paths import expand
from irisgate.actions.plan import Target
from irisgate.actions.resolve import explain
from irisgate.actions.sensitive import is_secret
from irisgate.actions.tools import reading
from irisgate.actions.view import View
from irisgate.actions.workspace import Forbidden, StepFailed
from irisgate.documents.document import Source
from irisgate.engine.core import Engine
from irisgate.engine.policy import workspace_at
from irisgate.errors import UsageError


def sources(engine: Engine, root: Path, names: Sequence[str]) -> tuple[Source, ...]:
    """Files, folders and globs under `root`. Secrets, denied paths and IRIS's own state are never among them."""
    root = root.resolve()
    view = View(workspace_at(engine, root), Path(os.devnull))
    if any("\0" in name or not name for name in names):
        raise UsageError("A source's name is empty, or is not a usable path. Correct it.")
    try:
        paths = [path for name in names for path in expand(view, name)]
        _require_whole(view, paths)
        return in_view(view, [Target(path=path) for path in paths])[0]
    except Forbidden as error:
        raise UsageError(str(error.refusal)) from error
    except (StepFailed, OSError) as error:
        raise UsageError(explain(error, view.workspace)) from error


def _require_whole(view: View, paths: Sequence[str]) -> None:
    """A link in a folder, or a folder that cannot be opened, would be passed over without a word."""
    waiting = list(paths)
    for path in waiting:
        if view.type(path) == "link":
            raise StepFailed(f"{path} is a link, which is read only if it is named. Name the folder's files.")
        inner = view.children(path) if view.type(path) == "folder" else ()
        waiting += [one for one in inner if not (basename(one).startswith(".") or view.workspace.refusal(one))]


def in_view(view: View, targets: Sequence[Target]) -> tuple[tuple[Source, ...], str]:
    """Hidden files are read only if they are named. The note lists what was passed over."""
    named, skipped = {target.path for target in targets}, list[str]()
    found = list(reading.files_under(view, targets, skipped))
    paths = [path for path in found if path in named or not ("/." in f"/{path}" or is_secret(path))]
    if any(map(view.holds_secrets, paths)):
        raise StepFailed("A file of secrets cannot be asked about, since the ledger would keep its text.")
    for path in paths:
        view.rely_on(path)
    skipped += sorted(set(found) - set(paths))
    left_out = f" Not read: {', '.join(skipped[:5])}{' and more' * (len(skipped) > 5)}." * bool(skipped)
    return tuple(Source(id=path, path=str(view.content(path))) for path in paths), left_out
