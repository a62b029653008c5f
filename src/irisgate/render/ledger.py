"""The ledger at a terminal."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.text import Text

from irisgate.engine.auditing import Replay, RunLog, RunSummary
from irisgate.engine.failures import Group
from irisgate.ledger.chain import Verification
from irisgate.render.text import count, name, prose

_REQUEST = 60
_CAUSES = {
    "schema": "the plan was malformed",
    "ambiguity": "the request could be read in several ways, or in none",
    "logic": "the plan was refused, or did not fit the workspace",
    "system": "a model, the sandbox or the disk failed",
}


def render_runs(runs: Sequence[RunSummary]) -> Iterator[RenderableType]:
    if not runs:
        yield Text("No runs yet.")
    width = max((len(run.status) for run in runs), default=0)
    for run in runs:
        request = prose(run.request)
        columns = f"  {run.started_at[:16].replace('T', ' ')}Z  {run.command:5}  {run.status:{width}}  "
        yield Text.assemble(
            (name(run.run_id), "dim"), name(columns), request[:_REQUEST] + "…" * (len(request) > _REQUEST)
        )


def render_failures(groups: Sequence[Group]) -> Iterator[RenderableType]:
    if not groups:
        yield Text("No action has failed.")
    for group in groups:
        yield Text.assemble((f"{group.cause}: {group.count:,}", "bold"), (f"  {_CAUSES[group.cause]}", "dim"))
        for run in group.runs:
            yield Text.assemble((f"  {name(run.run_id)}", "dim"), f"  {run.status}  {prose(run.request)[:_REQUEST]}")
            yield Text(f"      {prose(run.message)}", "dim")


def render_entries(run: RunLog) -> Iterator[RenderableType]:
    yield Text(name(f"Run {run.run_id}: {run.command}, {run.status}"), "bold")
    for entry in run.log:
        line = Text(name(f"  {entry.sequence:3}  {entry.time}  {entry.kind}"))
        if entry.kind.startswith("request."):
            line.append(f"  by {name(entry.actor)}", "cyan")
        elif entry.kind.startswith(("fault.", "failure.")) and isinstance(entry.content, dict):
            line.append(f"  {prose(str(entry.content.get('message')))}", "red")
        yield line
    yield Text()


def render_verification(result: Verification) -> Iterator[RenderableType]:
    if damage := result.damage:
        yield Text.assemble(("DAMAGED", "bold red"), f"  at entry {damage.position:,}: {damage.reason}.")
        yield Text(f"Found in run {name(damage.run_id)}. The entries before it hold. Compare the ledger with a backup.")
    else:
        entries = f"{result.entries:,} {'entry' if result.entries == 1 else 'entries'}"
        yield Text.assemble(
            ("INTACT", "bold green"), f"  {entries} in {count(result.runs, 'run')}; intact, signer not checked"
        )
        yield Text(f"head {result.head}", "dim")


def render_replay(replay: Replay) -> Iterator[RenderableType]:
    if difference := replay.difference:
        place = f"  at entry {difference.sequence} of the run ({difference.kind}): {prose(difference.detail)}."
        yield Text.assemble(("DIFFERENT", "bold red"), place)
        yield Text(
            f"It was recorded by version {replay.recorded_by_version}, which is the one that must replay it alike."
        )
    else:
        extent = "" if replay.complete else ", up to where the run was cut off"
        yield Text.assemble(
            ("IDENTICAL", "bold green"), f"  {replay.entries:,} entries replayed with no model or source{extent}."
        )
