import os
import sqlite3
from contextlib import closing

import pytest
from support import carried_out, plan, tree

from irisgate.actions import rows as staged_rows

SCHEMA = """
CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT COLLATE NOCASE UNIQUE, photo, twice AS (id * 2));
CREATE TABLE pets (owner REFERENCES people ON DELETE CASCADE, "odd ""name`" TEXT, PRIMARY KEY (owner)) WITHOUT ROWID;
CREATE TABLE audit (what);
CREATE VIRTUAL TABLE notes USING fts5(body);
CREATE TRIGGER logged AFTER DELETE ON people BEGIN INSERT INTO audit VALUES (old.name); END;
INSERT INTO people (name, photo) VALUES ('Ana', x'00ff'), ('Bo', 1);
INSERT INTO pets VALUES (1, 'Rex');
"""


def rows(path, script=None):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"PRAGMA foreign_keys = ON; {script or ''}")
        tables = ("people", "pets", "audit", "notes", "notes('fox')", "sqlite_schema WHERE type = 'trigger'")
        return repr([database.execute(f"SELECT * FROM {table}").fetchall() for table in tables])


@pytest.fixture(params=["DELETE", "WAL"])
def db(workspace, request):
    rows(workspace / "a b?.db", f"PRAGMA journal_mode = {request.param}; {SCHEMA}")
    return workspace / "a b?.db"


def update(iris, db, sql, *more):
    return iris.propose(plan=plan(("update_db", {"path": db.name, "sql": sql}), *more), workspace=db.parent)


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM people WHERE id = 1",
        "UPDATE people SET name = upper(name)",
        "UPDATE people SET photo = 1.0 WHERE id = 2",
        "INSERT INTO people (name, photo) VALUES ('C' || char(0, 10), -9e999)",
        "INSERT INTO notes VALUES ('a quick fox')",
    ],
)
def test_the_rows_that_were_previewed_are_applied_and_undone_in_the_same_file(iris, db, tmp_path, sql):
    before, files, inode = rows(db), tree(db.parent), db.stat().st_ino
    run = update(iris, db, sql)
    assert tree(db.parent) == files
    carried_out(iris, run)
    assert (rows(db), db.stat().st_ino) == (rows(tmp_path / "plain.db", SCHEMA + sql), inode)
    carried_out(iris, iris.undo())
    assert rows(db) == before


def test_the_preview_shows_what_triggers_and_cascades_do(iris, db):
    run = update(iris, db, "DELETE FROM people WHERE id = 1")
    lines = run.preview.changes[0].diff.splitlines()
    assert {"+what='Ana'", "-id=1, name='Ana', photo=b'\\x00\\xff'", "@@ pets: 1 row @@"} < set(lines)
    assert lines[2] == "@@ audit: 1 row @@"
    assert "delete" in run.decision.rules


@pytest.mark.parametrize(
    ("meanwhile", "status"),
    [
        ("UPDATE people SET name = 'BO' WHERE id = 2", "stale"),
        ("ALTER TABLE people ADD age", "stale"),
        ("CREATE TRIGGER no BEFORE DELETE ON people BEGIN SELECT raise(ABORT, 'no'); END", "stale"),
        ("INSERT INTO pets VALUES (2, 'Tom')", "failed"),
        ("UPDATE people SET name = 'Anna' WHERE id = 1", "executed"),
    ],
)
def test_only_a_change_that_bears_on_the_rows_stops_them(iris, db, meanwhile, status):
    run = update(iris, db, "DELETE FROM people WHERE id = 2", ("delete", {"path": "a.csv"}))
    rows(db, meanwhile)
    assert iris.approve(run.run_id, run.preview.digest).status == status
    assert ("bo" in rows(db).lower().split("]")[0], (db.parent / "a.csv").exists()) == (status != "executed",) * 2


def test_a_query_sees_an_earlier_step_and_leaves_no_file(iris, db):
    files, query = tree(db.parent), ("query_db", {"path": db.name, "sql": "SELECT id, name FROM people"})
    assert iris.propose(plan=plan(query), workspace=db.parent).outputs[0].text == "id,name\n1,Ana\n2,Bo\n"
    assert tree(db.parent) == files
    assert carried_out(iris, update(iris, db, "DELETE FROM people", query)).outputs[0].text == "id,name\n"


@pytest.mark.parametrize(
    ("action", "sql"),
    [
        ("query_db", "DELETE FROM people"),
        ("query_db", "VACUUM INTO '{}/copy.db'"),
        ("update_db", "ATTACH '{}/copy.db' AS other"),
        ("update_db", "DELETE FROM sqlite_sequence"),
        ("update_db", "DROP TABLE pets"),
        ("update_db", "UPDATE sqlite_master SET sql = ''"),
        ("update_db", "DELETE FROM pets; DELETE FROM people"),
    ],
)
def test_a_statement_stays_within_its_tool(iris, db, tmp_path, action, sql):
    run = iris.propose(plan=plan((action, {"path": db.name, "sql": sql.format(tmp_path)})), workspace=db.parent)
    assert (run.status, "copy.db" in os.listdir(tmp_path)) == ("failed", False)


def test_what_cannot_be_done_exactly_or_in_private_is_refused(iris, db):
    assert update(iris, db, "DELETE FROM pets", ("copy", {"source": db.name, "destination": "x"})).status == "failed"
    rows(db, "CREATE TABLE odd (_rowid_, x); INSERT INTO odd VALUES (1, 'a'), (1, 'b');")
    assert "_rowid_" in update(iris, db, "DELETE FROM odd WHERE x = 'a'").message
    assert "secrets" in update(iris, db.rename(db.with_name("secrets.db")), "DELETE FROM pets").message


@pytest.mark.parametrize(("edited", "status"), [("id = 1", "executed"), ("1", "failed")])
def test_rows_edited_after_a_crash_do_not_pass_for_unwritten(iris, db, monkeypatch, edited, status):
    run, apply = update(iris, db, "UPDATE people SET photo = 7", ("delete", {"path": "a.csv"})), staged_rows.apply

    def interrupted(*arguments):
        apply(*arguments)
        rows(db, f"UPDATE people SET photo = 8 WHERE {edited}")
        raise KeyboardInterrupt

    monkeypatch.setattr(staged_rows, "apply", interrupted)
    with pytest.raises(KeyboardInterrupt):
        iris.approve(run.run_id, run.preview.digest)
    result = iris._engine.store.read(run.run_id)[-1].content
    assert (result["status"], "check whether" in result["message"]) == (status, status == "failed")
