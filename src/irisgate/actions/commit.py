"""Applying a change set: all of it or none, under a write-ahead journal.

New entries are first built in a holding folder inside the workspace. After that there are only renames, which need no
space and can be reversed: what goes is renamed into the holding folder ("clearing"), and then what comes is renamed out
of it ("placing"). Rows of a database come last, in one transaction ("rows").
The journal names the phase, so whoever finds one can finish or roll back.
"""

import os
import shutil
import stat
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from posixpath import dirname
from typing import Literal

from irisgate.actions import rows
from irisgate.actions.changeset import Change, ChangeSet, Node
from irisgate.actions.plan import folders_above
from irisgate.actions.workspace import HOLDING_PREFIX, StepFailed, look, sync
from irisgate.frozen import Frozen, omitted, printable

Phase = Literal["building", "clearing", "placing", "rows", "applied"]


class Journal(Frozen):
    version: Literal[1] = 1
    run_id: str
    phase: Phase
    changeset: ChangeSet


class Committed(Frozen):
    """`kept` names what a rollback could not put back, because someone had changed its place.

    `in_doubt` names a database whose rows were edited after a crash, so that it cannot be told what the commit wrote.
    """

    applied: bool
    problem: str = ""
    kept: tuple[str, ...] = ()
    in_doubt: str = omitted("")
    undoable: bool = omitted(False)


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
        self._going = [change for change in reversed(changes) if change.before and not change.in_place]
        self._coming = [change for change in changes if change.after and not change.in_place]
        self._database = journal.changeset.database
        # A folder that its owner may not write to is opened for the commit, and gets its mode at the end.
        self._in_place = {change.path for change in changes if change.in_place}
        before = {seen.path: seen.node for seen in journal.changeset.prior}
        entered = {folder for path in self._old for folder in (*folders_above(path), path)}
        self._modes_before = self._folder_modes({path: before.get(path) for path in entered})
        self._modes_after = self._folder_modes(
            {path: before.get(path) for path in entered} | {change.path: change.after for change in changes}
        )

    def apply(self, blobs: Path, keep: Callable[[], None]) -> Committed:
        """`keep` saves the undo data, before anything changes."""
        try:
            self._enter("building")
            keep()
            if self._old:
                self._holding.mkdir(mode=0o700)
            for change in self._coming:
                if change.after and not change.origin:
                    self._build(change, change.after, blobs)
            self._enter("clearing")
            self._open(self._modes_before)
            for change in self._going:
                if change.before and change.before.type == "folder" and os.listdir(self._root / change.path):
                    raise StepFailed(f"something new appeared in {change.path}")
                _rename(self._root / change.path, self._old[change.path])
            self._enter("placing")
            for change in self._coming:
                _rename(self._new[change.path], self._root / change.path)
            if self._database:
                self._enter("rows")
                self._apply_rows()
            self._enter("applied")
        except (OSError, StepFailed) as error:
            problem = error.strerror if isinstance(error, OSError) else error
            return self.settle().model_copy(update={"problem": printable(str(problem))})
        return self.settle()

    def settle(self) -> Committed:
        """Finish a commit that was applied, or roll back one that was not. It can be cut off and run again."""
        doubt = ""
        if self._journal.phase == "rows":
            assert self._database is not None
            written = rows.were_written(self._root, self._database)
            doubt = self._database.path if written is None else ""
            self._enter("applied" if written else "placing")
        if self._journal.phase == "placing":
            for change in reversed(self._coming):
                place, new = self._root / change.path, self._new[change.path]
                if not os.path.lexists(new) and _is(place, change.after):
                    _rename(place, new)
            self._enter("clearing")
        kept = []
        if self._journal.phase == "clearing":
            self._open(self._modes_before)
            for change in reversed(self._going):
                place, old = self._root / change.path, self._old[change.path]
                if os.path.lexists(old) and (os.path.lexists(place) or not place.parent.is_dir()):
                    kept.append(f"{change.path} (as {old.relative_to(self._root)})")
                elif os.path.lexists(old):
                    _rename(old, place)
            self._sync_folders()
            self._close(self._modes_before)
        if self._journal.phase == "applied":
            self._open(self._modes_after)
            self._close(self._modes_after)
        if not kept:
            shutil.rmtree(self._holding, ignore_errors=True)
        return Committed(applied=self._journal.phase == "applied", kept=tuple(kept), in_doubt=doubt)

    def _apply_rows(self) -> None:
        assert self._database is not None
        try:
            rows.apply(self._root, self._database)
        except StepFailed:
            self._enter("placing")
            raise

    def _folder_modes(self, nodes: Mapping[str, Node | None]) -> dict[str, int]:
        """Those that need setting, parents first."""
        folders = {path: node.mode for path, node in sorted(nodes.items()) if node and node.type == "folder"}
        return {path: mode for path, mode in folders.items() if ~mode & stat.S_IRWXU or path in self._in_place}

    def _open(self, modes: Mapping[str, int]) -> None:
        for path, mode in modes.items():
            if not os.access(self._root / path, os.R_OK | os.W_OK | os.X_OK):
                _set_mode(self._root / path, mode | stat.S_IRWXU)

    def _close(self, modes: Mapping[str, int]) -> None:
        for path, mode in reversed(list(modes.items())):
            _set_mode(self._root / path, mode)

    def _build(self, change: Change, node: Node, blobs: Path) -> None:
        new = self._new[change.path]
        if node.target is not None:
            new.symlink_to(node.target)
            return
        if node.type == "folder":
            new.mkdir()
        else:
            shutil.copyfile(blobs / str(node.sha256), new)
            sync([new])
            if (built := look(new)) and built.sha256 != node.sha256:
                raise StepFailed(f"the staged content of {change.path} was altered")
        with suppress(PermissionError):
            if node.type == "file" and change.before and change.before.type == "file":
                _inherit(self._root / change.path, new)
            else:
                _join_group(self._root / change.path, new)
        new.chmod(node.mode | stat.S_IRWXU * (node.type == "folder"))
        if change.modified_ns is not None:
            os.utime(new, ns=(change.modified_ns, change.modified_ns))

    def _enter(self, phase: Phase) -> None:
        """All that came before is on disk before the journal says so."""
        if phase != "building":
            self._sync_folders()
        journal = self._journal.model_copy(update={"phase": phase})
        self._path.parent.mkdir(exist_ok=True)
        partial = self._path.with_suffix(".partial")
        partial.write_text(journal.model_dump_json(), encoding="utf-8")
        sync([partial])
        partial.replace(self._path)
        self._journal = journal
        sync([self._path.parent])

    def _sync_folders(self) -> None:
        folders = {self._holding, self._root, *(self._root / dirname(path) for path in self._old)}
        sync(folder for folder in folders if os.access(folder, os.R_OK) and folder.is_dir())


def _rename(source: Path, destination: Path) -> None:
    if os.path.lexists(destination):
        raise StepFailed(f"something new appeared at {destination.name}")
    os.rename(source, destination)


def _is(place: Path, node: Node | None) -> bool:
    """A folder's mode is set last, and a file that cannot be read cannot have been edited unseen."""
    found = look(place, hashed=os.access(place, os.R_OK))
    if not found or not node or found.type != node.type:
        return False
    if node.type == "folder":
        return not os.listdir(place)
    return found == (node if found.sha256 else node.model_copy(update={"sha256": None}))


def _set_mode(folder: Path, mode: int) -> None:
    """Another user's folder above the change is left as it is."""
    node = look(folder, hashed=False)
    if node and node.type == "folder" and node.mode != mode and os.geteuid() in {0, folder.stat().st_uid}:
        folder.chmod(mode)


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
        os.chown(new, -1, status.st_gid)
