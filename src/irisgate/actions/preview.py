"""What a person is shown of a change set."""

import hashlib
import os
from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate
from pathlib import Path
from typing import Literal

from irisgate.actions import rows
from irisgate.actions.changeset import Change, ChangeSet, Database, Node
from irisgate.actions.diff import header, unified
from irisgate.actions.result import PreviewChange
from irisgate.actions.view import MAX_BYTES_IN_MEMORY
from irisgate.actions.workspace import StepFailed
from irisgate.documents.document import Unreadable
from irisgate.documents.text import decode

_DIFF_CHARACTERS = 4_000_000
_CHARACTERS_OF_A_DELETED_FILE = 2000
_HIDDEN = "\\ The text is not shown, since it may hold secrets\n"

_Kind = Literal["create", "modify", "delete", "move"]
_Side = tuple[Path, Node] | None


def describe(changeset: ChangeSet, blobs: Path, holds_secrets: Callable[[str], bool]) -> tuple[PreviewChange, ...]:
    """One entry for each file, link and folder. A move onto a file shows that file's deletion too."""

    def diff(change: Change, before: _Side, after: _Side, limit: int) -> str | None:
        text = _diff(change, before, after, limit)
        hidden = header(change.path, old=bool(before), new=bool(after)) + _HIDDEN
        return hidden if text and holds_secrets(change.path) else text

    moved = {change.origin for change in changeset.changes if change.origin}
    share = _DIFF_CHARACTERS // max(1, len(changeset.changes))
    entries = []
    for change in changeset.changes:
        before, after = None if change.path in moved else change.before, change.after
        old = Path(changeset.workspace, change.path)
        if before and after and not change.origin and before.type == after.type:
            new = blobs / str(after.sha256), after
            entries.append(_entry(change, "modify", after, diff(change, (old, before), new, share)))
            continue
        if before:
            limit = min(share, _CHARACTERS_OF_A_DELETED_FILE)
            entries.append(_entry(change, "delete", before, diff(change, (old, before), None, limit)))
        if after and change.origin:
            entries.append(_entry(change, "move", after, None))
        elif after:
            entries.append(
                _entry(change, "create", after, diff(change, None, (blobs / str(after.sha256), after), share))
            )
    if changeset.database:
        entries.append(_rows(changeset.database))
    return tuple(entries)


def hidden_in(changes: Iterable[PreviewChange]) -> set[str]:
    """The paths whose text a preview did not show."""
    return {change.path for change in changes if change.diff and change.diff.endswith(_HIDDEN)}


def _rows(database: Database) -> PreviewChange:
    lines = [line.replace("\n", "\\n") + "\n" for table in database.tables for line in rows.lines(table)]
    shown = bisect_right(list(accumulate(map(len, lines))), _DIFF_CHARACTERS)
    text = "".join(lines[:shown]) + f"\\ {len(lines) - shown:,} more lines are not shown\n" * (shown < len(lines))
    diff = header(database.path) + text
    return PreviewChange(step=database.step, kind="modify", path=database.path, type="rows", diff=diff)


def _entry(change: Change, kind: _Kind, node: Node, diff: str | None) -> PreviewChange:
    return PreviewChange(
        step=change.step,
        kind=kind,
        path=change.origin if kind == "move" and change.origin else change.path or ".",
        destination=change.path if kind == "move" else None,
        type=node.type,
        bytes=node.size,
        mode=None if node.type == "link" else f"{node.mode:o}",
        old_mode=f"{old.mode:o}" if kind == "modify" and (old := change.before) and old.mode != node.mode else None,
        link_target=node.target,
        diff=diff,
    )


def _diff(change: Change, before: _Side, after: _Side, limit: int) -> str | None:
    if before and after and before[1].sha256 == after[1].sha256:
        return None
    texts: list[str | None] = []
    for side in (before, after):
        if side is None:
            texts.append(None)
            continue
        place, node = side
        if node.type != "file" or node.size > 2 * MAX_BYTES_IN_MEMORY or not os.access(place, os.R_OK):
            return None
        data = place.read_bytes()
        if hashlib.sha256(data).hexdigest() != node.sha256:
            raise StepFailed(f"{change.path} changed while the preview was being made. Try again.")
        try:
            texts.append(decode(data)[0])
        except Unreadable:
            return None
    return unified(change.path, texts[0], texts[1], limit)
