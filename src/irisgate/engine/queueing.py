"""Checks and questions that one machine writes into the ledger, and any other carries out.

A queued run's first segment holds its request and documents. Each try at it is a further segment, and the ledger's
sequence numbers let only one of them end it.
"""

import copy
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from irisgate.config import DeliberationPolicy
from irisgate.deliberation.report import Report
from irisgate.documents.document import Document
from irisgate.engine import deliberating
from irisgate.engine.core import Caller, Engine, Verb
from irisgate.engine.deliberating import Command, Deliberation, Inventory, Reader
from irisgate.errors import IrisError, LedgerUnavailable, UsageError
from irisgate.frozen import Frozen
from irisgate.ledger.entry import Draft, Overtaken, state_of
from irisgate.ledger.run import RunState, segments

QUEUED = "outcome.queued"


class _Queued(Frozen):
    """The policy is that of whoever asks. The models are each worker's own."""

    policy: DeliberationPolicy


class _Dropped(Frozen):
    message: str


def drafts(engine: Engine, command: Command, request: Deliberation, read: Reader, caller: Caller) -> list[Draft]:
    """The first segment, not yet `named`. The sources are read here, since a worker has none of these files."""
    deliberating.require(request, command)
    engine.mask.refuse(request.model_dump_json().encode())
    documents, unread = read()
    parts: list[tuple[str, Frozen]] = [
        (f"request.{command}", request),
        ("value.sources", Inventory.of(request, documents, unread)),
        *(("value.source", document) for document in documents),
        (QUEUED, _Queued(policy=engine.config.deliberation)),
    ]
    return [
        Draft("", number, kind, caller.actor, engine.mask.over(one.model_dump_json().encode()), kind == "value.source")
        for number, (kind, one) in enumerate(parts, 1)
    ]


def named(run: Sequence[Draft], run_id: str) -> list[Draft]:
    return [replace(draft, run_id=run_id) for draft in run]


def enqueue(engine: Engine, runs: Iterable[Sequence[Draft]]) -> None:
    """In one transaction. A run that is there already is left as it is."""
    with engine.store.writing() as writer:
        for run in runs:
            with suppress(Overtaken):
                for draft in run:
                    writer.add(draft)
    engine.ledger.sign()


def work_on(engine: Engine, run_id: str, cancel: threading.Event) -> None:
    """Carry out a queued run, unless it has ended. It raises if the ledger does not have its end afterwards."""
    if (state := state_of(engine.store, run_id)) is None:
        raise IrisError("This worker's ledger has no such run. Give every machine on a task queue the same ledger.")
    if state.command not in {"check", "ask"} or has_ended(state):
        return
    first = engine.store.envelopes(run_id)
    first = first[segments(first)[0]]
    if first[-1].kind != QUEUED:
        return
    read = engine.store.read(run_id, *{envelope.kind for envelope in first})
    asked, inventory, *sources, queued = (entry for entry in read if entry.envelope.sequence <= len(first))
    material = (
        [Document.model_validate_json(one.body) for one in sources],
        [*Inventory.model_validate_json(inventory.body).unread],
    )
    worker = copy.copy(engine)
    worker.config = engine.config.model_copy(update={"deliberation": _Queued.model_validate_json(queued.body).policy})
    user, _, channel = state.actor.rpartition("@")
    try:
        deliberating.deliberate(
            worker,
            "check" if state.command == "check" else "ask",
            Deliberation.model_validate_json(asked.body),
            Caller(channel, user, cancel),
            run_id,
            lambda: material,
        )
    except Overtaken:
        if not has_ended(engine.state(run_id)):
            raise
    except UsageError as error:  # Another try would meet the same.
        drop(engine, run_id, str(error))
    if engine.ledger.spool.waiting:
        raise LedgerUnavailable("The result is only in this worker's spool.")


def has_ended(state: RunState) -> bool:
    return state.erased or state.status not in {"queued", *deliberating.CUT_OFF}


def drop(engine: Engine, run_id: str, message: str, killer: Caller | None = None) -> None:
    """End a run as killed, or else as refused, so that no worker takes it up or goes on with it."""
    while (state := state_of(engine.store, run_id)) and not has_ended(state):
        with suppress(Overtaken):
            engine.record(WITHDRAW if killer else REFUSE, _Dropped(message=message), killer or Caller("system"), state)


def result(engine: Engine, run_id: str) -> Report | str | None:
    """The report, or why there is none, or None while one may yet come."""
    if not has_ended(state := engine.state(run_id)):
        return None
    if state.erased:
        return f"Run {run_id} was erased."
    outcome = engine.store.read(run_id, f"outcome.{state.status}")[-1]
    return (
        outcome.content["message"]
        if state.status in {"refused", "killed"}
        else Report.model_validate_json(outcome.body)
    )


def give_up(engine: Engine, run_id: str) -> None:
    """The cluster has stopped trying."""
    faults = [] if engine.state(run_id).erased else engine.store.read(run_id, "fault.failed")
    unknown = "Each worker that took it was lost or has another ledger, or its workflow was ended."
    cause = faults[-1].content["message"] if faults else unknown
    drop(engine, run_id, f"The cluster gave no result. {cause}")


REFUSE = Verb("refuse", _Dropped, lambda _engine, dropped, _work: dropped, lambda _: "refused")
WITHDRAW = Verb("withdraw", _Dropped, lambda _engine, dropped, _work: dropped, lambda _: "killed")
