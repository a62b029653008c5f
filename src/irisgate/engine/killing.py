"""`kill`, and the watch by which work in another thread or process learns of it."""

import threading
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

from irisgate.actions import approval
from irisgate.actions.result import ActionRun
from irisgate.engine import proposals
from irisgate.engine.approving import is_abandoned, recover, status
from irisgate.engine.core import Caller, Engine, Verb, new_run_id
from irisgate.errors import Cancelled, IrisError, UsageError
from irisgate.frozen import Frozen
from irisgate.ledger.entry import Erased, Overtaken, state_of
from irisgate.ledger.run import RunState

_WATCH_SECONDS = 0.1
_LOOKS = 20
OPEN = ("awaiting_approval", "approved", "conflict", "cannot_plan")


class _Kill(Frozen):
    """The run as it stood."""

    run: ActionRun
    message: str | None = None


def kill(
    engine: Engine, run_id: str, caller: Caller, message: str | None = None, *, cancelled: bool = False
) -> ActionRun:
    """Work that is under way appends to the run, so the entry may have to be tried again.

    A proposal that was `cancelled` for the caller has ended in its proposer's name, and is now ended in the caller's.
    """
    recover(engine)
    while True:
        state = engine.state(run_id)
        with suppress(Overtaken):
            run = _as_it_stands(engine, state, "cancelled" if cancelled else "running")
            result = engine.record(KILL, _Kill(run=run, message=message), caller, state)
            proposals.tidy(engine, state.run_id)
            return result


def watched(
    engine: Engine,
    verb: Verb[Any, ActionRun],
    request: Frozen,
    caller: Caller,
    after: RunState | None,
    run_id: str | None = None,
) -> ActionRun:
    """Record a segment that a `kill` can end."""
    run_id, cancel, done = after.run_id if after else run_id or new_run_id(), threading.Event(), threading.Event()

    def watch() -> None:
        while not done.wait(_WATCH_SECONDS) and not cancel.is_set():
            with suppress(IrisError):
                if caller.cancel.is_set() or ((state := state_of(engine.runs, run_id)) and _is_ended(state)):
                    cancel.set()

    if caller.cancel.is_set():
        cancel.set()
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        return engine.record(verb, request, replace(caller, cancel=cancel), after, run_id)
    except (Cancelled, Overtaken):
        for _ in range(_LOOKS):
            if engine.state(run_id).status != "running":
                break
            time.sleep(_WATCH_SECONDS)
        if (result := proposals.outcome(engine, run_id)) and result.status == "killed":
            return result
        raise
    finally:
        done.set()
        watcher.join()
        with suppress(IrisError):
            proposals.tidy(engine, run_id)


def _is_ended(state: RunState) -> bool:
    return state.status == "killed" or state.erased


def _as_it_stands(engine: Engine, state: RunState, unfinished: str) -> ActionRun:
    run_id = state.run_id
    if state.erased:
        raise Erased(run_id)
    if state.command not in proposals.COMMANDS or state.status not in {*OPEN, unfinished}:
        raise UsageError(
            f"Run {run_id} ({state.command}) is {state.status}. Only an action that is open can be killed."
        )
    if run := proposals.outcome_at(engine, state):
        return run
    *_, asked = engine.runs.read(
        run_id, f"request.{state.command}", "request.modify", "request.approve", "request.perform"
    )
    if asked.envelope.kind == "request.perform":
        raise UsageError(f"Run {run_id} was handed to its proposer, and may be at work. Stop it there.")
    if asked.envelope.kind == "request.approve":
        if is_abandoned(engine, run_id):
            return proposals.proposed(engine, run_id)
        raise UsageError(f"Run {run_id} is being applied. Press Ctrl-C where it runs, or undo it afterwards.")
    request = asked.content.get("words") or asked.content.get("command")
    return ActionRun(run_id=run_id, status="killed", message="", workspace=asked.content["workspace"], request=request)


KILL = Verb("kill", _Kill, lambda _engine, request, _work: approval.kill(request.run, request.message), status)
