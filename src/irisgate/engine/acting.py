"""`do`, `approve`, `reject` and `pending`, and the recovery of a commit that was cut off."""

import hashlib
import json
import shutil
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from pydantic import JsonValue

from irisgate.actions import approval, guard, pipeline
from irisgate.actions.commit import Commit, Committed, Journal
from irisgate.actions.result import ActionRun
from irisgate.actions.stage import DryRun
from irisgate.actions.workspace import StepFailed, Workspace
from irisgate.engine.core import Caller, Engine, Verb
from irisgate.errors import IrisError, UsageError
from irisgate.frozen import Frozen, printable
from irisgate.ledger.run import RunState
from irisgate.ledger.store import Overtaken, now
from irisgate.workers.coordinator import Coordinator

MAX_PLAN_BYTES = 50_000_000
_WAITING = "outcome.awaiting_approval"


class _Proposal(Frozen):
    """A request in `words`, or else a `plan`, which is kept as JSON text because it may be anything."""

    workspace: str
    words: str | None = None
    valid_encoding: bool = True
    plan: str = "null"


class _Verdict(Frozen):
    digest: str | None = None


def propose(engine: Engine, words: str | None, plan: JsonValue, workspace: Path, caller: Caller) -> ActionRun:
    root = workspace.expanduser().resolve()
    if not root.is_dir() or printable(str(root)) != str(root):
        raise UsageError(
            f"The workspace {printable(str(workspace))} is not a folder with a UTF-8 name. Check the path."
        )
    if words is not None and not words.strip():
        raise UsageError("The request is empty. Say what should be done.")
    try:
        text = json.dumps(plan, ensure_ascii=False, allow_nan=False)
        too_large = len(text.encode()) > MAX_PLAN_BYTES
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError("The plan holds something that is not valid JSON in UTF-8. Correct it.") from error
    if too_large:
        raise UsageError(f"The plan is larger than the limit of {MAX_PLAN_BYTES // 10**6} MB. Split it.")
    kept = words and printable(words[: 10 * guard.MAX_CHARACTERS])
    recover(engine)
    valid = words is None or printable(words) == words
    return engine.record(DO, _Proposal(workspace=str(root), words=kept, valid_encoding=valid, plan=text), caller)


def waiting(engine: Engine, run_id: str) -> tuple[ActionRun, RunState]:
    """A run that awaits approval."""
    recover(engine)
    state = engine.state(run_id)
    if state.status != "awaiting_approval":
        raise UsageError(f"Run {state.run_id} is {state.status}, so it awaits no approval. See `iris pending`.")
    return _proposed(engine, state.run_id), state


def approve(engine: Engine, run_id: str, digest: str, caller: Caller) -> ActionRun:
    run, state = waiting(engine, run_id)
    if run.preview is None or digest != run.preview.digest:
        raise UsageError(f"That is not the digest of this run's preview. `iris log {run.run_id}` shows the preview.")
    with _lock(engine, run.workspace):
        _recover_workspace(engine, run.workspace)
        try:
            return engine.record(APPROVE, _Verdict(digest=digest), caller, state)
        finally:
            _recover_workspace(engine, run.workspace)
            _discard(engine, run.run_id)


def reject(engine: Engine, run_id: str, caller: Caller) -> ActionRun:
    _, state = waiting(engine, run_id)
    result = engine.record(REJECT, _Verdict(), caller, state)
    _discard(engine, state.run_id)
    return result


def pending(engine: Engine) -> list[ActionRun]:
    """The runs that await approval, oldest first. Those that have expired are ended on the way."""
    recover(engine)
    runs = []
    for run_id in engine.store.ending_in(_WAITING):
        run, state = _proposed(engine, run_id), engine.state(run_id)
        if not approval.has_expired(run, now()):
            runs.append(run)
        elif state.status == "awaiting_approval":
            with suppress(Overtaken):
                engine.record(EXPIRE, _Verdict(), Caller("system"), state)
                _discard(engine, run_id)
    return runs


def recover(engine: Engine) -> None:
    """Settle each commit whose process died. One whose workspace is locked is still at work."""
    for workspace in {journal.changeset.workspace for journal in _journals(engine)}:
        with suppress(Timeout), _lock(engine, workspace).acquire(blocking=False):
            _recover_workspace(engine, workspace)


def _recover_workspace(engine: Engine, workspace: str) -> None:
    for journal in _journals(engine):
        if journal.changeset.workspace == workspace:
            if not engine.store.read(journal.run_id, "outcome.executed", "outcome.failed"):
                engine.record(RECOVER, _Verdict(), Caller("system"), engine.state(journal.run_id))
            _journal_path(engine, journal.run_id).unlink()
            _discard(engine, journal.run_id)


def _journals(engine: Engine) -> list[Journal]:
    journals = []
    for path in sorted(engine.home.glob("journal/*.json")):
        with suppress(FileNotFoundError):  # Its commit has just finished.
            journals.append(Journal.model_validate_json(path.read_bytes()))
    return journals


def _do(engine: Engine, request: _Proposal, work: Coordinator) -> ActionRun:
    workspace = Workspace(Path(request.workspace), engine.own_paths, work.config.actions.denied_paths)
    gate = pipeline.Gate(workspace, _folder(engine, work.tape.run_id), work)
    result = None
    try:
        if request.words is None:
            result = pipeline.from_plan(gate, json.loads(request.plan))
        else:
            result = pipeline.from_words(gate, request.words, valid_encoding=request.valid_encoding)
        return result
    finally:
        if gate.staged and (result is None or result.status != "awaiting_approval"):
            shutil.rmtree(gate.folder, ignore_errors=True)


def _approve(engine: Engine, request: _Verdict, work: Coordinator) -> ActionRun:
    run_id = work.tape.run_id
    changeset = DryRun.model_validate_json(engine.store.read(run_id, "value.dry_run")[0].body).changeset
    assert changeset is not None
    folder = _folder(engine, run_id)
    commit = Commit(Journal(run_id=run_id, phase="building", changeset=changeset), _journal_path(engine, run_id))
    with work.stage("commit"):
        return approval.approve(
            _proposed(engine, run_id), changeset, request.digest or "", folder, lambda: commit.apply(folder), work.tape
        )


def _recover(engine: Engine, _: _Verdict, work: Coordinator) -> ActionRun:
    run_id = work.tape.run_id
    path = _journal_path(engine, run_id)

    def settle() -> Committed:
        try:
            return Commit(Journal.model_validate_json(path.read_bytes()), path).settle()
        except (OSError, StepFailed) as error:
            raise IrisError(
                f"The commit of run {run_id} cannot be rolled back: {error}. Mend that, then retry."
            ) from error

    return approval.committed(_proposed(engine, run_id), work.tape.value("recovery", Committed, settle))


def _proposed(engine: Engine, run_id: str) -> ActionRun:
    return ActionRun.model_validate_json(engine.store.read(run_id, _WAITING)[0].body)


def _folder(engine: Engine, run_id: str) -> Path:
    return engine.home / "changes" / run_id


def _journal_path(engine: Engine, run_id: str) -> Path:
    return engine.home / "journal" / f"{run_id}.json"


def _discard(engine: Engine, run_id: str) -> None:
    if engine.state(run_id).status != "awaiting_approval":
        shutil.rmtree(_folder(engine, run_id), ignore_errors=True)


def _lock(engine: Engine, workspace: str) -> BaseFileLock:
    return FileLock(engine.home / "locks" / hashlib.sha256(workspace.encode()).hexdigest())


def _status(run: ActionRun) -> str:
    return run.status


DO = Verb("do", _Proposal, _do, _status)
APPROVE = Verb("approve", _Verdict, _approve, _status)
REJECT = Verb("reject", _Verdict, lambda engine, _, work: approval.reject(_proposed(engine, work.tape.run_id)), _status)
EXPIRE = Verb("expire", _Verdict, lambda engine, _, work: approval.expire(_proposed(engine, work.tape.run_id)), _status)
RECOVER = Verb("recover", _Verdict, _recover, _status)
