import shutil

import pytest
from support import LEASE, PETS, claims, fill, plan, sql, text, tree

from irisgate import Iris, UsageError
from irisgate.deliberation import credibility

REPLIES = [
    {"when": "Question:", "reply": claims("The monthly rent is 950 euros.", answer="950 euros")},
    {"reply": plan(("delete", {"path": "a.csv"}))},
]


def test_runs_of_both_gates_replay_with_no_model_or_source(make_iris, home, workspace, tmp_path):
    iris = make_iris(REPLIES, [PETS, {"claim": "rent? 950", "supported": 0.9}])
    sources = fill(tmp_path / "sources", {"lease.txt": LEASE})
    rejected, approved = (iris.propose("delete a.csv", workspace) for _ in range(2))
    runs = [
        iris.check("Pets are allowed in the flat.", sources),
        iris.ask("What is the monthly rent?", sources),
        iris.reject(rejected.run_id),
        iris.approve(approved.run_id, approved.preview.digest),
        iris.propose(plan=plan(("read_file", {"path": "notes.txt"})), workspace=workspace),
        iris.propose(plan=plan(("fly", {})), workspace=workspace),
    ]
    assert (runs[1].released, runs[3].status) == (True, "executed")
    shutil.rmtree(sources)
    shutil.rmtree(workspace)
    for name in ("generator.json", "judge.json", "config.toml"):
        (home / name).unlink()
    before = iris.verify()
    replays = [Iris(home=home).replay(run.run_id) for run in runs]
    assert [(replay.identical, replay.complete) for replay in replays] == [(True, True)] * 6
    assert (iris.verify(), workspace.exists()) == (before, False)


def test_a_replay_leaves_a_pending_proposal_approvable(iris, workspace):
    run = iris.propose(plan=plan(("write_file", {"path": "x", "content": "y"})), workspace=workspace)
    before = tree(workspace)
    assert iris.replay(run.run_id).identical
    assert tree(workspace) == before
    assert iris.approve(run.run_id, run.preview.digest).status == "executed"


def test_a_replay_names_the_first_difference(iris, monkeypatch):
    report = iris.check("The fee is due", [text("The fee is due unless it was waived.")])
    monkeypatch.setattr(credibility, "MINOR_OBJECTION", 0.9)
    replay = iris.replay(report.run_id)
    assert (replay.identical, replay.difference.kind) == (False, "analysis")
    assert replay.difference.detail == "content.claims.0.confidence was '0.95' and is now '0.9'"


def test_a_failed_run_replays_as_far_as_it_went(iris, home):
    with pytest.raises(UsageError):
        iris.check("It rains.", ["missing.txt"])
    ((run_id, kind),) = sql(home, "SELECT run_id, kind FROM entries ORDER BY position DESC LIMIT 1")
    replay = iris.replay(run_id)
    assert (kind, replay.identical, replay.complete) == ("fault.failed", True, False)
