"""Reading a command's effect from the upper folder of its overlay."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from posixpath import basename, join

from irisgate.actions.changeset import Node
from irisgate.actions.view import MAX_CHANGES, View
from irisgate.actions.workspace import Stale, StepFailed, look
from irisgate.frozen import printable

_OPAQUE = "user.overlay.opaque"


def absorb(upper: Path, view: View, started_ns: int, most_bytes: int) -> int:
    """Stage what differs from the workspace. It returns how many files differ only in their time."""
    entries = dict(islice(_entries(upper, view), MAX_CHANGES + 1))
    if len(entries) > MAX_CHANGES:
        raise StepFailed(f"The command changes more than {MAX_CHANGES:,} paths. Split it.")
    if sum(status.st_size for status in entries.values() if status and stat.S_ISREG(status.st_mode)) > most_bytes:
        raise StepFailed(f"The command's files take more than {most_bytes // 10**6:,} MB, its limit on disk.")
    left = {path: status and _node(path, upper / path, status, view.blobs) for path, status in entries.items()}
    changed = {path: node for path, node in left.items() if node != view.found(path)}
    for path, node in changed.items():
        stays = node and node.type == view.type(path) == "folder"
        if view.node(path) and not stays and (view.workspace.root / path).lstat().st_ctime_ns > started_ns:
            raise Stale(path)
    times = {path: status.st_mtime_ns for path, status in entries.items() if status and stat.S_ISREG(status.st_mode)}
    origins = _origins(changed, view)
    for path, node in sorted(changed.items()):
        view.take(path, node, origin=origins.get(path), modified_ns=None if path in origins else times.get(path))
    return sum(time != (view.workspace.root / p).stat().st_mtime_ns for p, time in times.items() if p not in changed)


def remove(scratch: Path) -> None:
    """With all that the command locked, and the overlay's own folder, which has no permissions."""
    folders = [scratch] if scratch.is_dir() else []
    with suppress(OSError):
        for folder in folders:
            folder.chmod(0o700)
            for entry in list(os.scandir(folder)):
                folders.append(Path(entry)) if entry.is_dir(follow_symlinks=False) else os.unlink(entry)
        for folder in reversed(folders):
            folder.rmdir()


def _entries(upper: Path, view: View) -> Iterator[tuple[str, os.stat_result | None]]:
    """Each path that the command touched, with None if it is gone.

    A deletion is a device with the number 0. A folder that was deleted and made again is only marked opaque, and hides
    all that was in it.
    """
    waiting = [("", False)]
    while waiting:
        path, hidden = waiting.pop()
        status = (place := upper / path).lstat()
        names = []
        if stat.S_ISDIR(status.st_mode):
            place.chmod(0o700)
            hidden = hidden or (_OPAQUE in os.listxattr(place) and os.getxattr(place, _OPAQUE) == b"y")
            names = [join(path, name) for name in os.listdir(place)]
            waiting += [(name, hidden) for name in names]
        if view.type(path) == "folder" and (hidden or not stat.S_ISDIR(status.st_mode)):
            for child in sorted(set(view.children(path)).difference(names)):
                yield from ((gone, None) for gone in view.walk(child))
        yield path, None if stat.S_ISCHR(status.st_mode) and status.st_rdev == 0 else status


def _node(path: str, place: Path, status: os.stat_result, blobs: Path) -> Node:
    """A file's content becomes a blob."""
    mode, shown = stat.S_IMODE(status.st_mode), printable(path)
    if stat.S_ISDIR(status.st_mode):
        if not path and ~mode & stat.S_IRWXU:
            raise StepFailed("The command takes away your own rights to the workspace, so it could not be undone.")
        return Node(type="folder", mode=mode)
    if stat.S_ISLNK(status.st_mode):
        if printable(target := os.readlink(place)) != target:
            raise StepFailed(f"The command makes {shown} a link to a name that is not valid UTF-8.")
        return Node(type="link", target=target)
    if not stat.S_ISREG(status.st_mode):
        raise StepFailed(f"The command makes {shown} a pipe or socket, which IRIS does not apply.")
    if mode & (stat.S_ISUID | stat.S_ISGID):
        raise StepFailed(f"The command gives {shown} a set-user-ID or set-group-ID bit, which IRIS does not apply.")
    place.chmod(0o600)
    node = look(place)
    assert node is not None
    place.replace(blobs / str(node.sha256))
    return node.model_copy(update={"mode": mode})


def _origins(changed: dict[str, Node | None], view: View) -> dict[str, str]:
    """A file that is gone from one place and stands unchanged in another was moved. Equal names pair first."""
    origins: dict[str, str] = {}
    for by_name in (True, False):
        gone, taken = defaultdict(list), set(origins.values())
        for path in sorted(changed):
            if changed[path] is None and path not in taken:
                gone[view.node(path), basename(path) * by_name].append(path)
        for path, node in sorted(changed.items()):
            fits = node and node.type == "file" and (node.size or by_name) and path not in origins
            if fits and (sources := gone[node, basename(path) * by_name]):
                origins[path] = sources.pop()
    return origins
