"""Matching a call that is sent again to the run that it started, and waiting for a person's answer.

A ticket is a file in the home that names a run. It is only a pointer: the ledger makes a run take effect once.
"""

import hashlib
import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from irisgate.actions.approval import has_expired
from irisgate.actions.result import ActionRun
from irisgate.engine import approving, proposals, rules
from irisgate.engine.core import Engine
from irisgate.engine.proposals import UNFINISHED
from irisgate.errors import UsageError
from irisgate.ledger.entry import Erased, now, state_of

_POLL_SECONDS = 0.1
_KEPT_SECONDS = 7 * 86_400


class Ticket:
    """`key`, as JSON, makes two calls the same. `call_id` is the sender's own name for one call, if it has any."""

    def __init__(self, engine: Engine, key: object, call_id: str | None = None) -> None:
        self._engine = engine
        self._folder = engine.home / "tickets"
        self._open = self._folder / _name(key)
        self._own = self._folder / _name([key, call_id]) if call_id else None
        self.is_new = False

    def run(self, start: Callable[[], ActionRun], *, handed: bool = False) -> ActionRun:
        """The run of this very call, or of an equal one whose end was not delivered, or else a new one.

        A standing rule may approve it. The change is then `handed` to the proposer to make, or else applied.
        """
        with self._locked():
            run = self._named_in(self._own) or self._named_in(self._open)
            if run is None:
                self._forget_old()
                run, self.is_new = start(), True
                _write(self._open, run.run_id)
            if self._own:
                _write(self._own, run.run_id)
            return _by_rule(self._engine, run, handed=handed and self.is_new)

    def deliver(self, run: ActionRun) -> None:
        """The sender has been told how the run ended, so an equal call is from now on a new one."""
        if run.status not in UNFINISHED:
            with self._locked(), suppress(FileNotFoundError):
                if self._open.read_text(encoding="ascii") == run.run_id:
                    self._open.unlink()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self._engine.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self._open.with_suffix(".lock")):
            yield

    def _named_in(self, path: Path | None) -> ActionRun | None:
        if path is None or not path.exists():
            return None
        state = state_of(self._engine.runs, path.read_text(encoding="ascii"))
        if state is None or (state.erased and path == self._open):
            return None
        run = current(self._engine, state.run_id)
        if run.undoable and path == self._open and proposals.kept(self._engine, run.run_id).since is None:
            return None  # It was undone, so its result is no longer true.
        # What has waited until it expired, or was cut off that long ago, is asked anew.
        return None if path == self._open and run.status in UNFINISHED and has_expired(run, now()) else run

    def _forget_old(self) -> None:
        """Once a day."""
        marker, moment = self._folder / "swept", time.time()
        kept = max(_KEPT_SECONDS, 120 * self._engine.config.actions.approval_minutes)
        if not marker.exists() or moment - marker.stat().st_mtime > 86_400:
            marker.touch()
            for path in self._folder.iterdir():
                with suppress(FileNotFoundError):
                    if moment - path.stat().st_mtime > kept and path.stem != self._open.name:
                        path.unlink()


def current(engine: Engine, run_id: str) -> ActionRun:
    """How an action stands, also while it is under way or after a fault."""
    approving.recover(engine)
    state = engine.state(run_id)
    if state.erased:
        raise Erased(state.run_id)
    if state.command not in proposals.COMMANDS:
        raise UsageError(f"Run {state.run_id} ({state.command}) is not an action. `iris log` shows it.")
    if run := proposals.outcome_at(engine, state):
        return run
    entries = engine.runs.read(state.run_id, f"request.{state.command}", proposals.WAITING, f"fault.{state.status}")
    if state.status == "running":
        ended = {"status": "running", "message": "It is under way, or was cut off. It is not run again."}
    else:
        ended = {"status": "failed", "message": entries[-1].content["message"]}
    if any(entry.envelope.kind == proposals.WAITING for entry in entries):
        return proposals.proposed(engine, state.run_id).model_copy(update={**ended, "outputs": ()})
    return ActionRun.model_validate({"run_id": state.run_id, "workspace": entries[0].content["workspace"], **ended})


def awaited(engine: Engine, run: ActionRun, seconds: float, cancel: threading.Event) -> ActionRun:
    """Wait for the answer only while a person is watching for proposals, since no one else would know to give it."""
    deadline, head = time.monotonic() + seconds, None
    while run.status in {"awaiting_approval", "running"} and time.monotonic() < deadline:
        watched = _is_watched(engine)
        if not engine.ledger.spool.waiting and head != (head := engine.store.head()):
            run = _by_rule(engine, current(engine, run.run_id))  # The answer to another run may have been a rule.
        elif not watched or cancel.wait(_POLL_SECONDS):
            break
    return run


def _by_rule(engine: Engine, run: ActionRun, *, handed: bool = False) -> ActionRun:
    try:
        return rules.approve_if_covered(engine, run, handed=handed)
    except UsageError:
        if (since := current(engine, run.run_id)).status == "awaiting_approval":
            raise
        return since


@contextmanager
def watching(engine: Engine) -> Iterator[None]:
    """Tell proposers that a person is at hand."""
    try:
        lock = _watch(engine).acquire(timeout=1)
    except Timeout as error:
        raise UsageError("`iris pending --watch` runs in another terminal already. Answer there.") from error
    with lock:
        yield


def _is_watched(engine: Engine) -> bool:
    with suppress(Timeout), _watch(engine).acquire(blocking=False):
        return False
    return True


def _watch(engine: Engine) -> FileLock:
    return FileLock(engine.home / "locks" / "watch")


def _name(key: object) -> str:
    return hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()


def _write(path: Path, run_id: str) -> None:
    path.with_suffix(".partial").write_text(run_id, encoding="ascii")
    path.with_suffix(".partial").replace(path)
