import json

import pytest
from support import LEASE, PETS, cli, plan, text

from irisgate.engine.core import Caller
from irisgate.ledger import finding
from irisgate.ledger.entry import Draft


@pytest.fixture
def runs(make_iris, workspace):
    iris = make_iris([{"reply": plan(("delete", {"path": "a.csv"}))}], [PETS])
    iris._engine.store.append(Draft("OLD", 1, "request.ask", "b_@cli", b"{}", time="2020-03-31T23:00:00.000Z"))
    blocked, done = iris.check("Pets are allowed in the flat.", [text(LEASE)]), iris.propose("delete a.csv", workspace)
    iris._caller = Caller("web", "bo")
    iris.approve(done.run_id, done.preview.digest)
    return {"old": "OLD", "blocked": blocked.run_id, "done": done.run_id}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("", "done blocked old"),
        ("--limit 1 --before 1d", "old"),
        ("--command check", "blocked"),
        ("--status Executed", "done"),
        ("--status awaiting-approval", ""),
        ("--status running", "old"),
        ("--actor bo", "done"),
        ("--actor bo@cli", ""),
        ("--actor b_", "old"),
        ("--since 2020-04-01", "done blocked"),
        ("--since 2020-04-01T00:30+02:00 --before 2021-01-01", "old"),
        ("--since 1h --source lease", "blocked"),
        ("--text ELECTRICITY", "blocked"),
        ("--text electricity --command do", ""),
    ],
)
def test_filters(runs, arguments, expected, monkeypatch):
    monkeypatch.setattr(finding, "_PAGE", 2)
    found = json.loads(cli("log", "--json", *arguments.split()).stdout)["runs"]
    assert [run["run_id"] for run in found] == [runs[name] for name in expected.split()]


@pytest.mark.parametrize(
    "arguments", ["--status done", "--command chek", "--since yesterday", "--since 99999999w", "OLD --actor bo"]
)
def test_a_filter_that_could_never_fit_is_an_error(runs, arguments):
    assert cli("log", *arguments.split()).exit_code == 2


def test_a_training_is_found_and_has_nothing_to_replay(iris):
    for sequence, kind in enumerate(("request.train", "outcome.trained"), 1):
        iris._engine.store.append(Draft("TUNED", sequence, kind, "bo@cli", b"{}"))
    found = json.loads(cli("log", "--json", "--command", "train", "--status", "trained").stdout)["runs"]
    assert [run["run_id"] for run in found] == ["TUNED"]
    assert "nothing to replay" in cli("replay", "TUNED").stderr


def test_a_timeline_tells_the_run_in_words(runs):
    timeline = cli("log", runs["done"]).stdout.split("\n\n")[0]
    steps = ["do: delete a.csv", "asked slot_1", "targets: a.csv", "asked slot_2", "decision: confirm", "1 to delete"]
    places = [timeline.index(step) for step in [*steps, "AWAITING APPROVAL", "bo@web", "applied", "EXECUTED"]]
    assert (places, "value." in timeline) == (sorted(places), False)


def test_a_users_text_cannot_steer_the_terminal_or_forge_a_line(iris):
    run_id = iris.check("It \x1b[2Jrains.\n  9  +0.00 s  SUPPORTED", [text(LEASE, "a\n\x1b]0;b")]).run_id
    shown = cli("log", run_id).stdout
    assert ("\x1b" in shown, "\n  9  +0.00" in shown.split("\n\n")[0]) == (False, False)
