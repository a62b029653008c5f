"""The server's own tables, outside the chain: tokens, pairing codes, accepted work and idempotency keys."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from irisgate.errors import IrisError

_NAME = "server.db"
_FORMAT = 1
_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS tokens (token_id TEXT PRIMARY KEY, hash TEXT UNIQUE NOT NULL, terms TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS pairings (hash TEXT PRIMARY KEY, expires REAL NOT NULL, terms TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS pushes (
    token_id TEXT PRIMARY KEY REFERENCES tokens ON DELETE CASCADE, subscription TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS jobs (
    run_id TEXT PRIMARY KEY, time REAL NOT NULL, job TEXT NOT NULL, starts INTEGER NOT NULL, error TEXT, body TEXT
);
CREATE TABLE IF NOT EXISTS keys (key TEXT PRIMARY KEY, time REAL NOT NULL, request TEXT NOT NULL, run_id TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS keys_by_time ON keys (time);
PRAGMA user_version = {_FORMAT};
COMMIT;
"""


class Unavailable(IrisError):
    """The server's tables cannot be used just now."""


@contextmanager
def transaction(home: Path) -> Iterator[sqlite3.Connection]:
    """It is durable, and what it deletes is overwritten."""
    path = home / _NAME
    try:
        if not path.exists():
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        with closing(sqlite3.connect(path, timeout=30)) as database:
            database.executescript("PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL")
            if (found := database.execute("PRAGMA user_version").fetchone()[0]) > _FORMAT:
                raise IrisError(f"{path} was written by a later version of IRIS. Upgrade IRIS.")
            if not found:
                database.executescript(_TABLES)
            with database:
                yield database
    except (OSError, sqlite3.Error) as error:
        raise Unavailable(f"Cannot use {path}: {error}.\nCheck its permissions and the free disk space.") from error


def drop_ended_jobs(home: Path) -> list[str]:
    """Forget why jobs failed, since such a message can quote a request. Gives the runs whose request is still held."""
    if not (home / _NAME).exists():
        return []
    with transaction(home) as database:
        database.execute("DELETE FROM jobs WHERE body IS NULL")
        return [run_id for (run_id,) in database.execute("SELECT run_id FROM jobs")]
