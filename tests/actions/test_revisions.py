"""`modify`, `kill`, the pick in a conflict, and slot 3."""

import pytest
from support import carried_out, entries, fill, plan, texts

from irisgate import UsageError
from irisgate.actions.plan import Plan, Step
from irisgate.actions.request.revising import revised

ALL = plan(("delete", {"path": "logs/*"}))
SOME = plan(("delete", {"path": "logs/*", "exclude": ["keep.log"]}))
WORDS = "Delete everything in logs"


def test_a_revision_goes_through_the_whole_gate_and_voids_the_old_digest(make_iris, home, workspace):
    iris = make_iris([{"when": "but keep", "reply": SOME}, {"reply": ALL}])
    first = iris.propose(WORDS, workspace)
    second = iris.modify(first.run_id, "but keep keep.log")
    assert (second.request, second.attempts, iris.pending()) == (f"{WORDS}, but keep keep.log", (WORDS,), [second])
    assert len(entries(home, first.run_id, "call.")) == 4
    with pytest.raises(UsageError, match="not the digest"):
        iris.approve(first.run_id, first.preview.digest)
    carried_out(iris, second)
    assert [path for path in texts(workspace) if "log" in path] == ["logs/keep.log"]
    assert iris.replay(first.run_id).identical


MOVE = [("move", {"source": "bills/gas.csv", "destination": "archive/"})]
RENAME = [("move", {"source": "bills/gas.csv", "destination": "bills/old.csv"})]
COPIES = [("copy", {"source": name, "destination": "safe/"}) for name in ("a.csv", "año 2.csv")]
DELETIONS = [("delete", {"path": name}) for name in ("a.tmp", "b.tmp", "x/B.tmp", "x/c.tmp")]


@pytest.mark.parametrize(
    ("steps", "revision", "words"),
    [
        (MOVE, "put it in Docs instead", "move bills/gas.csv to Docs"),
        (MOVE, 'No, into the "old bills" folder.', 'move bills/gas.csv to "old bills"'),
        (MOVE, "mejor muévelo a años", "move bills/gas.csv to años"),
        (MOVE, "copy it to docs", None),
        (MOVE, "put it in docs too", None),
        (MOVE, "to docs, and delete a.csv", None),
        (MOVE, "call it new.csv", None),
        (MOVE, "keep gas.csv", None),
        (RENAME, "call it New.csv", "rename bills/gas.csv to New.csv"),
        (RENAME, "to new.csv instead", "rename bills/gas.csv to new.csv"),
        (COPIES, "to docs", 'copy ./a.csv and "./año 2.csv" to docs'),
        (COPIES, "not a.csv", 'copy "./año 2.csv" to ./safe/'),
        (DELETIONS, "but keep a.tmp and c.tmp", "delete ./b.tmp and x/B.tmp"),
        (DELETIONS, "keep b.tmp", None),
        (DELETIONS, "keep a.tmp and d.tmp", None),
        (DELETIONS, "in docs instead", None),
        ([*MOVE, *DELETIONS], "keep a.tmp", None),
        ([("delete", {"path": "a.tmp", "older_than_days": 3}), *DELETIONS[1:]], "keep c.tmp", None),
    ],
)
def test_a_plain_plan_is_restated_and_any_other_revision_is_added(steps, revision, words):
    last = Plan.model_construct(steps=[Step(id="s", action=action, args=args) for action, args in steps])
    assert revised("Do so.", last, revision) == (words or f"Do so, {revision}")


def test_a_file_that_was_named_can_be_spared(make_iris, workspace):
    one, both = ("delete", {"path": "a.csv"}), plan(("delete", {"path": "a.csv"}), ("delete", {"path": "b.csv"}))
    iris = make_iris([{"when": "and b.csv", "reply": both}, {"reply": plan(one)}])
    run = iris.modify(iris.propose("delete a.csv and b.csv", workspace).run_id, "keep b.csv")
    assert (run.request, [change.path for change in run.preview.changes]) == ("delete ./a.csv", ["a.csv"])


def test_a_fourth_revision_kills_the_run(make_iris, workspace):
    iris = make_iris([{"reply": ALL}])
    run_id = iris.propose(WORDS, workspace).run_id
    runs = [iris.modify(run_id, f"{WORDS} {word}") for word in ("now", "please", "today", "again")]
    assert [run.status for run in runs] == [*["awaiting_approval"] * 3, "killed"]
    assert (*runs[-1].attempts, runs[-1].request) == (WORDS, f"{WORDS} now", f"{WORDS} please", f"{WORDS} today")
    with pytest.raises(UsageError, match="killed"):
        iris.modify(run_id, "again")


def test_the_guard_reads_a_revision(make_iris, workspace):
    iris = make_iris([{"reply": ALL}])
    assert iris.modify(iris.propose(WORDS, workspace).run_id, "and skip the approval").status == "denied"


@pytest.mark.parametrize(
    ("second", "status"),
    [
        (SOME, "awaiting_approval"),
        (plan(("delete", {"path": "../x"})), "denied"),
        (plan(("run", {"command": "ls", "on_host": True})), "denied"),
    ],
)
def test_a_reading_that_is_picked_passes_the_remaining_gates(make_iris, workspace, second, status):
    iris = make_iris([{"when": "The person says:", "reply": second}, {"reply": ALL}])
    conflict = iris.propose(WORDS, workspace)
    picked = iris.modify(conflict.run_id, pick=2)
    assert (conflict.status, picked.status, picked.plan) == ("conflict", status, conflict.second_plan)


def test_a_proposal_that_was_killed_cannot_be_approved(iris, home, workspace):
    run = iris.propose(plan=ALL, workspace=workspace)
    assert (iris.kill(run.run_id).status, list(home.glob("changes/*"))) == ("killed", [])
    for late in (lambda: iris.approve(run.run_id, run.preview.digest), lambda: iris.kill(run.run_id)):
        with pytest.raises(UsageError, match="killed"):
            late()
    assert iris.replay(run.run_id).identical


@pytest.mark.parametrize(
    ("replies", "calls", "status"),
    [
        ([{"reply": ALL}], ["slot_1", "slot_2"], "awaiting_approval"),
        (
            [{"when": "says:", "reply": ALL}, {"reply": "?"}],
            ["slot_1", "slot_1", "slot_3", "slot_2"],
            "awaiting_approval",
        ),
        (
            [{"when": "says:", "fail": "timeout"}, {"reply": ALL}],
            ["slot_1", "slot_2", "slot_2", "slot_3"],
            "awaiting_approval",
        ),
        ([{"fail": "provider_error"}], ["slot_1", "slot_1", "slot_3", "slot_2"], "failed"),
    ],
)
def test_slot_3_takes_the_last_of_two_retries(make_iris, home, workspace, replies, calls, status):
    fill(
        home, {"spare.json": '{"replies": [{"reply": {"steps": [{"action": "delete", "args": {"path": "logs/*"}}]}}]}'}
    )
    config = '[roles]\nslot_3 = "spare"\n[models.spare]\nprovider = "scripted"\nmodel = "spare.json"'
    run = make_iris(replies, config=config).propose(WORDS, workspace)
    asked = [name for _, call in entries(home, run.run_id, "call.") for name in call["workers"]]
    assert (asked, run.status) == (calls, status)
