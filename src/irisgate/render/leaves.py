"""A preview cut into leaves that a phone can show. What is left off a leaf is counted, and can be reached."""

from collections.abc import Sequence
from dataclasses import dataclass

from irisgate.actions.result import ActionRun, PreviewChange
from irisgate.render.changes import arranged, diff_lines

_LINES = 300
_CHARACTERS = 30_000
_LEAF = 1500
_ROW = 10


@dataclass(frozen=True)
class Row:
    """`number` is the change's place in the preview, from 1. `whole` is how many lines its diff has."""

    change: PreviewChange
    number: int
    lines: Sequence[str]
    whole: int
    is_cut: bool


@dataclass(frozen=True)
class Leaf:
    """Its rows come after `skipped` others, of the `listed` changes that are not in `folds`."""

    rows: Sequence[Row]
    number: int
    leaves: int
    skipped: int
    listed: int
    folds: dict[str, list[PreviewChange]]


def leaf(run: ActionRun, number: int = 1, *, unfolded: bool = False) -> Leaf:
    """A number out of range gives the nearest."""
    changes, folds = _arranged(run, unfolded)
    starts, weight = [0], 0
    for index, change in enumerate(changes):
        if weight >= _LEAF:
            starts, weight = [*starts, index], 0
        diff = change.diff or ""
        weight += _ROW + max(min(diff.count("\n"), _LINES), min(len(diff), _CHARACTERS) // 100)
    number = max(1, min(number, len(starts)))
    start, end = [*starts, len(changes)][number - 1 : number + 1]
    return Leaf(_rows(run, changes[start:end], _LINES, _CHARACTERS), number, len(starts), start, len(changes), folds)


def glimpse(run: ActionRun) -> Sequence[Row]:
    """The start of the first few changes."""
    return _rows(run, _arranged(run, False)[0][:3], 10, 1000)


def _arranged(run: ActionRun, unfolded: bool) -> tuple[list[PreviewChange], dict[str, list[PreviewChange]]]:
    if run.preview is None:
        return [], {}
    return (list(run.preview.changes), {}) if unfolded else arranged(run.preview, run.plan)


def _rows(run: ActionRun, changes: Sequence[PreviewChange], lines: int, characters: int) -> list[Row]:
    numbers = {id(change): number for number, change in enumerate(run.preview.changes if run.preview else (), 1)}
    rows = []
    for change in changes:
        whole = diff_lines(change)
        shown = "\n".join(whole[:lines])[:characters].split("\n") if whole else []
        rows.append(Row(change, numbers[id(change)], shown, len(whole), shown != whole))
    return rows
