"""Calls that only their proposer can make: an MCP server's tool, an agent's own tool, a Python function.

`acting.call` proposes one, and a person's approval leaves it `approved`. The proposer then claims it in the ledger,
which can happen once.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from irisgate.actions import approval
from irisgate.actions.approval import Performed
from irisgate.actions.result import ActionRun, Output
from irisgate.engine import proposals
from irisgate.engine.approving import status
from irisgate.engine.core import Caller, Engine, Verb
from irisgate.errors import UsageError
from irisgate.frozen import Frozen, printable
from irisgate.workers.coordinator import Coordinator

_MAX_RECORDED = 100_000


class _Claim(Frozen):
    pass


def perform(engine: Engine, run_id: str, caller: Caller, work: Callable[[], str] | None) -> ActionRun:
    """Call `work` at most once ever, and not at all if the run is stale. What it raises is recorded, and raised again.

    Without `work`, the proposer makes the call after this returns, and its outcome is not recorded.
    """
    state, raised = engine.state(run_id), list[BaseException]()
    if state.status != "approved":
        raise UsageError(f"Run {state.run_id} is {state.status}, so it is not run. See `iris log {state.run_id}`.")

    def attempt() -> Performed:
        if work is None:
            return Performed(unseen=True)
        try:
            text = printable(work())
        except Exception as error:
            raised.append(error)
            return Performed(problem=printable(f"The call failed: {type(error).__name__}: {str(error)[:1000]}"))
        cut = f"The last {len(text) - _MAX_RECORDED:,} characters are left out." if len(text) > _MAX_RECORDED else None
        output = Output(step="step_1", action="call", path="result", text=text[:_MAX_RECORDED], note=cut)
        return Performed(outputs=(output,) * bool(text))

    try:
        result = engine.record(replace(PERFORM, script=partial(_perform, attempt=attempt)), _Claim(), caller, state)
    finally:
        with suppress(UsageError):
            proposals.tidy(engine, state.run_id)
    if raised:
        raise raised[0]
    return result


def _perform(engine: Engine, _: _Claim, work: Coordinator, attempt: Callable[[], Performed] = Performed) -> ActionRun:
    return approval.hand_back(proposals.proposal(engine, work.tape.run_id), attempt, work.tape)


PERFORM = Verb("perform", _Claim, _perform, status)
