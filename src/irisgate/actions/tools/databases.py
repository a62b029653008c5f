"""Tools for SQLite files. A change runs on a copy, and what it does to the rows is staged."""

import csv
import io
import shutil
import sqlite3
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from posixpath import dirname

from pydantic import Field

from irisgate.actions import rows
from irisgate.actions.changeset import Database
from irisgate.actions.paths import expand
from irisgate.actions.plan import Target
from irisgate.actions.tools.reading import MAX_CHARACTERS, MAX_LINES
from irisgate.actions.tools.tool import OnPath, Reading
from irisgate.actions.view import View
from irisgate.actions.workspace import StepFailed

BEFORE, AFTER = "before.db", "after.db"
_SECONDS = 60
_MAX_BYTES = 2_000_000_000
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_WRITING = {sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE}
_PRAGMAS = {"table_info", "table_xinfo", "table_list", "index_list", "index_info", "foreign_key_list", "data_version"}


class Statement(OnPath):
    sql: str = Field(min_length=1)


def one_database(view: View, args: Statement) -> list[Target]:
    paths = expand(view, args.path)
    if len(paths) > 1 or view.type(paths[0]) != "file":
        raise StepFailed(f"{args.path} must be one SQLite file.")
    return [Target(path=paths[0])]


def query_db(view: View, args: Statement, targets: Sequence[Target]) -> list[Reading]:
    """The rows as CSV, under their column names."""
    path = targets[0].path
    view.note_read(path)
    file = view.blobs / AFTER if view.database and view.database.path == path else view.content(path)
    with _explained(path, "query_db only reads"), closing(rows.reading(file)) as database:
        cursor = _limited(database, _READING).execute(args.sql)
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(column[0] for column in cursor.description or ())
        for count, row in enumerate(cursor):
            if count == MAX_LINES or text.tell() > MAX_CHARACTERS:
                return [Reading(path, text.getvalue(), f"Only the first {count:,} rows are shown.", cut=True)]
            writer.writerow(row)
    return [Reading(path, text.getvalue())]


def update_db(view: View, args: Statement, targets: Sequence[Target]) -> None:
    path = targets[0].path
    before, after = view.blobs / BEFORE, view.blobs / AFTER
    if view.database and view.database.path != path:
        raise StepFailed("One plan can change only one database, since two cannot be committed as one. Split it.")
    with _explained(path, "update_db takes one INSERT, UPDATE or DELETE"):
        if not view.database:
            _copy(view, path, before)
            shutil.copyfile(before, after)
        with closing(sqlite3.connect(after, isolation_level=None)) as database:
            database.execute("PRAGMA foreign_keys = ON")
            _limited(database, _READING | _WRITING).execute(args.sql).fetchall()
        view.database = Database(path=path, step=view.step, tables=rows.difference(before, after))


def _copy(view: View, path: str, copy: Path) -> None:
    file = view.workspace.root / path
    if view.content(path) != file:
        raise StepFailed(f"An earlier step changes {path}. Change its rows in a plan of their own.")
    if view.holds_secrets(path):
        raise StepFailed(f"{path} may hold secrets, and the ledger would keep the rows that change. Use `iris run`.")
    if file.stat().st_size > _MAX_BYTES:
        raise StepFailed(f"{path} is larger than {_MAX_BYTES // 10**9} GB, the limit for a change.")
    view.rely_on(dirname(path))
    view.blobs.mkdir(parents=True, exist_ok=True)
    with closing(rows.reading(file)) as source, closing(sqlite3.connect(copy)) as target:
        source.execute("BEGIN")  # Without a lock of its own, a backup waits for a busy writer without end.
        source.execute("SELECT count(*) FROM sqlite_schema")
        source.backup(target)
        target.execute("PRAGMA journal_mode = OFF")


def _limited(database: sqlite3.Connection, allowed: Collection[int]) -> sqlite3.Connection:
    """So a statement cannot attach another file, change the schema or run for ever."""

    def authorise(action: int, subject: str | None, *_: str | None) -> int:
        # SQLite itself asks to update the schema when it first meets a virtual table, and refuses a user who tries.
        internal = action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master"
        passes = action in allowed or internal or (action == sqlite3.SQLITE_PRAGMA and subject in _PRAGMAS)
        passes &= action not in _WRITING or internal or not str(subject).startswith("sqlite_")
        return sqlite3.SQLITE_OK if passes else sqlite3.SQLITE_DENY

    deadline = time.monotonic() + _SECONDS
    database.set_authorizer(authorise)
    database.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
    return database


@contextmanager
def _explained(path: str, rule: str) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, ValueError) as error:
        causes = {"SQLITE_AUTH": rule, "SQLITE_INTERRUPT": f"the statement took more than {_SECONDS} seconds"}
        cause = causes.get(getattr(error, "sqlite_errorname", ""), str(error).rstrip("."))
        raise StepFailed(f"{path}: {cause}.") from error
