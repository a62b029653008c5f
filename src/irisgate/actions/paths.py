"""From the paths and globs that a plan names to the entries that they stand for."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path
from posixpath import basename, dirname, join

from irisgate.actions.plan import Refusal, folders_above
from irisgate.actions.view import MAX_CHANGES, View
from irisgate.actions.workspace import Forbidden, StepFailed

_MAGIC = re.compile(r"[*?\[]")
_MAX_LINKS = 40


def locate(view: View, given: str, *, follow: bool = True) -> str:
    """Resolve `..` and links, one part at a time. Without `follow`, a link at the end stands for itself."""
    waiting = _parts(view, os.path.expanduser(given) if given.partition("/")[0] == "~" else given, given)
    path, links = "", 0
    while waiting:
        part = waiting.pop(0)
        if part == ".." and not path:
            raise Forbidden(Refusal(rule="outside_workspace", path=given))
        path = dirname(path) if part == ".." else join(path, part)
        view.workspace.require(path)
        node = view.node(path)
        if node and node.target is not None and (waiting or follow):
            if (links := links + 1) > _MAX_LINKS:
                raise StepFailed(f"{given} leads into a loop of links.")
            view.rely_on(path)
            waiting[:0] = _parts(view, node.target, given)
            path = "" if os.path.isabs(node.target) else dirname(path)
    return path


def is_glob(view: View, given: str) -> bool:
    """A name that exists is taken as it is, even with `*` or `[` in it."""
    if given in view.named:
        return True
    return bool(_MAGIC.search(given)) and view.node(locate(view, given, follow=False)) is None


def expand(view: View, given: str, *, follow: bool = True) -> list[str]:
    """The entries that exist. As in a shell, `*` does not match a hidden name, and `**` any depth of folders."""
    if given in view.named:
        paths = sorted({locate(view, f"./{path}", follow=follow) for path in view.named[given]})
    elif is_glob(view, given):
        parts = given.split("/")
        fixed = next(index for index, part in enumerate(parts) if _MAGIC.search(part))
        base = locate(view, "/".join([*parts[:fixed], "."]))
        found = list(
            islice(_glob(view, base, [part for part in parts[fixed:] if part not in {"", "."}]), MAX_CHANGES + 1)
        )
        if len(found) > MAX_CHANGES:
            raise StepFailed(f"{given} matches more than {MAX_CHANGES:,} paths. Narrow it.")
        found = [path for path in found if not given.endswith("/") or view.type(path) == "folder"]
        paths = sorted({locate(view, f"./{path}", follow=follow) for path in found})
    else:
        paths = [locate(view, given, follow=follow)]
    if not (existing := [path for path in paths if view.node(path)]):
        raise StepFailed(f"Nothing in the workspace matches {given}.")
    return existing


def outermost(paths: list[str]) -> list[str]:
    """Without the paths that lie in another of them."""
    known = set(paths)
    return [path for path in paths if known.isdisjoint(folders_above(path))]


def _parts(view: View, path: str, given: str) -> list[str]:
    if os.path.isabs(path):
        # The workspace may itself be reached through a link, as /tmp is on macOS.
        place = Path(path)
        inside = [p for p in (*reversed(place.parents), place) if Path(os.path.realpath(p)) == view.workspace.root]
        if not inside:
            raise Forbidden(Refusal(rule="outside_workspace", path=given))
        path = place.relative_to(inside[0]).as_posix()
    if os.sep != "/" and re.search(r"[\\:]", path):
        raise StepFailed(f"Write {given} relative to the workspace, with / between its parts.")
    return [part for part in path.split("/") if part not in {"", "."}]


def _glob(view: View, folder: str, parts: list[str]) -> Iterator[str]:
    """Links to folders are not entered, nor is what no plan may reach."""
    waiting, seen = [(folder, 0)], set()
    while waiting:
        path, done = state = waiting.pop()
        if state in seen:
            continue
        seen.add(state)
        if done == len(parts):
            yield path
        elif view.type(path) == "folder" and not view.workspace.refusal(path):
            part = parts[done]
            visible = [c for c in view.children(path) if part.startswith(".") or not basename(c).startswith(".")]
            waiting += [
                (child, done + 1)
                for child in visible
                if (part != "**" or done + 1 == len(parts)) and fnmatchcase(basename(child), part)
            ]
            if part == "**":
                waiting += [(child, done) for child in visible] + [(path, done + 1)] * (done + 1 < len(parts))
