"""What kind of change a run makes, in terms by which two runs count as alike.

Invariants:
- A signature comes from what the dry run changed. Only a step that changed nothing is known by its arguments.
- It is exact: an action, a folder with a kind of file or else the file that is edited, and the constraints.
"""

import json
from collections.abc import Iterator, Sequence
from posixpath import basename, dirname, join, normpath, splitext

from irisgate.actions.plan import Step
from irisgate.actions.result import ActionRun, PreviewChange
from irisgate.frozen import Frozen, omitted

ANYWHERE = "**"
_PATTERNS = 8
_READS = {"read_file", "list_dir", "find_files", "search", "query_db", "ask", "summarize", "recall"}
_EDITS = {"append_file", "replace_text", "set_key"}
_CONSTRAINTS = ("command", "tool", "sql", "key", "exclude", "older_than_days")
_SEVERITY = {"create": 1, "move": 1, "modify": 2, "delete": 4}


class Signature(Frozen):
    action: str
    pattern: str
    constraints: tuple[str, ...] = omitted(())

    def __str__(self) -> str:
        return " ".join(filter(None, (self.action, self.pattern, *self.constraints)))


class Act(Frozen):
    """`severity` is that of its worst change, from 1 to 4. It is 0 if it got no further than the dry run."""

    signature: Signature
    folder: str
    changes: int
    bytes: int
    severity: int


def acts(run: ActionRun) -> list[Act]:
    """One for each signature. An undo has none: it counts against the run that it takes back."""
    found: dict[Signature, list[PreviewChange]] = {}
    by_step: dict[str, list[PreviewChange]] = {}
    for change in run.preview.changes if run.preview else ():
        by_step.setdefault(change.step, []).append(change)
    for step in run.plan.steps if run.plan else ():
        if step.action not in {*_READS, "undo", "remember"}:
            for signature, changes in _of_step(step, by_step.get(step.id, [])):
                found.setdefault(signature, []).extend(changes)
    return [
        Act(
            signature=signature,
            folder=dirname(signature.pattern),
            changes=len(changes),
            bytes=sum(change.bytes for change in changes),
            severity=max((_SEVERITY[change.kind] for change in changes), default=4 if run.preview else 0),
        )
        for signature, changes in found.items()
    ]


def _of_step(step: Step, changes: Sequence[PreviewChange]) -> Iterator[tuple[Signature, list[PreviewChange]]]:
    given = tuple(
        f"{name}={json.dumps(step.args[name], ensure_ascii=False)}" for name in _CONSTRAINTS if name in step.args
    )
    source, destination = step.args.get("source"), step.args.get("destination")
    if step.action == "copy" and isinstance(source, str):
        given += (f"from {_pattern(normpath(source))}",)
    groups: dict[Signature, list[PreviewChange]] = {}
    for change in [one for one in changes if one.type != "folder" or one.kind != "create"] or changes:
        leads = (_leading(change.path, change.destination),) if change.destination else ()
        pattern = change.path if change.kind == "modify" else _pattern(change.path)
        signature = Signature(action=step.action, pattern=pattern, constraints=(*leads, *given))
        groups.setdefault(signature, []).append(change)
    if step.action in {"run", "call"} or len(groups) > _PATTERNS:
        yield (
            Signature(action=step.action, pattern=ANYWHERE * (step.action not in {"run", "call"}), constraints=given),
            [*changes],
        )
    elif groups:
        yield from groups.items()
    else:
        path = step.args.get("path", source)
        if step.action == "move" and isinstance(source, str) and isinstance(destination, str):
            goal = join(destination, basename(source)) if destination.endswith("/") else destination
            given = (_leading(source, normpath(goal)), *given)
        pattern = (str if step.action in _EDITS else _pattern)(normpath(path)) if isinstance(path, str) else ""
        yield Signature(action=step.action, pattern=pattern, constraints=given), []


def _pattern(path: str) -> str:
    """A name without an extension stands only for itself."""
    kind = splitext(path)[1]
    return join(dirname(path), f"*{kind}") if kind else path


def _leading(path: str, destination: str) -> str:
    return (
        f"to {dirname(destination) or '.'}/"
        if basename(path) == basename(destination)
        else f"as {_pattern(destination)}"
    )
