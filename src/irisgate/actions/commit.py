"""Applying a change set: all of it or none, under a write-ahead journal.

New entries are first built in a holding folder inside the workspace. After that there are only renames, which need no
space and can be reversed: what goes is renamed into the holding folder ("clearing"), and then what comes is renamed out
of it ("placing"). The journal names the phase, so whoever finds one can finish or roll back.
"""

import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from irisgate.actions.changeset import Change, ChangeSet, Node
from irisgate.actions.workspace import HOLDING_PREFIX, StepFailed, look
from irisgate.frozen import Frozen, printable

Phase = Literal["building", "clearing", "placing", "applied"]


class Journal(Frozen):
    version: Literal[1] = 1
    run_id: str
    phase: Phase
    changeset: ChangeSet


class Staleness(Frozen):
    """The paths that are no longer as the dry run found them."""

    changed: tuple[str, ...]


class Committed(Frozen):
    """`kept` names what a rollback could not put back, because someone had changed its place."""

    applied: bool
    problem: str = ""
    kept: tuple[str, ...] = ()


def staleness(changeset: ChangeSet) -> Staleness:
    root = Path(changeset.workspace)
    if os.path.realpath(root) != str(root) or not root.is_dir():
        return Staleness(changed=("the workspace",))
    changed = []
    for seen in changeset.prior:
        try:
            # What lay under a link or a file that the plan removes was never looked at on disk.
            node = (
                look(root / seen.path)
                if os.path.realpath((root / seen.path).parent) == str((root / seen.path).parent)
                else None
            )
            if node != seen.node or (
                seen.listing is not None and seen.listing != tuple(sorted(os.listdir(root / seen.path)))
            ):
                changed.append(seen.path)
        except OSError:
            changed.append(seen.path)
    return Staleness(changed=tuple(changed))


class Commit:
    """The caller holds the workspace's lock, and removes the journal at `path` once the outcome is in the ledger."""

    def __init__(self, journal: Journal, path: Path) -> None:
        self._journal = journal
        self._path = path
        self._root = Path(journal.changeset.workspace)
        self._holding = self._root / f"{HOLDING_PREFIX}{journal.run_id}"
        changes = sorted(journal.changeset.changes, key=lambda change: change.path.split("/"))
        self._old = {change.path: self._holding / f"old-{number}" for number, change in enumerate(changes)}
        self._new = {
            c.path: self._old[c.origin] if c.origin else self._holding / f"new-{n}" for n, c in enumerate(changes)
        }
        self._going = [change for change in reversed(changes) if change.before]
        self._coming = [change for change in changes if change.after]

    def apply(self, blobs: Path) -> Committed:
        try:
            self._enter("building")
            self._holding.mkdir(mode=0o700)
            for change in self._coming:
                if change.after and not change.origin:
                    self._build(change, change.after, blobs)
            self._enter("clearing")
            for change in self._going:
                if change.before and change.before.type == "folder" and os.listdir(self._root / change.path):
                    raise StepFailed(f"something new appeared in {change.path}")
                _rename(self._root / change.path, self._old[change.path])
            self._enter("placing")
            for change in self._coming:
                _rename(self._new[change.path], self._root / change.path)
            self._enter("applied")
        except (OSError, StepFailed) as error:
            problem = error.strerror if isinstance(error, OSError) else error
            return self.settle().model_copy(update={"problem": printable(str(problem))})
        return self.settle()

    def settle(self) -> Committed:
        """Finish a commit that was applied, or roll back one that was not. It can be cut off and run again."""
        if self._journal.phase == "placing":
            for change in reversed(self._coming):
                place, new = self._root / change.path, self._new[change.path]
                if not os.path.lexists(new) and _is(place, change.after):
                    _rename(place, new)
            self._enter("clearing")
        kept = []
        if self._journal.phase == "clearing":
            for change in reversed(self._going):
                place, old = self._root / change.path, self._old[change.path]
                if os.path.lexists(old) and (os.path.lexists(place) or not place.parent.is_dir()):
                    kept.append(f"{change.path} (as {old.relative_to(self._root)})")
                elif os.path.lexists(old):
                    _rename(old, place)
            self._sync_folders()
        if not kept:
            shutil.rmtree(self._holding, ignore_errors=True)
        return Committed(applied=self._journal.phase == "applied", kept=tuple(kept))

    def _build(self, change: Change, node: Node, blobs: Path) -> None:
        new = self._new[change.path]
        if node.target is not None:
            new.symlink_to(node.target)
            return
        if node.type == "folder":
            new.mkdir()
        else:
            shutil.copyfile(blobs / str(node.sha256), new)
            _sync([new])
        if node.type == "file" and change.before and change.before.type == "file":
            _inherit(self._root / change.path, new)
        else:
            _join_group(self._root / change.path, new)
        new.chmod(node.mode)
        if node.type == "file" and (built := look(new)) and built.sha256 != node.sha256:
            raise StepFailed(f"the staged content of {change.path} was altered")

    def _enter(self, phase: Phase) -> None:
        """All that came before is on disk before the journal says so."""
        if phase != "building":
            self._sync_folders()
        journal = self._journal.model_copy(update={"phase": phase})
        self._path.parent.mkdir(exist_ok=True)
        partial = self._path.with_suffix(".partial")
        partial.write_text(journal.model_dump_json(), encoding="utf-8")
        _sync([partial])
        partial.replace(self._path)
        self._journal = journal
        _sync([self._path.parent])

    def _sync_folders(self) -> None:
        folders = {self._holding, self._root, *((self._root / path).parent for path in self._old)}
        _sync(folder for folder in folders if folder.is_dir())


def _rename(source: Path, destination: Path) -> None:
    if os.path.lexists(destination):
        raise StepFailed(f"something new appeared at {destination.name}")
    os.rename(source, destination)


def _is(place: Path, node: Node | None) -> bool:
    return look(place) == node and not (node and node.type == "folder" and os.listdir(place))


def _inherit(old: Path, new: Path) -> None:
    """An edited file keeps its owner and its extended attributes, where the user may set them."""
    status = old.stat()
    with suppress(PermissionError):
        os.chown(new, status.st_uid, status.st_gid)
    shutil.copystat(old, new)
    os.utime(new)


def _join_group(place: Path, new: Path) -> None:
    """What is made in a folder with the set-group-ID bit belongs to that folder's group."""
    status = next(folder for folder in place.parents if folder.is_dir()).stat()
    if status.st_mode & stat.S_ISGID:
        with suppress(PermissionError):
            os.chown(new, -1, status.st_gid)


def _sync(paths: Iterable[Path]) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
