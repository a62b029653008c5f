"""An action at a terminal: its preview or its outcome."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from irisgate.actions.plan import Plan, Step
from irisgate.actions.result import ActionRun, CheckedPremise, Preview, PreviewChange, Referent
from irisgate.frozen import first_few
from irisgate.render.changes import READS_SHOWN, arranged, counted, details, diff_lines, paths, step_text
from irisgate.render.memory import render_experience
from irisgate.render.text import count, indented, name, plain, prose, spent, visible

_STYLES = {"executed": "green", "approved": "green"} | dict.fromkeys(
    ("awaiting_approval", "cannot_plan", "rejected", "running"), "yellow"
)
_KINDS = {"create": "green", "modify": "yellow", "move": "cyan", "delete": "red"}
_DIFF = {"+": "green", "-": "red", "@": "dim", "\\": "dim"}
_REQUEST = 200


def render_action(run: ActionRun, *, with_preview: bool = True) -> Iterator[RenderableType]:
    for output in run.outputs:
        if len(run.outputs) > 1:
            yield Text(f"{output.action} {name(output.path)}", "bold")
        lines = visible(output.text.replace("\r\n", "\n")).removesuffix("\n")
        yield Text(lines) if lines else Text("(nothing)", "dim")
        if output.note:
            yield Text(name(output.note), "yellow")
        yield Text()
    headline = run.status.replace("_", " ").upper()
    yield Text.assemble((headline, f"bold {_STYLES.get(run.status, 'red')}"), f"  {prose(run.message)}")
    if run.scripted:
        yield Text("A script stood in for the planner.", "bold magenta")
    if run.flags:
        yield Text(f"The request was flagged: {', '.join(run.flags)}", "yellow")
    if run.status == "killed" and run.attempts:
        for number, attempt in enumerate([*run.attempts, run.request or ""], 1):
            yield Text(f"  attempt {number}: {prose(attempt)}")
    elif run.attempts:
        yield Text(f"The request is now: {prose(run.request or '')}")
    yield from render_referents(run.referents) if with_preview else ()
    if run.status == "conflict" and with_preview:
        yield _side_by_side(run.plan, run.second_plan)
    if with_preview and run.preview and (run.preview.changes or run.status == "awaiting_approval"):
        yield from _plan(run.plan)
        yield Text.assemble(("\nEffect", "bold"), f" {_where(run)}")
        yield from _preview(run.preview, run.plan) if run.preview.changes or run.preview.read else ()
    if with_preview and run.preview and run.preview.premises:
        yield Text("\nPremises", "bold")
        for premise in run.preview.premises:
            yield from _premise(premise)
    if with_preview and run.experience:
        yield Text("\nBefore", "bold")
        yield from render_experience(run.experience)
    for warning in run.preview.warnings if with_preview and run.preview else ():
        yield Text(name(warning), "bold yellow")
    if run.decision and run.status in {"awaiting_approval", "denied"}:
        yield Text(f"rules: {', '.join(run.decision.rules)}", "dim")
    yield Text(f"run {name(run.run_id)}{spent(run.usage)}", "dim")


def render_referents(referents: Sequence[Referent]) -> Iterator[RenderableType]:
    for one in referents:
        yield Text(name(f'"{one.word}" was taken for {first_few(one.paths, READS_SHOWN)}'), "bold cyan")


def as_text(run: ActionRun, *, with_preview: bool = True) -> str:
    return plain(render_action(run, with_preview=with_preview))


def summary(preview: Preview) -> str:
    """Such as "2 to move, 1 to delete (14 bytes)"."""
    return counted(preview.changes) or (f"{count(len(preview.read), 'path')} to read" if preview.read else "not known")


def effects_by_step(run: ActionRun) -> list[str]:
    """One line for each step that changes something, or that is not simulated."""
    changes, lines = run.preview.changes if run.preview else (), []
    for step, line in effects_of_steps(run):
        touched = first_few([change.path for change in changes if change.step == step.id], 2)
        lines.append(f"{line}: {name(touched)}" if touched else line)
    return lines


def effects_of_steps(run: ActionRun) -> list[tuple[Step, str]]:
    assert run.plan is not None
    assert run.preview is not None
    lines = []
    for step in run.plan.steps:
        effect = counted([change for change in run.preview.changes if change.step == step.id])
        unknown = any(warning.startswith(f"{step.id} is not simulated") for warning in run.preview.warnings)
        lines += [(step, name(f"{step.action}, {effect or 'not simulated'}"))] * bool(effect or unknown)
    return lines


def _where(run: ActionRun) -> str:
    if run.performer:
        return name(f"anywhere that {run.performer} can reach; asked from {run.workspace}")
    return name(f"in {run.workspace}")


def _side_by_side(first: Plan | None, second: Plan | None) -> RenderableType:
    """Steps that differ are in bold."""
    table = Table(*(Column(f"Reading {n}", overflow="fold") for n in (1, 2)), box=None, padding=(0, 2))
    sides = ([step_text(step) for step in plan.steps] if plan else ["(a question)"] for plan in (first, second))
    for one, other in zip_longest(*sides, fillvalue=""):
        table.add_row(*(Text(side, "" if one == other else "bold yellow") for side in (one, other)))
    return table


def _plan(plan: Plan | None) -> Iterator[RenderableType]:
    if plan is None:
        return
    yield Text("\nPlan", "bold")
    for step in plan.steps:
        yield indented(Text(f"{name(step.id)}  {step_text(step)}"), 2)


def _preview(preview: Preview, plan: Plan | None) -> Iterator[RenderableType]:
    for path in preview.read[:READS_SHOWN]:
        yield Text(f"  read    {name(path)}", "dim")
    if len(preview.read) > READS_SHOWN:
        yield Text(f"  read    and {len(preview.read) - READS_SHOWN:,} more", "dim")
    listed, folds = arranged(preview, plan)
    for change in listed:
        yield _change(change)
        if lines := diff_lines(change):
            yield Text("\n").join(Text(f"      {visible(line)}", _DIFF.get(line[:1], "")) for line in lines)
    for folder, changes in folds.items():
        style = "red" if any(change.kind == "delete" for change in changes) else "dim"
        yield Text(f"  folded  {name(folder)}/  {counted(changes)}", style)
    yield Text(f"\n{summary(preview)}")


def _premise(premise: CheckedPremise) -> Iterator[RenderableType]:
    status = premise.status.replace("_", " ")
    yield Text.assemble((f"  {status}", "green" if premise.released else "bold red"), f"  {prose(premise.statement)}")
    if premise.checked_as:
        yield indented(Text(f"checked as: {prose(premise.checked_as)}", "dim"), 6)
    for quote in premise.quotes:
        place = f"  {name(quote.source)}, {name(quote.locator)}"
        yield indented(Text.assemble(f'{"+" if quote.supports else "-"} "{prose(quote.quote)}"', (place, "dim")), 6)
    for objection in premise.objections:
        yield indented(Text(f"! {prose(objection)}", "yellow"), 6)


def _change(change: PreviewChange) -> Text:
    kind, place = (f"  {change.kind:8}", _KINDS[change.kind]), " → ".join(paths(change))
    return Text.assemble(kind, place, (f"  {details(change)}".rstrip(), "dim"))


def render_pending(runs: Sequence[ActionRun]) -> Iterator[RenderableType]:
    for run in runs:
        steps = ", ".join(f"{s.action} {s.args.get('path', '')}".rstrip() for s in run.plan.steps) if run.plan else ""
        yield Text.assemble((run.run_id, "bold"), f"  {prose(run.request or steps)[:_REQUEST]}")
        effect = summary(run.preview) if run.preview else ""
        yield Text(f"  {effect}{',' * bool(run.performer)} {_where(run)}; expires {run.expires_at}", "dim")
    yield Text("`iris approve RUN` shows a preview and asks." if runs else "Nothing awaits approval.")
