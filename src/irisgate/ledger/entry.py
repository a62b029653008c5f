"""Entries, before and after they are written."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Protocol

from irisgate.errors import UsageError
from irisgate.ledger.chain import FORMAT, SALT_BYTES, Envelope, content_digest
from irisgate.ledger.run import RunState, fold

# The actor of the runs that the ledger writes by itself.
SYSTEM = "iris@system"


class Overtaken(UsageError):
    """Someone else appended to the run first."""

    def __init__(self, run_id: str) -> None:
        super().__init__(f"Run {run_id} was decided by someone else just now. See `iris log {run_id}`.")


class Erased(UsageError):
    def __init__(self, run_id: str) -> None:
        super().__init__(f"The content of run {run_id} was erased. `iris log {run_id}` shows what is left.")


def stamp(moment: datetime) -> str:
    """A time as the ledger writes it. Such texts sort by time."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def now() -> str:
    return stamp(datetime.now(UTC))


@dataclass(frozen=True)
class Draft:
    """An entry that has no place in a chain yet. Content that is `shared`, such as a document, is stored once."""

    run_id: str
    sequence: int
    kind: str
    actor: str
    body: bytes
    shared: bool = False
    time: str = field(default_factory=now)

    def salted(self) -> tuple[bytes, str]:
        """A fresh salt, and the digest of the content under it."""
        salt = secrets.token_bytes(SALT_BYTES)
        return salt, content_digest(salt, self.body)

    def after(self, position: int, previous: str, digest: str) -> Envelope:
        return Envelope(
            FORMAT, position + 1, previous, self.run_id, self.sequence, self.kind, self.actor, self.time, digest
        )


@dataclass(frozen=True)
class Entry:
    """An envelope with its content."""

    envelope: Envelope
    salt: bytes
    body: bytes

    @property
    def content(self) -> Any:
        return json.loads(self.body)


class Runs(Protocol):
    """Somewhere to read runs from."""

    def read(self, run_id: str, *kinds: str) -> list[Entry]:
        """A run's entries, or those of the given kinds."""

    def envelopes(self, run_id: str) -> list[Envelope]: ...


def state_of(runs: Runs, run_id: str) -> RunState | None:
    envelopes = runs.envelopes(run_id)
    return fold(envelopes) if envelopes else None


@dataclass(frozen=True)
class Excerpt:
    """Entries in memory, from an export or the spool."""

    entries: Sequence[Entry]

    def read(self, run_id: str, *kinds: str) -> list[Entry]:
        return [e for e in self.entries if e.envelope.run_id == run_id and (not kinds or e.envelope.kind in kinds)]

    def envelopes(self, run_id: str) -> list[Envelope]:
        return [entry.envelope for entry in self.read(run_id)]
