"""The actions that came to nothing, by their cause."""

from typing import Literal, get_args

from irisgate.actions.result import ActionRun
from irisgate.engine import proposals
from irisgate.engine.core import Engine
from irisgate.frozen import Frozen
from irisgate.ledger.finding import ending_in

Cause = Literal["schema", "ambiguity", "logic", "system"]
_ENDS = ("failed", "denied", "stale", "conflict", "cannot_plan")


class Failed(Frozen):
    run_id: str
    status: str
    request: str
    message: str


class Group(Frozen):
    """`count` is of all such runs, and `runs` are the newest."""

    cause: Cause
    count: int
    runs: tuple[Failed, ...]


def by_cause(engine: Engine, limit: int) -> list[Group]:
    found: dict[Cause, list[Failed]] = {cause: [] for cause in get_args(Cause)}
    ended = {
        run_id
        for kind in ("fault.failed", *(f"outcome.{end}" for end in _ENDS))
        for run_id in ending_in(engine.store, kind)
    }
    for run_id in sorted(ended, reverse=True):
        state = engine.state(run_id)
        if state.command not in proposals.COMMANDS:
            continue
        if run := proposals.outcome_at(engine, state):
            request = run.request or ", ".join(step.action for step in (run.plan.steps if run.plan else ()))
            found[_cause(run)].append(Failed(run_id=run_id, status=run.status, request=request, message=run.message))
        else:
            message = engine.runs.read(run_id, "fault.failed")[-1].content["message"]
            found["system"].append(Failed(run_id=run_id, status=state.status, request="", message=message))
    return [Group(cause=cause, count=len(runs), runs=tuple(runs[:limit])) for cause, runs in found.items() if runs]


def _cause(run: ActionRun) -> Cause:
    rules = set(run.decision.rules if run.decision else ())
    if run.status in {"conflict", "cannot_plan"}:
        return "ambiguity"
    if run.decision is None:  # A planner gave no plan, and the message names its failure.
        return (
            "system"
            if any(kind in run.message for kind in ("(timeout", "(provider", "(rate", "(context", "(refusal"))
            else "schema"
        )
    if rules & {"invalid_plan", "unknown_action"}:
        return "schema"
    return "system" if "no_sandbox" in rules or run.message.startswith(("The commit", "It was cut off")) else "logic"
