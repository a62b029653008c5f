"""Importing the spool, once, at the head of the chain."""

import json
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime
from itertools import islice

from ulid import ULID

from irisgate.frozen import Frozen, omitted
from irisgate.ledger.chain import ERASURE, Damage, Verification
from irisgate.ledger.entry import SYSTEM, Draft, Overtaken, state_of
from irisgate.ledger.spool import Spool
from irisgate.ledger.store import Store
from irisgate.ledger.writer import Writer


class _Window(Frozen):
    """The spool as it was found: the times of its first and last entry, how many it held, and the last one's hash."""

    first: str | None
    last: str | None
    count: int
    hash: str
    damage: Damage | None = omitted()


class _Imported(Frozen):
    """`known` entries had reached the ledger after all. Those of a run that someone else had ended meanwhile are
    `displaced` into the import's own run, or are `dropped` if that run was erased."""

    added: int = 0
    known: int = 0
    displaced: int = 0
    dropped: int = 0


def reconcile(store: Store, spool: Spool) -> Iterator[str]:
    """All of it happens in one transaction, before the spool is removed. It yields what the user should know."""
    with spool.held():
        if not spool.waiting:
            return
        found = spool.verify()
        if (found.entries or found.damage) and (added := _import(store, spool, found)):
            yield f"The ledger is back, and has taken over {added:,} entries from the spool."
        if damage := found.damage:
            kept = spool.set_aside()
            yield f"The spool is damaged from its entry {damage.position:,}: {damage.reason}. It is kept as {kept}."
        else:
            spool.path.unlink()


def _import(store: Store, spool: Spool, found: Verification) -> int:
    with closing(spool.drafts()) as spooled:
        first = next(spooled) if found.entries else None
    run_id, done = _record_of(store, first)
    if done == found.entries and not found.damage:
        return 0
    counts, last, overtaken = dict.fromkeys(_Imported.model_fields, 0), None, set[str]()
    with store.writing() as writer, closing(spool.drafts()) as spooled:
        written = len(writer.envelopes(run_id))

        def note(kind: str, body: str) -> None:
            nonlocal written
            written += 1
            writer.add(Draft(run_id, written, kind, SYSTEM, body.encode()))

        note("request.import", "{}")
        for draft, _ in islice(spooled, done, found.entries):
            counts[fate := _place(writer, draft, overtaken)] += 1
            last = draft.time
            if fate == "displaced":
                fields = {name: getattr(draft, name) for name in ("sequence", "kind", "actor", "time")}
                note(
                    "displaced",
                    json.dumps({"parent": draft.run_id, **fields, "body": draft.body.decode()}, ensure_ascii=False),
                )
        window = _Window(
            first=first and first[0].time, last=last, count=found.entries, hash=found.head, damage=found.damage
        )
        note("spool", window.model_dump_json())
        note("outcome.imported", _Imported(**counts).model_dump_json())
    return counts["added"] + counts["displaced"]


def _record_of(store: Store, first: tuple[Draft, str] | None) -> tuple[str, int]:
    """The import's run is named after the spool's first entry. So if a process died after the import and before the
    spool was removed, that run says how many entries are in already."""
    if first is None:
        return str(ULID()), 0
    milliseconds = round(datetime.fromisoformat(first[0].time).timestamp() * 1000)
    run_id = str(ULID.from_bytes(milliseconds.to_bytes(6) + bytes.fromhex(first[1])[:10]))
    if (state := state_of(store, run_id)) is None:
        return run_id, 0
    return (str(ULID()), 0) if state.erased else (run_id, store.read(run_id, "spool")[-1].content["count"])


def _place(writer: Writer, draft: Draft, overtaken: set[str]) -> str:
    """A connection can break after the database has committed an entry and before it says so."""
    with suppress(Overtaken):
        if draft.run_id not in overtaken:
            writer.add(draft)
            return "added"
    if writer.has(draft):
        return "known"
    overtaken.add(draft.run_id)
    return "dropped" if any(e.kind == ERASURE for e in writer.envelopes(draft.run_id)[-1:]) else "displaced"
