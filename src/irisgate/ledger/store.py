"""Appending to the ledger and reading it back."""

import hashlib
import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from irisgate.errors import LedgerError, UsageError
from irisgate.ledger import chain
from irisgate.ledger.chain import Envelope, Link, Verification
from irisgate.ledger.database import connect, contents, entries
from irisgate.ledger.run import RunState, fold

_ENVELOPE = [entries.c[field.name] for field in fields(Envelope)]
_WITH_CONTENT = sa.select(
    *_ENVELOPE,
    entries.c.hash,
    sa.cast(contents.c.salt, sa.LargeBinary).label("salt"),
    sa.cast(contents.c.body, sa.LargeBinary).label("body"),
).select_from(entries.outerjoin(contents, contents.c.digest == entries.c.content))

# Built once, since that takes longer than to run them.
_LAST_OF_RUN = sa.select(sa.func.max(entries.c.sequence)).where(entries.c.run_id == sa.bindparam("run"))
_HEAD = sa.select(entries.c.position, entries.c.hash).order_by(entries.c.position.desc()).limit(1)
_KNOWN = sa.select(contents.c.digest).where(contents.c.fingerprint == sa.bindparam("known"))
_NEW_ENTRY, _NEW_CONTENT = entries.insert(), contents.insert()


class Overtaken(UsageError):
    """Someone else appended to the run first."""


@dataclass(frozen=True)
class Entry:
    """An envelope with its content."""

    envelope: Envelope
    body: bytes

    @property
    def content(self) -> Any:
        return json.loads(self.body)


def now() -> str:
    """The time, as the ledger writes it."""
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Store:
    """One ledger. Any number of threads and processes may share it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._explained():
            self._engine = connect(path)
        self._writer = self._engine.execution_options(writes=True)

    def close(self) -> None:
        self._engine.dispose()

    def append(self, run_id: str, sequence: int, kind: str, actor: str, body: bytes, *, shared: bool = False) -> None:
        """Add the run's entry number `sequence`, durably, or raise `Overtaken` if it has one already."""
        with self._explained(), self._writer.begin() as connection:
            if (connection.scalar(_LAST_OF_RUN, {"run": run_id}) or 0) + 1 != sequence:
                raise Overtaken(f"Run {run_id} was decided by someone else just now. See `iris log {run_id}`.")
            position, previous = connection.execute(_HEAD).first() or (0, chain.GENESIS)
            digest = _keep(connection, body, shared)
            envelope = Envelope(chain.FORMAT, position + 1, previous, run_id, sequence, kind, actor, now(), digest)
            connection.execute(_NEW_ENTRY, asdict(envelope) | {"hash": envelope.digest()})

    def read(self, run_id: str, *kinds: str) -> list[Entry]:
        """A run's entries, or those of the given kinds. Each is checked against its hash."""
        query = _WITH_CONTENT.where(entries.c.run_id == run_id).order_by(entries.c.sequence)
        found = []
        for row in self._rows(query.where(entries.c.kind.in_(kinds)) if kinds else query):
            link = _link(row)
            if reason := chain.own_flaw(link):
                raise LedgerError(f"The ledger is damaged at entry {row.position}: {reason}. Run `iris verify`.")
            found.append(Entry(link.envelope, row.body))
        return found

    def state(self, run_id: str) -> RunState | None:
        query = sa.select(*_ENVELOPE).where(entries.c.run_id == run_id).order_by(entries.c.sequence)
        envelopes = [Envelope(*row) for row in self._rows(query)]
        return fold(envelopes) if envelopes else None

    def latest(self, limit: int) -> list[str]:
        """The ids of the newest runs, newest first."""
        query = sa.select(entries.c.run_id).where(entries.c.sequence == 1).order_by(entries.c.position.desc())
        return [row.run_id for row in self._rows(query.limit(limit))]

    def ending_in(self, kind: str) -> list[str]:
        """The ids of the runs whose last entry is of this kind, oldest first."""
        later = entries.alias()
        goes_on = sa.exists().where(later.c.run_id == entries.c.run_id, later.c.sequence > entries.c.sequence)
        query = sa.select(entries.c.run_id).where(entries.c.kind == kind, ~goes_on).order_by(entries.c.position)
        return [row.run_id for row in self._rows(query)]

    def verify(self) -> Verification:
        return chain.verify(_link(row) for row in self._rows(_WITH_CONTENT.order_by(entries.c.position)))

    def _rows(self, query: sa.Executable) -> Iterator[Any]:
        with self._explained(), self._engine.connect() as connection:
            yield from connection.execute(query)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sa.exc.DBAPIError) as error:
            cause = error.strerror if isinstance(error, OSError) else error.orig
            raise LedgerError(
                f"Cannot use the ledger {self._path}: {cause}.\n"
                "Check the file, its folder and the free disk space, or set IRIS_HOME to another folder."
            ) from error


def _keep(connection: sa.Connection, body: bytes, shared: bool) -> str:
    fingerprint = hashlib.sha256(body).hexdigest() if shared else None
    if shared and (known := connection.scalar(_KNOWN, {"known": fingerprint})):
        return str(known)
    salt = secrets.token_bytes(16)
    digest = chain.content_digest(salt, body)
    connection.execute(_NEW_CONTENT, {"digest": digest, "fingerprint": fingerprint, "salt": salt, "body": body})
    return digest


def _link(row: Any) -> Link:
    found = None if row.body is None else chain.content_digest(row.salt, row.body)
    return Link(Envelope(*row[: len(_ENVELOPE)]), row.hash, found)
