import errno
import itertools
import os
import shutil
import sqlite3
import time
from contextlib import closing

import pytest
from support import carried_out, fill, plan, texts, tree

from irisgate import Iris, UsageError

MIXED = plan(
    ("append_file", {"path": "notes.txt", "content": "buy milk"}),
    ("move", {"source": "a.csv", "destination": "data/"}),
    ("delete", {"path": "logs"}),
)


def do(iris, workspace, *steps):
    return carried_out(iris, iris.propose(plan=plan(*steps) if steps else MIXED, workspace=workspace))


def test_an_undo_is_previewed_and_restores_bytes_modes_links_and_times(iris, workspace):
    (workspace / "logs/latest").symlink_to("app.log")
    (workspace / "logs/old.log").chmod(0o640)
    os.utime(workspace / "logs/old.log", (1e9, 1e9))
    before, done = tree(workspace), do(iris, workspace)
    after, undo = tree(workspace), iris.undo()
    assert (done.undoable, tree(workspace)) == (True, after)
    assert {("move", "data/a.csv"), ("create", "logs/latest")} < {(c.kind, c.path) for c in undo.preview.changes}
    carried_out(iris, undo)
    assert (tree(workspace), (workspace / "logs/old.log").stat().st_mtime) == (before, 1e9)
    assert [iris.replay(run.run_id).identical for run in (done, undo)] == [True, True]
    with pytest.raises(UsageError, match="undone already"):
        iris.undo(done.run_id)


def test_each_undo_goes_one_further_back(iris, workspace):
    for word in ("one", "two", "three"):
        do(iris, workspace, ("write_file", {"path": "n", "content": word}))
    for left in ("two", "one", None):
        carried_out(iris, iris.undo())
        assert texts(workspace).get("n") == left
    with pytest.raises(UsageError, match="nothing to undo"):
        iris.undo()


@pytest.mark.parametrize("later", ["notes.txt", "data/a.csv", "data/new.csv", "logs", "a.csv"])
@pytest.mark.parametrize("when", ["before the preview", "after it"])
def test_an_undo_overwrites_no_later_edit(iris, workspace, later, when):
    do(iris, workspace)
    undo = iris.undo() if when == "after it" else None
    edited = tree(fill(workspace, {later: "later"}))
    result = iris.approve(undo.run_id, undo.preview.digest) if undo else iris.undo()
    assert (result.status, tree(workspace)) == ("stale", edited)
    assert later.partition("/")[0] in result.message


def test_undo_data_goes_when_its_days_are_up(iris, home, workspace, monkeypatch):
    done, now = do(iris, workspace), time.time()
    monkeypatch.setattr(time, "time", lambda: now + 31 * 86_400)
    with pytest.raises(UsageError, match="expired"):
        iris.undo(done.run_id)
    assert os.listdir(home / "undo") == []


@pytest.mark.parametrize("setting", ["undo_megabytes = 0", "undo_days = 0"])
def test_a_change_that_will_not_be_kept_says_so_beforehand(make_iris, workspace, setting):
    iris = make_iris(config=f"[actions]\n{setting}")
    run = iris.propose(plan=MIXED, workspace=workspace)
    assert ("irreversible" in run.decision.rules, run.preview.warnings[0][:21]) == (True, "This cannot be undone")
    assert not carried_out(iris, run).undoable


def test_damaged_undo_data_is_not_restored(iris, home, workspace):
    done = do(iris, workspace, ("delete", {"path": "a.csv"}))
    (blob,) = (home / "undo" / done.run_id).glob("?" * 64)
    blob.write_text("rot")
    assert (iris.undo().status, "a.csv" in texts(workspace)) == ("failed", False)


@pytest.mark.parametrize("name", ["two words", "año", "-rf", "a*[b]?", "line\nbreak", "~"])
def test_odd_names_are_moved_deleted_and_restored(iris, workspace, name):
    before = tree(fill(workspace, {f"{name}/{name}": "x", "ab": "other"}))
    do(
        iris,
        workspace,
        ("move", {"source": f"./{name}/{name}", "destination": "to/"}),
        ("delete", {"path": f"./{name}"}),
    )
    assert (texts(workspace)[f"to/{name}"], texts(workspace)["ab"]) == ("x", "other")
    carried_out(iris, iris.undo())
    assert tree(workspace) == before


def test_a_move_onto_a_file_shows_its_loss_and_gives_both_back(iris, workspace):
    before, done = tree(workspace), do(iris, workspace, ("move", {"source": "a.csv", "destination": "b.csv"}))
    assert [(change.kind, change.path) for change in done.preview.changes] == [("delete", "b.csv"), ("move", "a.csv")]
    carried_out(iris, iris.undo())
    assert tree(workspace) == before


def test_files_moved_into_a_folder_that_is_then_deleted_show_as_deleted(iris, workspace):
    done = do(iris, workspace, ("move", {"source": "*.csv", "destination": "logs/"}), ("delete", {"path": "logs"}))
    assert {("delete", "a.csv"), ("delete", "b.csv")} < {(change.kind, change.path) for change in done.preview.changes}


def test_a_move_that_fails_stops_the_deletion_after_it(iris, workspace):
    steps = ("move", {"source": "logs/*", "destination": "notes.txt/"}), ("delete", {"path": "logs"})
    assert iris.propose(plan=plan(*steps), workspace=workspace).status == "failed"


WRITES = [(os, "rename"), (os, "replace"), (os, "mkdir"), (os, "unlink"), (os, "rmdir"), (shutil, "copyfile")]


def state(workspace):
    with closing(sqlite3.connect(workspace / "db")) as database:
        return {**tree(workspace), "db": database.execute("SELECT n FROM t").fetchall()}


def approve_until(home, run, at, fault):
    """In a process of its own, which meets the fault at its write number `at`. It says whether it got that far."""
    if (child := os.fork()) == 0:
        try:
            iris, calls = Iris(home=home), itertools.count()

            def counted(call):
                def wrapper(*arguments, **options):
                    if next(calls) == at:
                        fault(call.__name__)
                    return call(*arguments, **options)

                return wrapper

            for module, name in WRITES:
                setattr(module, name, counted(getattr(module, name)))
            iris.approve(run.run_id, run.preview.digest)
            os._exit(int(next(calls) > at))
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] != 0


def full_disk(call):
    if call not in {"unlink", "rmdir"}:
        raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("fault", [lambda _: os._exit(9), full_disk], ids=["killed", "full disk"])
@pytest.mark.parametrize("undoing", [False, True], ids=["commit", "undo"])
def test_a_fault_at_every_step_leaves_the_old_tree_or_the_new(iris, home, workspace, fault, undoing):
    with closing(sqlite3.connect(workspace / "db")) as database:
        database.executescript("CREATE TABLE t (n); INSERT INTO t VALUES (1);")
    given = {"steps": [*MIXED["steps"], {"action": "update_db", "args": {"path": "db", "sql": "UPDATE t SET n = 2"}}]}
    old = state(workspace)
    carried_out(iris, iris.propose(plan=given, workspace=workspace))
    new, seen = state(workspace), set()
    for at in itertools.count():
        if (state(workspace) == new) != undoing:
            carried_out(iris, iris.propose(plan=given, workspace=workspace) if undoing else iris.undo())
        run = iris.undo() if undoing else iris.propose(plan=given, workspace=workspace)
        iris.close()
        if not approve_until(home, run, at, fault):
            break
        iris.pending()
        applied = iris._engine.state(run.run_id).status == "executed"
        assert state(workspace) == (new if applied != undoing else old), at
        seen.add(applied)
    assert (seen, iris.verify().intact) == ({True, False}, True)


def test_an_undo_hides_what_its_preview_hid(iris, workspace):
    do(iris, fill(workspace, {".env": "KEY=hunter2"}), ("copy", {"source": ".env", "destination": "plain"}))
    assert iris.undo().preview.changes[0].diff.splitlines()[2:] == [
        "\\ The text is not shown, since it may hold secrets"
    ]


def test_a_workspace_that_is_gone_is_passed_over(iris, workspace, tmp_path):
    do(iris, workspace)
    do(iris, fill(tmp_path / "other", {"x": ""}), ("delete", {"path": "x"}))
    shutil.rmtree(tmp_path / "other")
    assert iris.undo().workspace == str(workspace)


def test_a_read_only_folder_of_another_user_above_the_change_is_left_alone(iris, workspace, monkeypatch):
    fill(workspace, {"vendor/mine/f": "old"})
    (workspace / "vendor").chmod(0o555)
    run = iris.propose(plan=plan(("write_file", {"path": "vendor/mine/f", "content": "new"})), workspace=workspace)
    stamp, access = (workspace / "vendor").stat().st_ctime_ns, os.access
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    monkeypatch.setattr(os, "access", lambda path, mode: path != workspace / "vendor" and access(path, mode))
    carried_out(iris, run)
    assert (texts(workspace)["vendor/mine/f"], (workspace / "vendor").stat().st_ctime_ns) == ("new", stamp)
