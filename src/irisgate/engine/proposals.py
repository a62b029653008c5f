"""What the ledger and IRIS_HOME hold of an action."""

import shutil
from contextlib import suppress
from pathlib import Path

from irisgate.actions.approval import Proposal
from irisgate.actions.facts import Facts
from irisgate.actions.premises import Grounds
from irisgate.actions.result import ActionRun
from irisgate.actions.stage import DryRun
from irisgate.actions.undo import Kept
from irisgate.engine.core import Engine
from irisgate.errors import LedgerUnavailable
from irisgate.ledger.run import RunState

COMMANDS = ("do", "run", "undo", "call")
WAITING = "outcome.awaiting_approval"
UNFINISHED = ("awaiting_approval", "approved", "running")


def proposed(engine: Engine, run_id: str) -> ActionRun:
    """The latest, since `modify` makes a new one."""
    return ActionRun.model_validate_json(engine.runs.read(run_id, WAITING)[-1].body)


def proposal(engine: Engine, run_id: str) -> Proposal:
    run = proposed(engine, run_id)
    latest: dict[str, bytes] = {}
    for entry in engine.runs.read(run_id, "facts", "value.dry_run", "value.premises"):
        latest = ({} if entry.envelope.kind == "facts" else latest) | {entry.envelope.kind: entry.body}
    changeset, facts = (
        DryRun.model_validate_json(latest["value.dry_run"]).changeset,
        Facts.model_validate_json(latest["facts"]),
    )
    assert changeset is not None
    assert run.plan is not None
    if grounds := latest.get("value.premises"):
        changeset = changeset.model_copy(update={"bases": Grounds.model_validate_json(grounds).bases})
    unstaged = [step for step in run.plan.steps if step.id in facts.irreversible]
    return Proposal(run, changeset, unstaged, staged_in(engine, run_id))


def outcome(engine: Engine, run_id: str) -> ActionRun | None:
    """How the run stands, unless it is under way, ended in a fault or was erased."""
    return outcome_at(engine, engine.state(run_id))


def outcome_at(engine: Engine, state: RunState) -> ActionRun | None:
    """For a caller that has the state. A second look may find that the run has moved on."""
    found = () if state.erased else engine.runs.read(state.run_id, f"outcome.{state.status}")
    return ActionRun.model_validate_json(found[-1].body) if found and state.command in COMMANDS else None


def channel_of(engine: Engine, run_id: str) -> str:
    """The channel over which the latest proposal came."""
    return _proposing(engine, run_id)[-1].rpartition("@")[2]


def proposers(engine: Engine, run_id: str) -> set[str]:
    """The users who made the request, or revised it."""
    return {actor.rpartition("@")[0] for actor in _proposing(engine, run_id)}


def _proposing(engine: Engine, run_id: str) -> list[str]:
    kinds = {f"request.{verb}" for verb in (*COMMANDS, "modify")}
    return [one.actor for one in engine.runs.envelopes(run_id) if one.kind in kinds]


def staged_in(engine: Engine, run_id: str) -> Path:
    return engine.home / "changes" / run_id


def kept(engine: Engine, run_id: str) -> Kept:
    return Kept(engine.home / "undo" / run_id)


def all_kept(engine: Engine) -> list[Kept]:
    return [Kept(folder) for folder in engine.home.glob("undo/*")]


def was_followed(engine: Engine, run: ActionRun) -> bool:
    """Whether another change was applied to its workspace after this one, as far as the undo data shows."""
    if (applied := kept(engine, run.run_id).since) is None:
        return False
    later = (one.folder.name for one in all_kept(engine) if (one.since or 0) > applied)
    others = (outcome(engine, run_id) for run_id in later if engine.runs.envelopes(run_id))
    return any(other and other.workspace == run.workspace for other in others)


def drop_expired(engine: Engine) -> None:
    for one in all_kept(engine):
        if one.has_expired:
            one.discard()


def undone_by(run: ActionRun) -> str | None:
    """The run that this one takes back."""
    steps = run.plan.steps if run.plan else ()
    return next((str(step.args["run"]) for step in steps if step.action == "undo"), None)


def tidy(engine: Engine, run_id: str) -> None:
    """Drop what a run that has ended no longer needs. An undo also ends the need for the data that it used."""
    with suppress(LedgerUnavailable):
        if engine.state(run_id).status in UNFINISHED:
            return
        shutil.rmtree(staged_in(engine, run_id), ignore_errors=True)
        result = outcome(engine, run_id)
        if result is None or not result.undoable:
            kept(engine, run_id).discard()
        if result and result.status == "executed" and (target := undone_by(result)):
            kept(engine, target).discard()
