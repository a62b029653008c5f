"""What a reply may say of a result, and the plain words that say it without a model."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from irisgate.actions.plan import folders_above
from irisgate.actions.result import ActionRun, PreviewChange
from irisgate.deliberation.report import Report
from irisgate.frozen import Frozen

Outcome = Literal["done", "waiting for approval", "denied", "failed", "stale", "rejected", "unknown", "talk"]
Kind = Literal["create", "modify", "delete", "move"]

UNCHANGED = "Nothing was changed."
ABILITIES = "I answer questions from your documents. I propose changes to your files, and you approve them."
_NAMED = 3
_PATHS = ("path", "source", "destination")
_LONGEST_CAUSE = 400
_VERBS: dict[str, tuple[str, str]] = {
    "create": ("create", "created"),
    "modify": ("change", "changed"),
    "delete": ("delete", "deleted"),
    "move": ("move", "moved"),
}
_STOPPED: dict[str, tuple[Outcome, str]] = {
    "denied": ("denied", "That is not allowed."),
    "failed": ("failed", "That did not work."),
    "stale": ("stale", "The preview no longer holds."),
    "rejected": ("rejected", "You rejected the plan."),
    "killed": ("rejected", "The plan was dropped."),
}


class Effect(Frozen):
    kind: Kind
    path: str
    destination: str | None = None


class Record(Frozen):
    """`text` is all that a model is told. With no `outcome`, no model is asked, and the `template` is the reply.

    `effects` were applied if the outcome is `done`, and are only proposed otherwise. They are the few that `text`
    names; `counts` covers all, which may be `only_files`. `names` are the user's own texts, which are data
    wherever they stand.
    """

    template: str
    outcome: Outcome | None = None
    text: str = ""
    effects: tuple[Effect, ...] = ()
    counts: dict[Kind, int] | None = None
    names: tuple[str, ...] = ()
    undoable: bool = False
    only_files: bool = False


def of_action(run: ActionRun) -> Record:
    changes = _telling(run.preview.changes) if run.preview else []
    is_simulated = bool(changes) and not any(
        "not simulated" in warning for warning in (run.preview.warnings if run.preview else ())
    )
    if run.status in {"cannot_plan", "conflict"}:
        return Record(template="I am not sure what you mean, so nothing was changed.")
    if run.status == "executed" and is_simulated:
        undo = "It can be undone." if run.undoable else "It cannot be undone."
        done = _effects(changes, past=True)
        return _with_changes(run, changes, "done", f"{done[0].upper()}{done[1:]}. {undo}", f"I {done}. {undo}")
    if run.status == "awaiting_approval" and is_simulated:
        text = f"Nothing has changed yet. The plan would {_effects(changes, past=False)}."
        return _with_changes(run, changes, "waiting for approval", text, text)
    # A commit or a step that failed after approval may have left something behind. Only the gate's own words say what.
    if run.status not in _STOPPED or (run.status == "failed" and run.preview):
        return Record(template=run.message)
    outcome, verdict = _STOPPED[run.status]
    cause = verdict if outcome == "rejected" else " ".join(run.message.replace(UNCHANGED, "").split())
    template = f"{verdict} {UNCHANGED}"
    if len(cause) > _LONGEST_CAUSE or run.status == "killed":
        return Record(template=template)
    return Record(template=template, outcome=outcome, text=f"{UNCHANGED} {cause}".strip(), names=_arguments(run))


def of_report(report: Report) -> Record:
    """A conclusion that was released is shown as it was verified, and no model words it again."""
    status = report.conclusion.status
    if report.released:
        return Record(template=report.conclusion.text if report.question else "The documents support that.")
    if status == "unaudited":
        return Record(template="I don't know. A check did not finish.")
    if status == "blocked":
        return Record(template="I can't confirm that. The objections above stand against it.")
    if any(item.question.startswith("What does ") and item.question.endswith(" say?") for item in report.unresolved):
        return Record(template="I don't know. Part of the material could not be read.")
    text = "The documents do not settle the question."
    return Record(template=f"I don't know. {text}", outcome="unknown", text=text)


def of_talk(template: str = ABILITIES) -> Record:
    return Record(template=template, outcome="talk", text=ABILITIES)


def _telling(changes: Sequence[PreviewChange]) -> list[PreviewChange]:
    """A folder that comes or goes with its files is not worth a word."""
    holders = {
        folder for one in changes for path in (one.path, one.destination) for folder in folders_above(path or "")
    }
    return [change for change in changes if change.type != "folder" or change.path not in holders]


def _effects(changes: Sequence[PreviewChange], *, past: bool) -> str:
    parts = []
    for kind, number in Counter(change.kind for change in changes).items():
        own = [change for change in changes if change.kind == kind]
        named = [" to ".join(filter(None, (change.path, change.destination))) for change in own[:_NAMED]]
        noun = {"file": "file", "folder": "folder"}.get("".join({change.type for change in own}), "item")
        what = _listed(named) if len(changes) <= _NAMED else f"{number:,} {noun}{'s' * (number != 1)}"
        parts.append(f"{_VERBS[kind][past]} {what}")
    return _listed(parts)


def _listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))


def _with_changes(
    run: ActionRun, changes: Sequence[PreviewChange], outcome: Outcome, text: str, template: str
) -> Record:
    named = changes if len(changes) <= _NAMED else ()
    return Record(
        template=template,
        outcome=outcome,
        text=text,
        effects=tuple(Effect(kind=one.kind, path=one.path, destination=one.destination) for one in named),
        counts=Counter(change.kind for change in changes),
        names=_arguments(run),
        undoable=run.undoable,
        only_files=all(change.type == "file" for change in changes),
    )


def _arguments(run: ActionRun) -> tuple[str, ...]:
    values = [step.args.get(name) for step in (run.plan.steps if run.plan else ()) for name in _PATHS]
    return tuple(dict.fromkeys(" ".join(value.split()) for value in values if isinstance(value, str)))
