"""A batch on the cluster. It goes out a page at a time, so no workflow's history grows with its length."""

import hashlib
import json
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from ulid import ULID

from irisgate.cluster.connection import Cluster
from irisgate.cluster.waiting import Waiter, Watched
from irisgate.engine import deliberating, queueing
from irisgate.engine.batch import Line, LineResult
from irisgate.engine.core import Caller, Engine, new_run_id
from irisgate.engine.deliberating import Command
from irisgate.errors import UsageError
from irisgate.ledger.entry import Draft, state_of

PAGE = 50
_TRANSACTION_BYTES = 20_000_000


@dataclass(frozen=True)
class _Sent:
    """A line's run, or its error."""

    line_id: Any
    number: int
    run_id: str | None = None
    error: str = ""
    resumed: bool = False


def run_batch(
    engine: Engine, command: Command, name: str, lines: Iterable[Line], caller: Caller
) -> Iterator[LineResult]:
    """Results in the order of the lines. Until it has run to its end, a batch with the same `name` resumes it."""
    with closing(Cluster(engine)) as cluster:
        engine.store.head()
        if not cluster.workers():
            engine.tell("No worker is listening yet. Start `iris worker` on each machine; the batch waits for them.")
        mark = engine.home / "batches" / hashlib.sha256(json.dumps([command, name]).encode()).hexdigest()
        batch_id, waiter, rest = _batch_id(mark), Waiter(engine, cluster, caller.cancel), iter(lines)
        out: deque[tuple[list[_Sent], Watched]] = deque()
        while True:
            while len(out) * PAGE < engine.config.cluster.ahead and (some := list(islice(rest, PAGE))):
                sent = waiter.patiently(partial(_send, engine, command, batch_id, some, caller))
                out.append((sent, Watched([one.run_id for one in sent if one.run_id and not one.resumed])))
                waiter.start(out[-1][1])
            if not out:
                break
            sent, page = out.popleft()
            for one in sent:
                found = (waiter.result(page, one.run_id) if one.run_id else None) or one.error
                yield LineResult(
                    one.line_id, f"Line {one.number}: {found}" if isinstance(found, str) else found, one.resumed
                )
        mark.unlink(missing_ok=True)


def _derived(batch_id: str, *parts: object) -> str:
    """A run's id, with the time of its batch. Anything that would change a line's result gives it another."""
    digest = hashlib.sha256(json.dumps([batch_id, *parts]).encode()).digest()
    return str(ULID.from_bytes(ULID.from_str(batch_id).bytes[:6] + digest[:10]))


def _send(engine: Engine, command: Command, batch_id: str, lines: list[Line], caller: Caller) -> list[_Sent]:
    sent: list[_Sent] = []
    runs: list[list[Draft]] = []
    for line in lines:
        try:
            if isinstance(line.request, str):
                raise UsageError(line.request)
            drafts = queueing.drafts(engine, command, line.request, deliberating.reader(engine, line.request), caller)
        except UsageError as error:
            sent.append(_Sent(line.id, line.number, error=str(error)))
            continue
        run_id = _derived(batch_id, line.number, [hashlib.sha256(draft.body).hexdigest() for draft in drafts])
        state = state_of(engine.store, run_id)
        sent.append(_Sent(line.id, line.number, run_id, resumed=state is not None and queueing.has_ended(state)))
        runs += [] if state else [queueing.named(drafts, run_id)]
        # Other writers wait for a transaction, and its documents are held in memory.
        if sum(len(draft.body) for run in runs for draft in run) > _TRANSACTION_BYTES:
            queueing.enqueue(engine, runs)
            runs = []
    queueing.enqueue(engine, runs)
    return sent


def _batch_id(mark: Path) -> str:
    try:
        return str(ULID.from_str(mark.read_text(encoding="ascii")))
    except (FileNotFoundError, ValueError):
        mark.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        mark.write_text(batch_id := new_run_id(), encoding="ascii")
        return batch_id
