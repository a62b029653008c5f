"""A preview's steps and changes in words, for the terminal and the browser alike."""

import json
import re
from collections import Counter
from collections.abc import Sequence

from irisgate.actions.plan import Plan, Step, folders_above
from irisgate.actions.result import Preview, PreviewChange
from irisgate.actions.sensitive import is_configuration, is_secret
from irisgate.actions.tools.patching import PATCHING
from irisgate.render.text import count, name

READS_SHOWN = 20

_ARGUMENT = 200
_BRANCH = re.compile(r"(?:^|/)\.git/(?:HEAD$|refs/)")
_SHOWN_IN_THE_DIFF = {"write_file", "append_file", "replace_text", "set_key", *PATCHING}


def counted(changes: Sequence[PreviewChange]) -> str:
    numbers = Counter(change.kind for change in changes)
    sizes = {kind: sum(change.bytes for change in changes if change.kind == kind) for kind in numbers}
    parts = [f"{n:,} to {kind}" + f" ({count(sizes[kind], 'byte')})" * bool(sizes[kind]) for kind, n in numbers.items()]
    return ", ".join(parts)


def step_text(step: Step) -> str:
    """What is written shows in the diff, and may be cut here. Anything else is shown whole."""
    values = {key: json.dumps(value, ensure_ascii=False) for key, value in step.args.items()}
    if step.action in _SHOWN_IN_THE_DIFF:
        values = {key: value[:_ARGUMENT] + "…" * (len(value) > _ARGUMENT) for key, value in values.items()}
    return name(" ".join([step.action, *(f"{key}={value}" for key, value in values.items())]))


def arranged(preview: Preview, plan: Plan | None) -> tuple[list[PreviewChange], dict[str, list[PreviewChange]]]:
    """The changes that are shown one by one, and those of each folder that gets one line."""
    listed: list[PreviewChange] = []
    folds: dict[str, list[PreviewChange]] = {folder: [] for folder in preview.folded}
    in_bulk = {step.id for step in (plan.steps if plan else ()) if step.action in {"run", "undo", "delete", "copy"}}
    for change in preview.changes:
        folder = next(filter(folds.__contains__, (*folders_above(change.path), change.path)), None)
        (folds[folder] if folder and change.step in in_bulk and _may_fold(change, folder) else listed).append(change)
    return listed, {folder: changes for folder, changes in folds.items() if changes}


def paths(change: PreviewChange) -> list[str]:
    """Where it is, and for a move where it goes."""
    return [name(path) + "/" * (change.type == "folder") for path in (change.path, change.destination) if path]


def details(change: PreviewChange) -> str:
    parts = [f"link to {name(change.link_target)}"] if change.link_target else []
    parts += [count(change.bytes, "byte")] * (change.type == "file")
    parts += [f"mode {change.mode}"] * (change.kind == "create" and change.mode is not None)
    parts += [f"mode {change.old_mode} → {change.mode}"] * (change.old_mode is not None)
    return ", ".join(parts)


def diff_lines(change: PreviewChange) -> list[str]:
    """Without the first two, which only name the file."""
    return (change.diff or "").split("\n")[2:-1]


def _may_fold(change: PreviewChange, folder: str) -> bool:
    """A move may lead out of the folder. What is made in an ignored folder may be called anything, but not in git's."""
    if change.kind == "move" or (change.type == "file" and _BRANCH.search(change.path)):
        return False
    return not (is_secret(change.path) or is_configuration(change.path)) or (
        change.kind == "create" and ".git" not in change.path.split("/") and not is_configuration(folder)
    )
