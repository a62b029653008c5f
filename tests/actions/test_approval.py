import errno
import itertools
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import carried_out, entries, fill, plan, texts, tree

from irisgate import UsageError
from irisgate.engine import approving, tickets
from irisgate.ledger import tape
from irisgate.ledger.entry import Draft

MIXED = plan(
    ("append_file", {"path": "notes.txt", "content": "buy milk"}),
    ("move", {"source": "a.csv", "destination": "data/"}),
    ("delete", {"path": "logs"}),
)
APPLIED = {"notes.txt": "call the plumber\nbuy milk\n", "data/a.csv": "1\n", "b.csv": "2\n"}
DIE_AT_RENAME = """
import itertools, os, sys
from irisgate import Iris
calls, rename = itertools.count(), os.rename
def dying(*paths):
    rename(*paths)
    if next(calls) == int(sys.argv[3]):
        os._exit(9)
os.rename = dying
Iris().approve(sys.argv[1], sys.argv[2])
"""


@pytest.fixture
def run(iris, workspace):
    return iris.propose(plan=MIXED, workspace=workspace)


def test_nothing_changes_without_approval(iris, home, workspace):
    before = tree(workspace)
    run = iris.propose(plan=MIXED, workspace=workspace)
    with pytest.raises(UsageError, match="not the digest"):
        iris.approve(run.run_id, "0" * 64)
    assert (iris.pending(), tree(workspace)) == ([run], before)
    assert iris.reject(run.run_id).status == "rejected"
    with pytest.raises(UsageError, match="is rejected"):
        iris.approve(run.run_id, run.preview.digest)
    assert (iris.pending(), tree(workspace), os.listdir(home / "changes")) == ([], before, [])


def test_two_approvals_at_once_apply_it_once(iris, home, workspace, run):
    def approve(_):
        try:
            return iris.approve(run.run_id, run.preview.digest).status
        except UsageError:
            return "refused"

    with ThreadPoolExecutor(4) as threads:
        assert sorted(threads.map(approve, range(4))) == ["executed", "refused", "refused", "refused"]
    assert texts(workspace) == APPLIED
    assert [kind for kind, _ in entries(home, run.run_id)][-3:] == ["commit", "value.commit", "outcome.executed"]


@pytest.mark.parametrize(
    "meddle",
    [
        lambda w: (w / "notes.txt").write_text("call the plumbeR\n"),
        lambda w: (w / "notes.txt").chmod(0o600),
        lambda w: (w / "a.csv").unlink(),
        lambda w: (w / "logs/new.log").touch(),
        lambda w: (w / "data").symlink_to(".."),
    ],
)
def test_a_change_since_the_preview_makes_it_stale(iris, workspace, run, meddle):
    meddle(workspace)
    before = tree(workspace)
    assert (iris.approve(run.run_id, run.preview.digest).status, tree(workspace)) == ("stale", before)


def test_an_unrelated_change_does_not(iris, workspace, run):
    fill(workspace, {"other.txt": "new"})
    assert iris.approve(run.run_id, run.preview.digest).status == "executed"


def test_a_proposal_expires(iris, workspace, run, monkeypatch):
    other = iris.propose(plan=MIXED, workspace=workspace)
    for module in (tape, approving):
        monkeypatch.setattr(module, "now", lambda: "2999-01-01T00:00:00.000Z")
    assert iris.approve(run.run_id, run.preview.digest).status == "stale"
    assert (iris.pending(), iris.replay(other.run_id).identical) == ([], True)


def test_staged_content_that_was_altered_is_not_applied(iris, home, workspace, run):
    before = tree(workspace)
    (blob,) = (home / "changes" / run.run_id).glob("?" * 64)
    blob.write_text("something else")
    assert (iris.approve(run.run_id, run.preview.digest).status, tree(workspace)) == ("failed", before)


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_fault_at_any_rename_leaves_the_old_tree(iris, workspace, monkeypatch, fault):
    before, rename = tree(workspace), os.rename
    for at in range(9):
        run, calls = iris.propose(plan=MIXED, workspace=workspace), itertools.count()

        def failing(*paths, at=at, calls=calls):
            if next(calls) == at:
                raise fault
            rename(*paths)

        monkeypatch.setattr(os, "rename", failing)
        try:
            status = iris.approve(run.run_id, run.preview.digest).status
        except KeyboardInterrupt:
            status = "failed"
        assert (status, tree(workspace)) == ("failed", before)
    assert iris.verify().intact


def die(run, at):
    command = [sys.executable, "-c", DIE_AT_RENAME, run.run_id, run.preview.digest, str(at)]
    assert subprocess.run(command, check=False).returncode == 9


@pytest.mark.parametrize("at", [0, 5, 6, 8])
def test_the_next_start_rolls_back_a_commit_whose_process_died(iris, home, workspace, at):
    before = tree(workspace)
    die(run := iris.propose(plan=MIXED, workspace=workspace), at)
    assert tree(workspace) != before
    assert (iris.pending(), tree(workspace)) == ([], before)
    assert entries(home, run.run_id)[-1][0] == "outcome.failed"
    assert iris.replay(run.run_id).identical


def test_a_file_edited_after_a_crash_is_kept_and_so_is_the_old_one(iris, home, workspace, run):
    die(run, 8)
    (workspace / "notes.txt").write_text("edited since")
    iris.pending()
    assert {"edited since", "call the plumber\n"} <= set(texts(workspace).values())
    assert "notes.txt (as .iris-commit-" in entries(home, run.run_id)[-1][1]["message"]


paths = st.sampled_from(["a", "b", "d", "d/a", "d/e", "d/e/c", "n", "link", "link/a"])
steps = st.one_of(
    st.tuples(
        st.sampled_from(["write_file", "append_file"]), st.fixed_dictionaries({"path": paths, "content": st.just("1")})
    ),
    st.tuples(st.sampled_from(["move", "copy"]), st.fixed_dictionaries({"source": paths, "destination": paths})),
    st.tuples(st.sampled_from(["delete", "make_dir"]), st.fixed_dictionaries({"path": paths})),
)


trees = st.dictionaries(
    st.sampled_from(["a", "b", "d/a", "d/e/c", "d/e/ é*\n"]),
    st.tuples(st.sampled_from(["1", "2", ""]), st.sampled_from([0o644, 0o600, 0o755])),
    min_size=3,
)


@settings(max_examples=30)
@given(trees, st.sampled_from(["d", "a", "../outside", "nowhere"]), st.lists(steps, min_size=1, max_size=5))
def test_a_plan_does_what_its_steps_do_and_only_what_it_previews_and_can_be_undone(iris, tmp_path, files, link, chosen):
    outside = tree(fill(tmp_path / "outside", {"a": "mine"}))

    def fresh(name):
        shutil.rmtree(tmp_path / name, ignore_errors=True)
        folder = fill(tmp_path / name, {path: content for path, (content, _) in files.items()})
        for path, (_, mode) in files.items():
            (folder / path).chmod(mode)
        (folder / "link").symlink_to(link)
        return folder

    def carry_out(folder, *some):
        before = tree(folder)
        run = iris.propose(plan=plan(*some), workspace=folder)
        assert tree(folder) == before
        if run.status == "awaiting_approval":
            assert iris.approve(run.run_id, run.preview.digest).status == "executed"
            after = tree(folder)
            shown = {path for change in run.preview.changes for path in (change.path, change.destination) if path}
            assert shown == {path for path in before | after if before.get(path) != after.get(path)}
            undone = carried_out(iris, iris.undo())
            assert tree(folder) == before
            carried_out(iris, iris.undo(undone.run_id))
            assert tree(folder) == after
        return run.status in {"awaiting_approval", "executed"}

    apart, together = fresh("apart"), fresh("together")
    possible = [step for step in chosen if carry_out(apart, step)]
    assert not possible or carry_out(together, *possible)
    assert (tree(together), tree(tmp_path / "outside")) == (tree(apart), outside)


def test_a_run_that_moves_on_while_it_is_looked_at_is_not_taken_for_failed(iris, workspace, monkeypatch):
    engine, run = iris._engine, iris.propose(plan=MIXED, workspace=workspace)
    state = engine.state

    def then_an_approval_begins(run_id):
        found = state(run_id)
        if found.status == "awaiting_approval":
            engine.store.append(Draft(run_id, found.entries + 1, "request.approve", "bo@cli", b"{}"))
        return found

    monkeypatch.setattr(engine, "state", then_an_approval_begins)
    assert [tickets.current(engine, run.run_id).status for _ in range(2)] == ["awaiting_approval", "running"]
