"""Removing the content of runs. Their envelopes stay, and each run gets a last entry that says what became of it."""

import json
from collections.abc import Callable, Sequence

import sqlalchemy as sa

from irisgate.ledger.chain import ERASURE, Envelope
from irisgate.ledger.entry import Draft
from irisgate.ledger.finding import not_erased
from irisgate.ledger.run import fold
from irisgate.ledger.store import Store
from irisgate.ledger.tables import contents, entries

# Other writers wait for a transaction, so each is short.
_RUNS_AT_ONCE = 200
_CLOSING = {"running": ("fault.cancelled",), "awaiting_approval": ("request.erase", "fault.cancelled")}

_SHARED = sa.select(contents.c.digest).where(contents.c.fingerprint.is_not(None))


def erase(
    store: Store, run_ids: Sequence[str], actor: str, reason: str, is_busy: Callable[[Sequence[Envelope]], bool]
) -> list[str]:
    """The runs that it erased. One that is open is cancelled first, so that it can neither go on nor be approved."""
    erased = []
    for start in range(0, len(run_ids), _RUNS_AT_ONCE):
        with store.writing() as writer:
            for run_id in run_ids[start : start + _RUNS_AT_ONCE]:
                state = fold(envelopes := writer.envelopes(run_id))
                if state.erased or is_busy(envelopes):
                    continue
                closing = _CLOSING.get(state.status, ())
                for sequence, kind in enumerate(closing, state.entries + 1):
                    writer.add(Draft(run_id, sequence, kind, actor, b"{}"))
                writer.forget(run_id)
                body = json.dumps({"reason": reason}).encode()
                writer.add(Draft(run_id, state.entries + len(closing) + 1, ERASURE, actor, body))
                erased.append(run_id)
    return erased


def wipe(store: Store) -> str | None:
    """Delete the shared content that only erased runs refer to, then what the database's files retain of it all.

    It can be repeated, so an erasure that was cut off is finished by the next. The result says what prevented it.
    """
    with store.writing() as writer:
        in_use = sa.select(entries.c.content).where(entries.c.content.in_(_SHARED), not_erased())
        writer.connection.execute(contents.delete().where(contents.c.digest.in_(sa.except_(_SHARED, in_use))))
    with store.explained():
        return store.database.wipe()


def still_shared(store: Store, run_id: str, kind: str) -> list[bytes]:
    """The content of this kind that an erased run leaves behind, because other runs refer to it too."""
    query = sa.select(contents.c.body).join(entries, entries.c.content == contents.c.digest)
    return [row.body for row in store.rows(query.where(entries.c.run_id == run_id, entries.c.kind == kind))]
