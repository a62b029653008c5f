"""`do`, `run`, `modify`, `undo` and `call`: the requests for a proposal, checked before anything is recorded."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from pydantic import JsonValue, ValidationError

from irisgate.actions import guard
from irisgate.actions.plan import Call, Premise
from irisgate.actions.request.revising import revised
from irisgate.actions.result import ActionRun
from irisgate.engine import killing, proposals, rules
from irisgate.engine.approving import is_left_to_proposer, recover
from irisgate.engine.core import AGENT_CHANNELS, CONFINED_CHANNELS, Caller, Engine
from irisgate.engine.proposing import CALL, DO, MODIFY, RUN, UNDO, Heard, Request, start
from irisgate.errors import UsageError
from irisgate.frozen import first_problem, printable
from irisgate.ledger.entry import Erased
from irisgate.ledger.run import RunState

_MAX_PLAN_BYTES = 50_000_000
_MAX_REVISIONS = 3


def propose(
    engine: Engine,
    words: str | None,
    plan: JsonValue,
    workspace: Path,
    caller: Caller,
    premises: Sequence[Premise] = (),
    title: str | None = None,
    heard: Heard | None = None,
    run_id: str | None = None,
) -> ActionRun:
    """`title` names a plan in listings. A standing rule may approve it at once; an agent's waits for its ticket."""
    request = Request(workspace=root_of(workspace), plan=_as_text(plan), command=title, heard=heard)
    request = _resting_on(premises, request, caller)
    result = start(engine, DO, request if words is None else _in_words(request, words), caller, run_id=run_id)
    return result if caller.channel in AGENT_CHANNELS else rules.approve_if_covered(engine, result)


def run(
    engine: Engine,
    command: str,
    workspace: Path,
    caller: Caller,
    *,
    on_host: bool = False,
    premises: Sequence[Premise] = (),
    folder: str = "",
    performer: str | None = None,
) -> ActionRun:
    """It starts in `folder`, relative to the workspace. With a `performer`, that one runs it, on the host."""
    if not command.strip() or printable(command) != command:
        raise UsageError("The command is empty, or is not valid UTF-8. Give one.")
    options: dict[str, JsonValue] = {"on_host": on_host or performer is not None, "folder": printable(folder)}
    arguments: dict[str, JsonValue] = {"command": command, **{name: v for name, v in options.items() if v}}
    plan = _as_text({"steps": [{"action": "run", "args": arguments}]})
    request = Request(workspace=root_of(workspace), command=command, plan=plan, performer=performer)
    return start(engine, RUN, _resting_on(premises, request, caller), caller)


def call(engine: Engine, wanted: Call, workspace: Path, caller: Caller, premises: Sequence[Premise] = ()) -> ActionRun:
    _as_text([wanted.tool, wanted.performer, wanted.arguments, *wanted.touches], "call")
    request = Request(workspace=root_of(workspace), command=wanted.tool, call=wanted, performer=wanted.performer)
    return start(engine, CALL, _resting_on(premises, request, caller), caller)


def modify(engine: Engine, run_id: str, revision: str | None, pick: int | None, caller: Caller) -> ActionRun:
    """Go through the whole gate again with a `revision`, or on with the plan that a person picks from a conflict."""
    if (revision is None) == (pick is None) or not (revision or "-").strip():
        raise UsageError("Give either a revision in words, or the number of the reading to pick.")
    recover(engine)
    state = engine.state(run_id)
    if state.erased:
        raise Erased(state.run_id)
    last = proposals.outcome_at(engine, state)
    if last is None or state.command != "do" or state.status not in killing.OPEN:
        raise UsageError(f"Run {state.run_id} ({state.command}) is {state.status}, and cannot be modified. Start anew.")
    before = Request.model_validate_json(engine.runs.read(state.run_id, "request.do", "request.modify")[-1].body)
    request = Request(
        workspace=last.workspace,
        words=last.request,
        attempts=last.attempts,
        premises=before.premises,
        heard=before.heard,
        claimed=(*before.claimed, *(last.plan.premises if last.plan else ())),
    )
    if revision is None:
        if not (plan := {1: last.plan, 2: last.second_plan}.get(pick or 0)) or state.status != "conflict":
            raise UsageError(f"Run {state.run_id} has no reading {pick} to pick. `iris log {state.run_id}` shows it.")
        request = request.model_copy(update={"plan": plan.model_dump_json(), "picked": True})
    elif len(last.attempts) >= _MAX_REVISIONS:
        message = f"It was modified {_MAX_REVISIONS} times, which is the limit. Nothing was changed. Start anew."
        return killing.kill(engine, state.run_id, caller, message)
    else:
        request = request.model_copy(update={"attempts": (*last.attempts, last.request or "(a plan)")})
        words = revised(last.request or "", last.plan if last.preview else None, revision)
        request = _in_words(request.model_copy(update={"heard": None} if words == revision else None), words)
    return start(engine, MODIFY, request, caller, state)


def resume(engine: Engine, state: RunState, caller: Caller) -> ActionRun:
    """Make a proposal again that was cut off. It had changed nothing."""
    asked = engine.runs.read(state.run_id, "request.do", "request.modify")[-1]
    verb = DO if asked.envelope.kind == "request.do" else MODIFY
    return start(engine, verb, Request.model_validate_json(asked.body), caller, state)


def undo(engine: Engine, run_id: str | None, caller: Caller) -> ActionRun:
    """Without a run, the latest change that was not itself an undo. So each call goes one further back."""
    engine.store.head()  # With the ledger down, there would seem to be nothing to undo.
    recover(engine)
    proposals.drop_expired(engine)
    return start(engine, UNDO, _undoing(engine, run_id) if run_id else _undoing_latest(engine), caller)


def root_of(workspace: Path) -> str:
    root = workspace.expanduser().resolve()
    if not root.is_dir() or printable(str(root)) != str(root):
        raise UsageError(
            f"The workspace {printable(str(workspace))} is not a folder with a UTF-8 name. Check the path."
        )
    return str(root)


def premises_of(statements: Sequence[str], sources: Sequence[str]) -> list[Premise]:
    """Statements that share their sources."""
    if bool(statements) != bool(sources):
        raise UsageError("A premise needs at least one source, and a source needs a premise. Give both.")
    try:
        return [Premise(statement=statement, sources=tuple(sources)) for statement in statements]
    except ValidationError as error:
        raise UsageError(f"A premise is not valid: {first_problem(error)}. Correct it.") from error


def _undoing(engine: Engine, run_id: str) -> Request:
    state = engine.state(run_id)
    if state.erased:
        raise Erased(state.run_id)
    done = proposals.outcome_at(engine, state)
    if not (done and done.undoable):
        cause = "it kept no undo data"
    elif proposals.kept(engine, state.run_id).since is None:
        cause = "it was undone already, or its undo data has expired or is in another home"
    else:
        return Request(workspace=done.workspace, undoes=state.run_id)
    raise UsageError(f"Run {state.run_id} cannot be undone: {cause}. `iris log {state.run_id}` shows what it did.")


def _undoing_latest(engine: Engine) -> Request:
    for kept in sorted(proposals.all_kept(engine), key=lambda one: -(one.since or 0)):
        if kept.since is None or kept.reverts:
            continue
        done = proposals.outcome(engine, run_id := kept.folder.name)
        if done and done.undoable and Path(done.workspace).is_dir() and not is_left_to_proposer(engine, run_id):
            return Request(workspace=done.workspace, undoes=run_id)
    raise UsageError("There is nothing to undo. `iris log` lists the runs.")


def _resting_on(premises: Sequence[Premise], request: Request, caller: Caller) -> Request:
    if any(printable(text) != text or "\0" in text for one in premises for text in (one.statement, *one.sources)):
        raise UsageError("A premise or the name of its source is not valid UTF-8. Check its encoding.")
    if caller.channel in CONFINED_CHANNELS:
        return request.model_copy(update={"claimed": tuple(premises)})
    from irisgate.documents.read import anchored

    absolute = [
        one.model_copy(update={"sources": tuple(anchored(os.getcwd(), s) for s in one.sources)}) for one in premises
    ]
    return request.model_copy(update={"premises": tuple(absolute)})


def _as_text(plan: JsonValue, noun: str = "plan") -> str:
    try:
        text = json.dumps(plan, ensure_ascii=False, allow_nan=False)
        too_large = len(text.encode()) > _MAX_PLAN_BYTES
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"The {noun} holds something that is not valid JSON in UTF-8. Correct it.") from error
    if too_large:
        raise UsageError(f"The {noun} is larger than the limit of {_MAX_PLAN_BYTES // 10**6} MB. Split it.")
    return text


def _in_words(request: Request, words: str) -> Request:
    if not words.strip():
        raise UsageError("The request is empty. Say what should be done.")
    kept = printable(words[: 10 * guard.MAX_CHARACTERS])
    return request.model_copy(update={"words": kept, "valid_encoding": printable(words) == words})
