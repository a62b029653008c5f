"""Idempotency keys: a request that is sent again within a day gets the run that it started."""

import hashlib
import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection

from irisgate.engine.remote.database import transaction
from irisgate.errors import UsageError

_KEPT_SECONDS = 86_400
_LOCKS = [threading.Lock() for _ in range(64)]


@dataclass(frozen=True)
class Key:
    """`request` is any text that is the same for the same request. Only hashes of the two are stored."""

    key: str
    request: str


@dataclass(frozen=True)
class Claim:
    """`run_id` is that of the earlier request, if there was one."""

    name: str | None
    request: str = ""
    run_id: str | None = None

    def keep(self, run_id: str, database: Connection) -> None:
        if self.name:
            database.execute("DELETE FROM keys WHERE time < ?", (time.time() - _KEPT_SECONDS,))
            database.execute("REPLACE INTO keys VALUES (?, ?, ?, ?)", (self.name, time.time(), self.request, run_id))


@contextmanager
def claimed(home: Path, user: str, key: Key | None) -> Iterator[Claim]:
    """Requests with one key take turns."""
    if key is None:
        yield Claim(None)
        return
    name, request = _hash(user, key.key), _hash(key.key, key.request)
    with _LOCKS[int(name, 16) % len(_LOCKS)]:
        with transaction(home) as database:
            query = "SELECT request, run_id FROM keys WHERE key = ? AND time >= ?"
            row = database.execute(query, (name, time.time() - _KEPT_SECONDS)).fetchone()
        if row and row[0] != request:
            raise UsageError("This Idempotency-Key was used for another request. Give each request a key of its own.")
        yield Claim(name, request, row[1] if row else None)


def _hash(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
