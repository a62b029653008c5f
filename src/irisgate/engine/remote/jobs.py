"""The queue. Work is on disk before it is accepted, and stays there until its run has ended in the ledger."""

import copy
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from sqlite3 import Connection
from typing import TypeVar

from irisgate.engine import killing, queueing
from irisgate.engine.core import Caller, Engine
from irisgate.engine.remote.database import Unavailable, transaction
from irisgate.engine.remote.orders import INQUIRIES, HandOver, Inquiry, Order, Revision, Stored, carry_out, send_away
from irisgate.errors import Cancelled, IrisError, LedgerUnavailable, UsageError
from irisgate.frozen import Frozen, printable
from irisgate.ledger.entry import now, state_of
from irisgate.workers.bus import BUFFER, Bus
from irisgate.workers.events import Event

_LOG = logging.getLogger("irisgate")
_STARTS = 3
_RETRY_SECONDS = 2
_STOP_SECONDS = 10
_ERRORS_KEPT_SECONDS = 86_400

_T = TypeVar("_T")


class Busy(IrisError):
    """The queue is full, or the server is stopping."""


class Job(Frozen):
    """`entries` is how many its run had when it was asked for."""

    run_id: str
    kind: str
    user: str
    workspace: str | None
    deadline: str | None = None
    entries: int = 0


class _Log(Bus):
    """The latest events of one job, numbered from 1, for however many come to read them."""

    def __init__(self) -> None:
        super().__init__()
        self._events: deque[tuple[int, Event]] = deque(maxlen=BUFFER)
        self._lock = threading.Lock()

    def publish(self, event: Event) -> None:
        with self._lock:
            self._events.append((self._events[-1][0] + 1 if self._events else 1, event))

    def after(self, number: int) -> list[tuple[int, Event]]:
        with self._lock:
            return [one for one in self._events if one[0] > number]


@dataclass(eq=False)
class Live:
    """A job in this process. `done` gives the error that ended it, if any. It is also set when the server stops."""

    job: Job
    accepted: float = field(default_factory=time.monotonic)
    started: bool = False
    dropped_by: Caller | None = None
    events: _Log = field(default_factory=_Log)
    cancel: threading.Event = field(default_factory=threading.Event)
    done: Future[IrisError | None] = field(default_factory=Future)
    timer: threading.Timer | None = None


class Jobs:
    """`on_end` is told of each job that ends. With `hand_over`, checks and questions are carried out elsewhere."""

    def __init__(self, engine: Engine, on_end: Callable[[Live], None], hand_over: HandOver | None = None) -> None:
        self._hand_over = hand_over
        self._engine = engine
        self._on_end = on_end
        self._live: dict[str, Live] = {}
        self._waiting: deque[Live] = deque()
        self._changed = threading.Condition()
        self._stopping = threading.Event()
        self._threads = [threading.Thread(target=self._work, daemon=True) for _ in range(engine.config.server.workers)]

    def start(self) -> None:
        """What an earlier process left comes first."""
        with transaction(self._engine.home) as database:
            left = database.execute("SELECT job FROM jobs WHERE body IS NOT NULL ORDER BY time").fetchall()
        with self._changed:
            for (job,) in left:
                self._enqueue(Job.model_validate_json(job))
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """Work under way is cancelled, and is taken up again at the next start."""
        with self._changed:
            self._stopping.set()
            self._changed.notify_all()
            for live in self._live.values():
                live.cancel.set()
                _release(live, None)
        until = time.monotonic() + _STOP_SECONDS
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join(max(0, until - time.monotonic()))

    def submit(self, run_id: str, order: Order, user: str, also: Callable[[Connection], None]) -> Live:
        """`also` writes in the same transaction."""
        deadline = order.deadline if isinstance(order, Inquiry) else None
        entries = order.entries if isinstance(order, Revision) else 0
        job = Job(
            run_id=run_id, kind=order.kind, user=user, workspace=order.workspace, deadline=deadline, entries=entries
        )
        body = Stored(order=order).model_dump_json()
        self._engine.mask.refuse(order.model_dump_json(exclude={"sources"}).encode())
        with self._changed:
            self.require_room()
            if run_id in self._live:
                raise UsageError(f"Run {run_id} is being worked on. Wait for its result.")
            with transaction(self._engine.home) as database:
                row = run_id, time.time(), job.model_dump_json(), self._engine.mask.over(body.encode()).decode()
                database.execute("REPLACE INTO jobs VALUES (?, ?, ?, 0, NULL, ?)", row)
                also(database)
            return self._enqueue(job)

    @property
    def stopping(self) -> bool:
        return self._stopping.is_set()

    def require_room(self) -> None:
        if self._stopping.is_set() or len(self._waiting) >= self._engine.config.server.queue:
            raise Busy("The server has as much work as it can hold. Send the request again shortly.")

    def live(self, run_id: str) -> Live | None:
        return self._live.get(run_id)

    def all_live(self) -> list[Live]:
        with self._changed:
            return list(self._live.values())

    def refused(self, run_id: str) -> tuple[Job, str] | None:
        """A job of the last day that ended in an error before the ledger had any of it, with its message."""
        with transaction(self._engine.home) as database:
            row = database.execute(
                "SELECT job, error FROM jobs WHERE run_id = ? AND body IS NULL", (run_id,)
            ).fetchone()
        return (Job.model_validate_json(row[0]), row[1]) if row else None

    def drop(self, live: Live, caller: Caller) -> None:
        """Cancel a job for good, and wait until the ledger says so."""
        live.dropped_by = caller
        live.cancel.set()
        self._hurry(live)
        live.done.result()
        if self.live(live.job.run_id) is live:
            raise Busy("The server is stopping, and may take the run up again. Send the request again once it is back.")

    def _enqueue(self, job: Job) -> Live:
        self._live[job.run_id] = live = Live(job)
        live.done.set_running_or_notify_cancel()  # So that no one who waits for it can cancel it.
        self._waiting.append(live)
        self._changed.notify()
        if job.deadline:
            seconds = datetime.fromisoformat(job.deadline).timestamp() - time.time()
            live.timer = threading.Timer(seconds + 0.01, self._hurry, [live])
            live.timer.daemon = True
            live.timer.start()
        return live

    def _hurry(self, live: Live) -> None:
        """A job that is late or cancelled calls no model, so it need not wait its turn."""
        with self._changed:
            if live not in self._waiting or self._stopping.is_set():
                return
            self._waiting.remove(live)
        self._run(live)

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._stopping.is_set())
                if self._stopping.is_set():
                    return
                live = self._waiting.popleft()
            self._run(live)

    def _run(self, live: Live) -> None:
        live.started, error = True, None
        try:
            self._carry_out(live)
        except IrisError as known:
            error = known
        except Exception:
            _LOG.exception("Run %s met a fault.", live.job.run_id)
            error = IrisError("The run met a fault. The server's log has it.")
        is_put_off = error is not None and self._stopping.is_set() and not live.dropped_by
        error = None if isinstance(error, Cancelled) else error
        try:
            if is_put_off:
                self._put_off(live)
            else:
                self._settle(live, error)
        except IrisError as unsettled:  # The row stays, and the next start finds how far the run came.
            self._engine.tell(str(unsettled))
        if is_put_off:
            return  # It stays live, or whoever asks meanwhile would take it for killed.
        with self._changed:
            del self._live[live.job.run_id]
            _release(live, error)
        self._on_end(live)

    def _carry_out(self, live: Live) -> None:
        """A job that the process died in three times is not tried a fourth."""
        starts, order = _patiently(live, partial(self._take, live.job.run_id))
        if starts > _STARTS:
            live.dropped_by = Caller("system")
            live.cancel.set()
        _patiently(live, partial(self._try, live, order))

    def _take(self, run_id: str) -> tuple[int, Order]:
        with transaction(self._engine.home) as database:
            query = "UPDATE jobs SET starts = starts + 1 WHERE run_id = ? RETURNING starts, body"
            ((starts, body),) = database.execute(query, (run_id,)).fetchall()
        return starts, Stored.model_validate_json(body).order

    def _try(self, live: Live, order: Order) -> None:
        job, engine = live.job, copy.copy(self._engine)
        engine.bus, caller = live.events, Caller("http", job.user, live.cancel)
        if self._hand_over and isinstance(order, Inquiry) and self._is_for_the_cluster(live):
            send_away(engine, order, job.run_id, caller, self._hand_over)
        else:
            carry_out(engine, order, job.run_id, caller)

    def _is_for_the_cluster(self, live: Live) -> bool:
        """A run that began here ends here. So does one that is late or dropped, which then reads no source."""
        if envelopes := self._engine.store.envelopes(live.job.run_id):
            return any(envelope.kind == queueing.QUEUED for envelope in envelopes)
        return not (live.dropped_by or (live.job.deadline and now() >= live.job.deadline))

    def _put_off(self, live: Live) -> None:
        """A stop is no crash, so this start does not count."""
        with transaction(self._engine.home) as database:
            database.execute("UPDATE jobs SET starts = starts - 1 WHERE run_id = ?", (live.job.run_id,))

    def _settle(self, live: Live, error: IrisError | None) -> None:
        run_id = live.job.run_id
        if error and not isinstance(error, UsageError):
            self._engine.tell(f"Run {run_id}: {error}")
        if live.dropped_by:
            self._record_kill(live.job, live.dropped_by)
        elif error and self._hand_over and live.job.kind in INQUIRIES:  # No one waits, so it may not stay queued.
            queueing.drop(self._engine, run_id, printable(str(error)))
        with transaction(self._engine.home) as database:
            if error and ((last := self._engine.ledger.last(run_id)) is None or last.sequence == live.job.entries):
                database.execute(
                    "DELETE FROM jobs WHERE body IS NULL AND time < ?", (time.time() - _ERRORS_KEPT_SECONDS,)
                )
                query = "UPDATE jobs SET body = NULL, error = ? WHERE run_id = ?"
                database.execute(query, (printable(str(error)), run_id))
            else:
                database.execute("DELETE FROM jobs WHERE run_id = ?", (run_id,))

    def _record_kill(self, job: Job, killer: Caller) -> None:
        if job.kind not in INQUIRIES:
            if (state := state_of(self._engine.runs, job.run_id)) and state.status == "cancelled":
                killing.kill(self._engine, job.run_id, killer, cancelled=True)
        elif self._hand_over:
            queueing.drop(self._engine, job.run_id, "It was stopped before it had a result.", killer)


def _patiently(live: Live, call: Callable[[], _T]) -> _T:
    """Wait out a ledger or a queue whose storage is down."""
    while True:
        try:
            return call()
        except (LedgerUnavailable, Unavailable):
            if live.cancel.wait(_RETRY_SECONDS):
                raise


def _release(live: Live, error: IrisError | None) -> None:
    if live.timer:
        live.timer.cancel()
    if not live.done.done():
        live.done.set_result(error)
