"""What a person is shown of a change set."""

import hashlib
from pathlib import Path
from typing import Literal

from irisgate.actions.changeset import Change, ChangeSet, Node
from irisgate.actions.decide import is_secret
from irisgate.actions.diff import unified
from irisgate.actions.result import PreviewChange
from irisgate.actions.view import MAX_BYTES_IN_MEMORY
from irisgate.actions.workspace import StepFailed
from irisgate.documents.document import Unreadable
from irisgate.documents.text import decode

_DIFF_CHARACTERS = 4_000_000
_CHARACTERS_OF_A_DELETED_FILE = 2000

Kind = Literal["create", "modify", "delete", "move"]


def describe(changeset: ChangeSet, blobs: Path) -> tuple[PreviewChange, ...]:
    """One entry for each file, link and folder. A move onto a file shows that file's deletion too."""
    moved = {change.origin for change in changeset.changes if change.origin}
    share = _DIFF_CHARACTERS // max(1, len(changeset.changes))
    entries = []
    for change in changeset.changes:
        before, after = None if change.path in moved else change.before, change.after
        old = Path(changeset.workspace, change.path)
        if before and after and not change.origin and before.type == after.type:
            diff = _diff(change, (old, before), (blobs / str(after.sha256), after), share)
            entries.append(_entry(change, "modify", after, diff))
            continue
        if before:
            limit = min(share, _CHARACTERS_OF_A_DELETED_FILE)
            diff = None if is_secret(change.path) else _diff(change, (old, before), None, limit)
            entries.append(_entry(change, "delete", before, diff))
        if after and change.origin:
            entries.append(_entry(change, "move", after, None))
        elif after:
            entries.append(
                _entry(change, "create", after, _diff(change, None, (blobs / str(after.sha256), after), share))
            )
    return tuple(entries)


def _entry(change: Change, kind: Kind, node: Node, diff: str | None) -> PreviewChange:
    return PreviewChange(
        step=change.step,
        kind=kind,
        path=change.origin if kind == "move" and change.origin else change.path,
        destination=change.path if kind == "move" else None,
        type=node.type,
        bytes=node.size,
        mode=None if node.type == "link" else f"{node.mode:o}",
        link_target=node.target,
        diff=diff,
    )


def _diff(change: Change, before: tuple[Path, Node] | None, after: tuple[Path, Node] | None, limit: int) -> str | None:
    texts: list[str | None] = []
    for side in (before, after):
        if side is None:
            texts.append(None)
            continue
        place, node = side
        if node.type != "file" or node.size > 2 * MAX_BYTES_IN_MEMORY:
            return None
        data = place.read_bytes()
        if hashlib.sha256(data).hexdigest() != node.sha256:
            raise StepFailed(f"{change.path} changed while the preview was being made. Try again.")
        try:
            texts.append(decode(data)[0])
        except Unreadable:
            return None
    return unified(change.path, texts[0], texts[1], limit)
