"""Changes to a SQLite file, as rows. The file is never replaced, so programs that have it open carry on."""

import hashlib
import sqlite3
from ast import literal_eval
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from irisgate.actions.changeset import Database, Row, Table
from irisgate.actions.workspace import StepFailed, look

_MAX_ROWS = 100_000
_ROWID = "_rowid_"
_BUSY_SECONDS = 10
_TABLES = "SELECT name, wr FROM pragma_table_list WHERE schema = 'main' AND type IN ('table', 'shadow') ORDER BY name"


def reading(file: Path) -> sqlite3.Connection:
    """A connection that leaves no file behind, as an ordinary reader of an idle database in WAL mode would."""
    with file.open("rb") as stream:
        idle_wal = stream.read(20)[18:] == b"\2\2" and not Path(f"{file}-wal").exists()
    return sqlite3.connect(f"{file.as_uri()}?mode=ro&immutable={idle_wal:d}", uri=True, timeout=_BUSY_SECONDS)


def difference(before: Path, after: Path) -> tuple[Table, ...]:
    """The rows that differ between two copies of one database."""
    with closing(sqlite3.connect(after)) as database:
        database.execute("ATTACH ? AS old", [str(before)])
        names = [entry for entry in database.execute(_TABLES) if not entry[0].startswith("sqlite_")]
        tables = tuple(table for entry in names if (table := _table(database, *entry)).rows)
    if sum(len(table.rows) for table in tables) > _MAX_ROWS:
        raise StepFailed(f"The statement changes more than {_MAX_ROWS:,} rows. Narrow it.")
    return tables


def stand(root: Path, change: Database) -> bool:
    """Whether every row and its table's definition are as the dry run found them."""
    try:
        with closing(reading(_plain(root / change.path))) as database:
            return _stand(database, change)
    except (sqlite3.Error, OSError, StepFailed):
        return False


def were_written(root: Path, change: Database) -> bool | None:
    """After a crash. None if the rows that have not been edited since do not show it."""
    try:
        # A transaction that was cut off leaves a journal, which only a writer can roll back.
        with closing(_writing(root / change.path)) as database:
            found = list(_present(database, change))
    except (sqlite3.Error, OSError, StepFailed):
        return None
    old, new = any(now == row.before for row, now in found), any(now == row.after for row, now in found)
    return None if old == new else new


def apply(root: Path, change: Database) -> None:
    """In one transaction. The rows hold what triggers and cascades did in the dry run, so neither runs again."""
    try:
        with closing(_writing(root / change.path)) as database:
            database.execute("BEGIN IMMEDIATE")
            if not _stand(database, change):
                raise StepFailed(f"rows of {change.path} changed since the preview")
            orphans = _orphans(database)
            triggers = database.execute("SELECT name, sql FROM sqlite_schema WHERE type = 'trigger'").fetchall()
            for name, _ in triggers:
                database.execute(f"DROP TRIGGER {_quoted(name)}")
            for table in change.tables:
                _replace(database, table)
            for _, statement in triggers:
                database.execute(statement)
            if _orphans(database) - orphans:
                raise StepFailed(f"other rows of {change.path} have come to depend on those that would go")
            database.execute("COMMIT")
    except sqlite3.Error as error:
        raise StepFailed(f"{change.path}: {error}") from error


def lines(table: Table) -> Iterator[str]:
    """The rows as a diff shows them."""
    yield f"@@ {table.name}: {len(table.rows):,} row{'s' * (len(table.rows) != 1)} @@"
    for row in table.rows:
        for sign, values in (("-", row.before), ("+", row.after)):
            if values:
                shown = [(c, v) for c, v in zip(table.columns, values, strict=True) if c != _ROWID]
                yield sign + ", ".join(f"{column}={'NULL' if value == 'None' else value}" for column, value in shown)


def _plain(file: Path) -> Path:
    if (node := look(file, hashed=False)) is None or node.type != "file":
        raise StepFailed(f"{file.name} is no longer a plain file")
    return file


def _writing(file: Path) -> sqlite3.Connection:
    database = sqlite3.connect(
        f"{_plain(file).as_uri()}?mode=rw", uri=True, timeout=_BUSY_SECONDS, isolation_level=None
    )
    database.execute("PRAGMA foreign_keys = OFF")
    return database


def _table(database: sqlite3.Connection, name: str, without_rowid: bool) -> Table:
    described = database.execute("SELECT name, pk FROM pragma_table_info(?, 'main')", [name]).fetchall()
    keys = [column for column, key in described if key] if without_rowid else [_ROWID]
    columns = (*keys, *(column for column, _ in described if column not in keys))
    # Neither a column's collation nor 1 = 1.0 may hide a difference.
    listed = [f"{_quoted(c)} COLLATE BINARY" for c in columns] + [f"typeof({_quoted(c)})" for c in columns]
    select = f"SELECT {', '.join(listed)} FROM {{}}.{_quoted(name)}"

    def only_in(one: str, other: str) -> dict[tuple[str, ...], tuple[str, ...]]:
        query = " EXCEPT ".join(select.replace("FROM {}.", f"FROM {schema}.") for schema in (one, other))
        found = (_literals(row[: len(columns)]) for row in database.execute(query).fetchmany(_MAX_ROWS + 1))
        return {row[: len(keys)]: row for row in found}

    old, new = only_in("old", "main"), only_in("main", "old")
    rows = tuple(Row(before=old.get(key), after=new.get(key)) for key in old | new)
    if rows and any(column.lower() == _ROWID for column, _ in described):
        raise StepFailed(f"The table {name} has a column called {_ROWID}, so its rows cannot be told apart. Rename it.")
    return Table(name=name, definition=_definition(database, name), columns=columns, keys=len(keys), rows=rows)


def _stand(database: sqlite3.Connection, change: Database) -> bool:
    same = all(_definition(database, table.name) == table.definition for table in change.tables)
    return same and all(now == row.before for row, now in _present(database, change))


def _present(database: sqlite3.Connection, change: Database) -> Iterator[tuple[Row, tuple[str, ...] | None]]:
    """Each row with what stands under its key now."""
    for table in change.tables:
        query = f"SELECT {', '.join(map(_quoted, table.columns))} FROM {_quoted(table.name)} WHERE {_by_key(table)}"
        for row in table.rows:
            found = database.execute(query, _values((row.before or row.after or ())[: table.keys])).fetchone()
            yield row, found and _literals(found)


def _definition(database: sqlite3.Connection, table: str) -> str:
    query = "SELECT sql FROM main.sqlite_schema WHERE tbl_name = ? COLLATE NOCASE AND type != 'index' ORDER BY name"
    return hashlib.sha256(repr(database.execute(query, [table]).fetchall()).encode()).hexdigest()


def _replace(database: sqlite3.Connection, table: Table) -> None:
    """All old rows go before any new one comes, so that two may swap a unique value."""
    name, marks = _quoted(table.name), ", ".join("?" * len(table.columns))
    database.executemany(
        f"DELETE FROM {name} WHERE {_by_key(table)}", (_values(r.before[: table.keys]) for r in table.rows if r.before)
    )
    database.executemany(
        f"INSERT OR ABORT INTO {name} ({', '.join(map(_quoted, table.columns))}) VALUES ({marks})",
        (_values(row.after) for row in table.rows if row.after),
    )


def _orphans(database: sqlite3.Connection) -> set[tuple[object, ...]]:
    return set(database.execute("PRAGMA foreign_key_check"))


def _by_key(table: Table) -> str:
    return " AND ".join(f"{_quoted(key)} = ? COLLATE BINARY" for key in table.columns[: table.keys])


def _quoted(name: str) -> str:
    return name if name == _ROWID else "`" + name.replace("`", "``") + "`"


def _literals(values: Sequence[object]) -> tuple[str, ...]:
    return tuple(repr(v).replace("inf", "9e999") if isinstance(v, float) else repr(v) for v in values)


def _values(literals: Sequence[str]) -> list[object]:
    return [literal_eval(literal) for literal in literals]
