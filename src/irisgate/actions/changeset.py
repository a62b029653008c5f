"""The staged effect of a plan. Preview, digest and commit read only this.

Invariants:
- A path appears in at most one change, with what it was and what it will be. The two differ, unless its
  folder is replaced.
- Each file, link and folder has a change of its own, also inside a folder that is moved or deleted.
- The digest covers the workspace, the plan, every change and the prior state. Nothing else is ever applied.
"""

import hashlib
import json
from typing import Literal

from irisgate.actions.plan import Plan
from irisgate.frozen import Frozen


class Node(Frozen):
    """What stands at a path. A file has a `sha256`, and a link has a `target`."""

    type: Literal["file", "folder", "link", "special"]
    mode: int = 0
    size: int = 0
    sha256: str | None = None
    target: str | None = None


class Change(Frozen):
    """`origin` is the path from which `after` comes unchanged. Any other new file is kept under its `sha256`."""

    path: str
    step: str
    before: Node | None
    after: Node | None
    origin: str | None = None


class Observation(Frozen):
    """Something that the change relies on. `listing` is set for a folder that goes."""

    path: str
    node: Node | None
    listing: tuple[str, ...] | None = None


class ChangeSet(Frozen):
    version: Literal[1] = 1
    workspace: str
    changes: tuple[Change, ...]
    prior: tuple[Observation, ...]
    read: tuple[str, ...]


def digest(plan: Plan, changeset: ChangeSet) -> str:
    both = [plan.model_dump(mode="json"), changeset.model_dump(mode="json")]
    return hashlib.sha256(json.dumps(both, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
