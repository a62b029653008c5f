"""`approve`, `reject` and `pending`, and the recovery of a commit that was cut off."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from irisgate.actions import approval
from irisgate.actions.commit import Commit, Committed, Journal
from irisgate.actions.prior import staleness
from irisgate.actions.result import ActionRun
from irisgate.actions.workspace import StepFailed, Workspace
from irisgate.engine import proposals
from irisgate.engine.core import AGENT_CHANNELS, Caller, Engine, Verb
from irisgate.engine.policy import policy_in
from irisgate.engine.proposals import proposed
from irisgate.engine.tools import RunTools
from irisgate.errors import IrisError, LedgerUnavailable, NotPermitted, UsageError
from irisgate.frozen import Frozen, omitted, printable
from irisgate.ledger.chain import ERASURE
from irisgate.ledger.entry import Overtaken, now
from irisgate.ledger.finding import ending_in
from irisgate.ledger.run import RunState, fold
from irisgate.workers.coordinator import Coordinator


class _Verdict(Frozen):
    """`rules` are the standing rules that approve. A change that is `handed` over is made by its proposer."""

    digest: str | None = None
    rules: tuple[str, ...] = omitted(())
    handed: bool = omitted(False)


class _Orphan(Frozen):
    """A run that left a journal, and that the ledger lacks, as after a restore."""

    parent: str


def waiting(engine: Engine, run_id: str) -> tuple[ActionRun, RunState]:
    """A run that awaits approval. Only the store can say so, since only it can settle a race between two answers."""
    try:
        engine.store.head()
    except LedgerUnavailable as error:
        cause = str(error).partition("\n")[0]
        raise LedgerUnavailable(
            f"{cause}\nNothing was changed. The proposal waits until the ledger is back."
        ) from error
    recover(engine)
    state = engine.state(run_id)
    if state.status != "awaiting_approval":
        raise UsageError(f"Run {state.run_id} is {state.status}, so it awaits no approval. See `iris pending`.")
    return proposed(engine, state.run_id), state


def approve(
    engine: Engine, run_id: str, digest: str, caller: Caller, *, rules: Sequence[str] = (), handed: bool = False
) -> ActionRun:
    run, state = waiting(engine, run_id)
    if run.preview is None or run.plan is None or digest != run.preview.digest:
        raise UsageError(f"That is not the digest of this run's preview. `iris log {run.run_id}` shows the preview.")
    require_possible(engine, proposals.proposal(engine, run.run_id), caller)
    with _lock(engine, run.workspace):
        _recover_workspace(engine, run.workspace)
        try:
            result = engine.record(APPROVE, _Verdict(digest=digest, rules=tuple(rules), handed=handed), caller, state)
        finally:
            with suppress(LedgerUnavailable):  # The journal stays, so the next start settles it.
                _recover_workspace(engine, run.workspace)
            proposals.tidy(engine, run.run_id)
            proposals.drop_expired(engine)
    if result.status == "executed" and (undone := proposals.undone_by(result)):
        from irisgate.engine.rules import after_undo

        after_undo(engine, undone)
    return result


def reject(engine: Engine, run_id: str, caller: Caller) -> ActionRun:
    _, state = waiting(engine, run_id)
    result = engine.record(REJECT, _Verdict(), caller, state)
    proposals.tidy(engine, state.run_id)
    return result


def pending(engine: Engine) -> list[ActionRun]:
    """The runs that await approval, oldest first. Those that have expired are ended on the way."""
    recover(engine)
    proposals.drop_expired(engine)
    runs = []
    for run_id in (*ending_in(engine.store, proposals.WAITING), *ending_in(engine.store, "outcome.approved")):
        run, state = proposed(engine, run_id), engine.state(run_id)
        if not approval.has_expired(run, now()):
            runs += [run] * (state.status == "awaiting_approval")
        elif state.status in {"awaiting_approval", "approved"}:
            with suppress(Overtaken):
                engine.record(EXPIRE, _Verdict(), Caller("system"), state)
                proposals.tidy(engine, run_id)
    return runs


def recover(engine: Engine) -> None:
    """Settle each commit whose process died. One whose workspace is locked is still at work."""
    for workspace in {journal.changeset.workspace for journal in _journals(engine)}:
        with suppress(Timeout, LedgerUnavailable), _lock(engine, workspace).acquire(blocking=False):
            _recover_workspace(engine, workspace)


def require_possible(engine: Engine, proposal: approval.Proposal, caller: Caller) -> None:
    """The policy may have been tightened since the preview, and this process may lack a tool that the proposer had."""
    if engine.config.ledger.server() and not proposal.folder.is_dir():
        raise UsageError(f"Run {proposal.run.run_id} is not staged in {engine.home}. Approve it where it was made.")
    root, plan = Path(proposal.run.workspace), proposal.run.plan
    policy = policy_in(engine, root)
    if caller.channel in AGENT_CHANNELS:
        raise UsageError("An agent cannot approve a run. A person does that, with `iris approve`.")
    if policy.separate_approver and caller.channel == proposals.channel_of(engine, proposal.run.run_id):
        raise NotPermitted(
            f"The policy lets no run be approved over the channel that proposed it ({caller.channel}). Use another."
        )
    if caller.channel == "discord" and not caller.trusted:
        raise NotPermitted("Only a user who is trusted in the configuration can approve.")
    if policy.second_person and caller.user in proposals.proposers(engine, proposal.run.run_id):
        raise NotPermitted(
            f"The policy needs a second person: {caller.user} proposed this. Someone else must approve it."
        )
    workspace = Workspace(root, engine.own_paths, policy.denied_paths)
    if denied := next(filter(workspace.refusal, [*proposal.changeset.paths, *proposal.changeset.read]), None):
        raise UsageError(f"The policy now denies {denied}, so the run cannot be approved. Reject it.")
    for step in proposal.unstaged:
        if step.action == "run" and not policy.sandbox.on_host:
            raise UsageError("The policy now allows no command outside the sandbox. Reject the run.")
        if plan and not proposal.run.performer and step.action not in RunTools(engine, policy, caller).given(plan):
            raise UsageError(f"The tool {step.action} is not installed here. Approve from the program that has it.")


def is_left_to_proposer(engine: Engine, run_id: str) -> bool:
    """Whether a change was handed to its proposer, who has not made it yet."""
    asked = engine.runs.read(run_id, "request.approve")
    if not (asked and _Verdict.model_validate_json(asked[-1].body).handed and proposals.kept(engine, run_id).since):
        return False
    return not staleness(proposals.proposal(engine, run_id).changeset).changed


def is_abandoned(engine: Engine, run_id: str) -> bool:
    """Whether an approval that was given in this home died before its commit began, and so changed nothing."""
    with suppress(Timeout), _lock(engine, proposed(engine, run_id).workspace).acquire(blocking=False):
        return proposals.staged_in(engine, run_id).exists() and not journal_path(engine, run_id).exists()
    return False


def _recover_workspace(engine: Engine, workspace: str) -> None:
    for journal in _journals(engine):
        if journal.changeset.workspace != workspace:
            continue
        if not (envelopes := engine.store.envelopes(journal.run_id)) or envelopes[-1].kind == ERASURE:
            settled = engine.record(SALVAGE, _Orphan(parent=journal.run_id), Caller("system"))
            how = "finished" if settled.applied else "rolled back"
            engine.tell(f"A commit in {workspace} was cut off, and this ledger has no record of it. It was {how}.")
        else:
            if envelopes[-1].kind not in {"outcome.executed", "outcome.failed"}:
                engine.record(RECOVER, _Verdict(), Caller("system"), fold(envelopes))
            proposals.tidy(engine, journal.run_id)
        journal_path(engine, journal.run_id).unlink()


def _journals(engine: Engine) -> list[Journal]:
    journals = []
    for path in sorted(engine.home.glob("journal/*.json")):
        with suppress(FileNotFoundError):  # Its commit has just finished.
            journals.append(Journal.model_validate_json(path.read_bytes()))
    return journals


def _approve(engine: Engine, request: _Verdict, work: Coordinator) -> ActionRun:
    run_id, policy = work.tape.run_id, work.config.actions
    proposal = proposals.proposal(engine, run_id)
    changeset, plan = proposal.changeset, proposal.run.plan
    assert plan is not None

    def keep() -> None:
        if changeset.undoable and changeset.paths:
            target = proposals.undone_by(proposal.run)
            reverts = target is not None and not proposals.kept(engine, target).reverts
            proposals.kept(engine, run_id).fill(changeset, policy.undo_days, reverts=reverts)

    def commit() -> Committed:
        journal = Journal(run_id=run_id, phase="building", changeset=changeset)
        return _with_undo(engine, run_id, Commit(journal, journal_path(engine, run_id)).apply(proposal.folder, keep))

    def hand_over() -> Committed:
        try:
            keep()
        except (OSError, StepFailed) as error:
            return Committed(applied=False, problem=printable(str(error)))
        return _with_undo(engine, run_id, Committed(applied=True))

    with work.stage("commit"):
        tools = RunTools(engine, policy, Caller("system", cancel=work.cancel, within=run_id))
        apply = hand_over if request.handed else commit
        result = approval.approve(proposal, request.digest or "", apply, lambda: tools.given(plan), work.tape)
    if not request.rules or result.status != "executed":
        return result
    message = "The agent makes this change itself." if request.handed else result.message
    return result.model_copy(update={"message": f"{message} A standing rule approved it."})


def _recover(engine: Engine, _: _Verdict, work: Coordinator) -> ActionRun:
    run_id = work.tape.run_id
    return approval.recovered(proposals.proposal(engine, run_id), _settled(engine, run_id, work))


def _settled(engine: Engine, run_id: str, work: Coordinator) -> Committed:
    def settle() -> Committed:
        path = journal_path(engine, run_id)
        try:
            return _with_undo(engine, run_id, Commit(Journal.model_validate_json(path.read_bytes()), path).settle())
        except (OSError, StepFailed) as error:
            raise IrisError(
                f"The commit of run {run_id} cannot be rolled back: {error}. Mend that, then retry."
            ) from error

    return work.tape.value("recovery", Committed, settle)


def _with_undo(engine: Engine, run_id: str, outcome: Committed) -> Committed:
    return outcome.model_copy(update={"undoable": outcome.applied and proposals.kept(engine, run_id).since is not None})


def journal_path(engine: Engine, run_id: str) -> Path:
    return engine.home / "journal" / f"{run_id}.json"


def _lock(engine: Engine, workspace: str) -> BaseFileLock:
    return FileLock(engine.home / "locks" / hashlib.sha256(workspace.encode()).hexdigest())


def status(run: ActionRun) -> str:
    return run.status


APPROVE = Verb("approve", _Verdict, _approve, status)
REJECT = Verb("reject", _Verdict, lambda engine, _, work: approval.reject(proposed(engine, work.tape.run_id)), status)
EXPIRE = Verb("expire", _Verdict, lambda engine, _, work: approval.expire(proposed(engine, work.tape.run_id)), status)
RECOVER = Verb("recover", _Verdict, _recover, status)
SALVAGE = Verb(
    "salvage",
    _Orphan,
    lambda engine, orphan, work: _settled(engine, orphan.parent, work),
    lambda settled: "executed" if settled.applied else "failed",
)
