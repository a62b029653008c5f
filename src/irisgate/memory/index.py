"""The episodes of a ledger, kept in a file that can be deleted at any time and follows the ledger from where it was."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import get_args

from irisgate.actions.result import Status
from irisgate.actions.signature import Signature
from irisgate.ledger.chain import ERASURE
from irisgate.ledger.entry import Erased
from irisgate.ledger.finding import touched
from irisgate.ledger.run import segments
from irisgate.ledger.store import Store
from irisgate.memory.episodes import Episode, Routing, Segment, episode, routing
from irisgate.memory.experience import Past
from irisgate.version import VERSION

_LATEST = 200
_PAGE = 500
_COMMANDS = {"request.do", "request.run", "request.undo", "request.call", "request.chat"}
_OUTCOMES = tuple(f"outcome.{status}" for status in (*get_args(Status), "routed", "replied"))
_TABLES = """
PRAGMA secure_delete = ON;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS place (version TEXT, position INTEGER, hash TEXT);
CREATE TABLE IF NOT EXISTS runs (run_id TEXT PRIMARY KEY, kind TEXT, undoes TEXT, body TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS keys (key TEXT, time TEXT, run_id TEXT, PRIMARY KEY (key, time, run_id)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS keys_by_run ON keys (run_id);
CREATE INDEX IF NOT EXISTS runs_by_undo ON runs (undoes) WHERE undoes IS NOT NULL;
"""


class Index:
    def __init__(self, database: sqlite3.Connection, store: Store, agent_channels: Sequence[str]) -> None:
        self._database = database
        self._store = store
        self._agent_channels = agent_channels

    def follow(self, pages: int | None = None) -> bool:
        """Take in what the ledger has gained, or only so many pages of it. True if that is all."""
        while pages is None or (pages := pages - 1) >= 0:
            with self._database:
                self._database.execute("BEGIN IMMEDIATE")
                if self._follow_page():
                    return True
        return False

    def clear(self) -> None:
        for table in ("place", "runs", "keys"):
            self._database.execute(f"DELETE FROM {table}")

    def past(self, workspace: str, signature: Signature, folder: str) -> Past:
        query = "SELECT body FROM keys JOIN runs USING (run_id) WHERE key = ? ORDER BY time DESC, run_id DESC LIMIT ?"
        rows = self._database.execute(query, (_key(workspace, signature), _LATEST)).fetchall()
        episodes = [Episode.model_validate_json(body) for (body,) in reversed(rows)]
        (seen,) = self._database.execute(
            "SELECT max(time) FROM keys WHERE key = ?", (_key(workspace, folder),)
        ).fetchone()
        return Past(signature, episodes, {one.run_id for one in episodes if self.undone_at(one.run_id)}, seen)

    def undone_at(self, run_id: str) -> str | None:
        """An undo that was itself undone does not count."""
        time = None
        while row := self._database.execute("SELECT run_id, body FROM runs WHERE undoes = ?", (run_id,)).fetchone():
            run_id, time = row[0], None if time else json.loads(row[1])["time"]
        return time

    def episodes(self) -> Iterator[Episode]:
        return map(Episode.model_validate_json, self._bodies("episode"))

    def routings(self) -> Iterator[Routing]:
        return map(Routing.model_validate_json, self._bodies("routing"))

    def digest(self) -> tuple[int, str]:
        """The number of runs, and a hash of all that is kept of them."""
        whole = hashlib.sha256()
        for query in ("SELECT * FROM runs ORDER BY run_id", "SELECT * FROM keys ORDER BY key, time, run_id"):
            for row in self._database.execute(query):
                whole.update(json.dumps(row).encode())
        return self._database.execute("SELECT count(*) FROM runs").fetchone()[0], whole.hexdigest()

    def _bodies(self, kind: str) -> Iterator[str]:
        return (
            body for (body,) in self._database.execute("SELECT body FROM runs WHERE kind = ? ORDER BY run_id", (kind,))
        )

    def _follow_page(self) -> bool:
        """It starts over under another version, and if the ledger is not the one that it followed."""
        version, position, known = self._database.execute("SELECT * FROM place").fetchone() or (None, 0, None)
        if version != VERSION or self._store.hash_at(position) != known:
            self.clear()
            position = 0
        head, _ = self._store.head()
        rows = touched(self._store, position, head, (*_OUTCOMES, ERASURE), _PAGE)
        for run_id in dict.fromkeys(run_id for _, run_id in rows):
            self._take(run_id)
        reached = rows[-1][0] if len(rows) == _PAGE else head
        if reached != position or not position:
            self._database.execute("DELETE FROM place")
            self._database.execute(
                "INSERT INTO place VALUES (?, ?, ?)", (VERSION, reached, self._store.hash_at(reached))
            )
        return reached == head

    def _take(self, run_id: str) -> None:
        for table in ("runs", "keys"):
            self._database.execute(f"DELETE FROM {table} WHERE run_id = ?", (run_id,))
        if not (finished := self._segments(run_id)):
            return
        if finished[0].verb == "chat":
            turn = routing(run_id, finished)
            self._database.execute("INSERT INTO runs VALUES (?, 'routing', NULL, ?)", (run_id, turn.model_dump_json()))
            return
        one = episode(run_id, finished, self._agent_channels)
        signatures = {act.signature for acts in (one.acts, *(p.acts for p in one.proposals)) for act in acts}
        if signatures or one.proposals or one.inspected:
            row = run_id, one.undoes if one.applied else None, one.model_dump_json()
            self._database.execute("INSERT INTO runs VALUES (?, 'episode', ?, ?)", row)
            topics: list[Signature | str] = [*signatures, *one.inspected]
            keys = [(_key(one.workspace, about), one.time, run_id) for about in topics]
            self._database.executemany("INSERT INTO keys VALUES (?, ?, ?)", keys)

    def _segments(self, run_id: str) -> list[Segment]:
        envelopes = self._store.envelopes(run_id)
        if envelopes[0].kind not in _COMMANDS or envelopes[-1].kind == ERASURE:
            return []
        ends = [(some[0], some[-1]) for part in segments(envelopes) if (some := envelopes[part])[-1].kind in _OUTCOMES]
        try:
            read = self._store.read(run_id, *{one.kind for pair in ends for one in pair}) if ends else []
        except Erased:
            return []
        contents = {entry.envelope.sequence: entry.content for entry in read}
        return [
            Segment(a.kind.removeprefix("request."), contents[a.sequence], contents[b.sequence], b.time)
            for a, b in ends
        ]


@contextmanager
def opened(path: Path, store: Store, agent_channels: Sequence[str]) -> Iterator[Index]:
    """A file that is damaged is dropped, so that the next call builds it anew."""
    path.parent.mkdir(mode=0o700, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=30)) as database:
            database.executescript(_TABLES)
            with database:
                yield Index(database, store, agent_channels)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname in {"SQLITE_CORRUPT", "SQLITE_NOTADB"}:
            path.unlink(missing_ok=True)
        raise


def _key(workspace: str, about: Signature | str) -> str:
    named = about if isinstance(about, str) else about.model_dump()
    return hashlib.sha256(json.dumps([workspace, named]).encode()).hexdigest()[:32]
