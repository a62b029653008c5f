"""The end of a proposal: approved and committed, rejected, or expired."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from irisgate.actions.changeset import ChangeSet, digest
from irisgate.actions.commit import Committed, Staleness, staleness
from irisgate.actions.result import ActionRun, Status
from irisgate.actions.stage import Outputs, outputs_in
from irisgate.frozen import Frozen
from irisgate.ledger.tape import Tape, clock


class _Intent(Frozen):
    digest: str


def has_expired(run: ActionRun, now: str) -> bool:
    return run.expires_at is not None and datetime.fromisoformat(now) > datetime.fromisoformat(run.expires_at)


def approve(
    run: ActionRun, changeset: ChangeSet, approved: str, folder: Path, commit: Callable[[], Committed], tape: Tape
) -> ActionRun:
    """Apply the change set, if it is the one that was approved and all that it relies on is as it was."""
    if run.plan is None or digest(run.plan, changeset) != approved:
        return _ended(run, "failed", "The stored change does not have the approved digest. Nothing was changed.")
    if has_expired(run, clock(tape)):
        return expire(run)
    state = tape.value("prior_state", Staleness, lambda: _staleness(changeset, folder))
    if state.changed:
        shown = ", ".join(state.changed[:3]) + f" and {len(state.changed) - 3:,} more" * (len(state.changed) > 3)
        return _ended(run, "stale", f"Changed since the preview: {shown}. Nothing was applied; make the request again.")
    outputs = tape.value("outputs", Outputs, lambda: outputs_in(folder)).outputs
    tape.note("commit", _Intent(digest=approved))
    result = committed(run, tape.value("commit", Committed, commit))
    return result.model_copy(update={"outputs": outputs if result.status == "executed" else ()})


def committed(run: ActionRun, outcome: Committed) -> ActionRun:
    if outcome.applied:
        count = len(run.preview.changes) if run.preview else 0
        return _ended(
            run, "executed", f"Applied {count:,} change{'s' * (count != 1)}." if count else "Nothing was changed."
        )
    cause = f"The commit failed: {outcome.problem}." if outcome.problem else "The commit was interrupted."
    if outcome.kept:
        return _ended(
            run, "failed", f"{cause} Edited since, so the older version is kept too: {', '.join(outcome.kept)}."
        )
    return _ended(run, "failed", f"{cause} It was rolled back, and nothing was changed.")


def reject(run: ActionRun) -> ActionRun:
    return _ended(run, "rejected", "Nothing was changed. Make a new request if you want something else.")


def expire(run: ActionRun) -> ActionRun:
    return _ended(
        run, "stale", f"The proposal expired at {run.expires_at}. Nothing was applied; make the request again."
    )


def _staleness(changeset: ChangeSet, folder: Path) -> Staleness:
    return staleness(changeset) if folder.is_dir() else Staleness(changed=("the staged change in IRIS_HOME",))


def _ended(run: ActionRun, status: Status, message: str) -> ActionRun:
    return run.model_copy(update={"status": status, "message": message})
