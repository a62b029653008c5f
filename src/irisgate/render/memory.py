"""Notes, experience and calibration at a terminal."""

from collections.abc import Iterator, Mapping, Sequence

from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from irisgate.actions.result import Experience
from irisgate.engine.learning import Calibration
from irisgate.memory.calibration import APPROVALS, Router, Suggestion, Tally
from irisgate.memory.notes import Note
from irisgate.render.text import count, name, prose


def history(one: Experience) -> str:
    """Such as "applied 5 times, undone twice here"."""
    told = {"applied": one.applied, "undone": one.undone, "failed": one.failed, "rejected": one.rejected}
    times = {1: "once", 2: "twice"}
    return ", ".join(f"{what} {times.get(n) or f'{n:,} times'}" for what, n in told.items() if n) + " here"


def render_experience(found: Sequence[Experience]) -> Iterator[RenderableType]:
    for one in found:
        style = "yellow" if one.undone or one.failed or one.rejected else ""
        yield Text.assemble(f"  {name(one.signature)[:200]}: ", (history(one), style))
        aligned = "void" if one.alignment is None else f"{one.alignment:.2f}"
        yield Text(
            f"    reliability {one.reliability:.2f}, familiarity {one.familiarity:.2f}, alignment {aligned}", "dim"
        )


def render_notes(notes: Sequence[Note], *, with_workspace: bool = False) -> Iterator[RenderableType]:
    for note in notes:
        yield Text(f"  {prose(note.text)}")
        label = note.label + f", in {note.workspace}" * with_workspace
        yield Text(f"    {name(label)}", "dim" if note.origin == "person" else "yellow")


def render_memory(
    notes: Sequence[Note], experience: Mapping[str, Sequence[Experience]], workspace: str | None
) -> Iterator[RenderableType]:
    yield Text(name(f"Notes in {workspace}" if workspace else "Notes"), "bold")
    yield from render_notes(notes, with_workspace=workspace is None)
    if not notes:
        yield Text('  None. `iris memory add "TEXT"` keeps one.' + " --all looks in every workspace." * bool(workspace))
    for place, found in experience.items():
        yield Text(f"\nExperience in {name(place)}", "bold")
        yield from render_experience(found)


def render_calibration(found: Calibration) -> Iterator[RenderableType]:
    yield Text("What people answered, by the rule that asked them", "bold")
    yield _tallies(found.rules) if found.rules else Text("  No change has been previewed yet.")
    if found.standing_rules:
        yield Text("\nStanding rules", "bold")
        for one in found.standing_rules:
            yield Text(f"  {one.rule}  used for {count(one.previews, 'run')}, {one.undone:,} undone")
    yield Text("\nThe router", "bold")
    yield from _router(found.router)
    yield Text("\nSuggested standing rules", "bold")
    for suggestion in found.suggestions:
        yield from _suggestion(suggestion)
    if not found.suggestions:
        yield Text(f"  None. One needs {APPROVALS} recent approvals in a row of the same low-risk change.")
    else:
        yield Text("\nNone of them applies until you adopt it.")


def _tallies(tallies: Sequence[Tally]) -> RenderableType:
    headings = ("previews", "approved", "by rule", "modified", "rejected", "unanswered", "undone")
    table = Table("rule", *(Column(heading, justify="right") for heading in headings), box=None, header_style="dim")
    for one in tallies:
        table.add_row(one.rule, *(f"{getattr(one, heading.replace(' ', '_')):,}" for heading in headings))
    return table


def _router(router: Router) -> Iterator[RenderableType]:
    if router.gap is None:
        yield Text("  It has routed no message yet. `iris chat` uses it.")
        return
    table = Table(
        "confidence", *(Column(h, justify="right") for h in ("turns", "mean", "held")), box=None, header_style="dim"
    )
    for band in router.bands:
        table.add_row(
            f"{band.low:.1f} to {band.high:.1f}", f"{band.turns:,}", f"{band.confidence:.2f}", f"{band.held:.2f}"
        )
    yield table
    yield Text(f" Confidence and outcome lie {router.gap:.2f} apart, over {count(router.turns, 'turn')}.")
    yield Text(" A route held unless it was overridden, gave no plan, or was sent another way by you.", "dim")


def _suggestion(one: Suggestion) -> Iterator[RenderableType]:
    yield Text(f"  {name(str(one.habit))}", "bold")
    yield Text(f"    over {one.channel} in {name(one.workspace)}")
    yield Text(f"    {count(len(one.runs), 'approval')} in a row, the latest {', '.join(one.runs[:-4:-1])}")
    yield from list(render_experience([one.experience]))[1:]
    yield Text(f"    To adopt it:  iris rules --adopt {one.suggestion_id}", "cyan")
