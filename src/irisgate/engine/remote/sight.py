"""Which runs a token sees: every action in its workspaces, and its user's own checks and questions.

A check that read files is seen only by a token whose workspaces hold them all, since its record has their text.
"""

import re
from typing import Any

from irisgate.actions.result import ActionRun
from irisgate.engine import proposals
from irisgate.engine.core import Engine
from irisgate.engine.remote.access import Token
from irisgate.engine.remote.jobs import Job
from irisgate.engine.remote.orders import INQUIRIES
from irisgate.errors import UsageError
from irisgate.ledger.entry import Erased, state_of
from irisgate.ledger.run import RunState


class NotFound(UsageError):
    """There is no such run, or the token may not see it. The two are not told apart."""


def seen(engine: Engine, token: Token, run_id: str) -> RunState:
    """The state of a run that the token sees. It raises for any other."""
    state = state_of(engine.runs, run_id.upper()) if re.fullmatch("[0-9A-Za-z]{26}", run_id) else None
    if state and state.erased and state.actor == token.caller.actor:
        raise Erased(state.run_id)
    if state is None or not sees(engine, token, state):
        raise NotFound("There is no such run, or this token may not see it.")
    return state


def sees(engine: Engine, token: Token, state: RunState) -> bool:
    if state.erased:
        return False
    if state.command in INQUIRIES and state.actor == token.caller.actor:
        paths = (source["path"] for source in request_of(engine, state)["sources"])
        return all(path is None or token.name_of(path) for path in paths)
    return state.command in proposals.COMMANDS and token.name_of(request_of(engine, state)["workspace"]) is not None


def sees_job(token: Token, job: Job) -> bool:
    is_within = job.workspace is None or token.name_of(job.workspace) is not None
    return is_within and (job.kind not in INQUIRIES or job.user == token.user)


def hides_output(token: Token, run: ActionRun) -> bool:
    """What was read from a file of secrets is only for those who could have approved the read."""
    return bool(run.decision and "secrets" in run.decision.rules) and not token.can("approve")


def request_of(engine: Engine, state: RunState) -> Any:
    """The request that started a run."""
    return engine.runs.read(state.run_id, f"request.{state.command}")[0].content
