"""References between steps, `ask` and `summarize`, added tools, and policy by workspace and by channel."""

import pytest
from support import LEASE, carried_out, claims, fill, plan, texts, write_home

from irisgate import Iris, UsageError, tool

FOUND = {"$ref": "step_1"}


def test_a_step_acts_on_the_paths_that_an_earlier_one_found(iris, workspace):
    fill(workspace, {"logs/*.csv": "star", "logs/other.txt": ""})
    steps = ("find_files", {"path": ".", "name": ".csv"}), ("move", {"source": FOUND, "destination": "data"})
    carried_out(iris, iris.propose(plan=plan(*steps), workspace=workspace))
    assert sorted(path for path in texts(workspace) if "csv" in path) == ["data/*.csv", "data/a.csv", "data/b.csv"]


def test_a_step_writes_what_an_earlier_one_read(iris, workspace):
    steps = ("read_file", {"path": "*.csv"}), ("write_file", {"path": "all", "content": FOUND})
    carried_out(iris, iris.propose(plan=plan(*steps), workspace=workspace))
    assert texts(workspace)["all"] == "1\n2\n"


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        (("write_file", {"path": "x", "content": FOUND}), ("list_dir", {"path": "."}), "denied"),
        (("read_file", {"path": "a.csv"}), ("delete", {"path": FOUND}), "failed"),
        (("find_files", {"path": ".", "name": "none"}), ("delete", {"path": FOUND}), "failed"),
        (("read_file", {"path": "long"}), ("write_file", {"path": "x", "content": FOUND}), "failed"),
        (("search", {"path": ".env", "text": "K"}), ("write_file", {"path": "x", "content": FOUND}), "failed"),
        (("read_file", {"path": "a.csv"}), ("run", {"command": FOUND, "on_host": True}), "denied"),
    ],
)
def test_a_reference_that_cannot_be_met_in_full_stops_the_plan(iris, workspace, first, second, status):
    fill(workspace, {"long": "x" * 1_000_001, ".env": "KEY=1"})
    assert iris.propose(plan=plan(first, second), workspace=workspace).status == status


@pytest.mark.parametrize(
    ("statement", "status"),
    [("The tenant pays for electricity.", "awaiting_approval"), ("The tenant pays for wine.", "failed")],
)
def test_only_a_released_answer_reaches_a_later_step(make_iris, workspace, statement, status):
    iris = make_iris([{"reply": claims(statement, answer="tenant")}], [{"claim": "? ", "supported": 0.9}])
    steps = ("ask", {"question": "Who pays?", "path": "lease.txt"}), ("write_file", {"path": "x", "content": FOUND})
    run = iris.propose(plan=plan(*steps), workspace=fill(workspace, {"lease.txt": LEASE}))
    assert (run.status, run.preview is None or statement in run.preview.changes[0].diff) == (status, True)


REPORT = (
    "# Bridge\n\nThe north bridge carries the coast road. Inspectors found cracks in two piers of the north bridge. "
    "Lunch was served at noon on the terrace. The damaged piers of the bridge will be repaired in May.\n"
)


def test_a_summary_holds_the_central_sentences_that_the_gate_supports(make_iris, workspace):
    iris = make_iris([], [{"claim": "repaired in May", "contradicted": 0.95}])
    fill(workspace, {"docs/report.md": REPORT, "docs/.private": "The bridge is to be sold."})
    (output,) = iris.propose(plan=plan(("summarize", {"path": "docs"})), workspace=workspace).outputs
    assert "cracks" in output.text
    assert "May" not in output.text
    assert "in doubt: 1" in output.note
    assert "Not read: docs/.private" in output.note
    (output,) = iris.propose(plan=plan(("summarize", {"path": "docs", "sentences": 1})), workspace=workspace).outputs
    assert output.text == "Inspectors found cracks in two piers of the north bridge."


@tool("read")
def count_lines(path: str, workspace) -> int:
    return (workspace / path).read_text().count("\n")


def test_an_added_tool_that_reads_runs_at_once_and_any_other_after_approval(iris, home, workspace):
    sent = []

    @tool("write")
    def notify(to: str, times: int = 1) -> None:
        sent.extend([to] * times)

    with Iris(home=home, tools=[count_lines, notify]) as own:
        assert own.propose(plan=plan(("count_lines", {"path": "a.csv"})), workspace=workspace).outputs[0].text == "1"
        assert (
            "count_lines failed" in own.propose(plan=plan(("count_lines", {"path": "z"})), workspace=workspace).message
        )
        steps = ("delete", {"path": "a.csv"}), ("notify", {"to": "Ana"})
        for wrong in (steps[::-1], [("notify", {"to": 3})]):
            assert own.propose(plan=plan(*wrong), workspace=workspace).decision.rules == ("invalid_plan",)
        run = own.propose(plan=plan(*steps), workspace=workspace)
        with pytest.raises(UsageError, match="not installed here"):
            iris.approve(run.run_id, run.preview.digest)
        assert (run.preview.warnings, sent) == (("step_2 is not simulated, and has no undo.",), [])
        carried_out(own, run)
    assert (iris.replay(run.run_id).identical, sent) == (True, ["Ana"])


def test_a_tool_is_found_by_its_entry_point(iris, workspace, tmp_path, monkeypatch):
    files = {
        "greeting.py": "from irisgate import tool\n@tool('read')\ndef greet(name: str): return f'Hello, {name}'",
        "greeting-1.dist-info/METADATA": "Name: greeting\nVersion: 1",
        "greeting-1.dist-info/entry_points.txt": "[irisgate.tools]\ngreet = greeting:greet",
    }
    monkeypatch.syspath_prepend(fill(tmp_path / "site", files))
    assert iris.propose(plan=plan(("greet", {"name": "Bo"})), workspace=workspace).outputs[0].text == "Hello, Bo"


@pytest.mark.parametrize("where", ["home", "workspace"])
@pytest.mark.parametrize(
    ("step", "status"),
    [
        (("read_file", {"path": "a.csv"}), "executed"),
        (("make_dir", {"path": "x"}), "awaiting_approval"),
        (("delete", {"path": "a.csv"}), "denied"),
        (("run", {"command": "ls"}), "denied"),
        (("read_file", {"path": "b.csv"}), "denied"),
    ],
)
def test_a_channel_does_only_what_it_was_granted(make_iris, workspace, where, step, status):
    policy = '[actions]\ndenied_paths = ["b.csv"]\ncapabilities.python = ["read", "write"]'
    fill(workspace, {"iris.toml": policy * (where == "workspace")})
    assert make_iris(config=policy * (where == "home")).propose(plan=plan(step), workspace=workspace).status == status


def test_a_workspace_cannot_loosen_the_policy(home, workspace):
    iris = Iris(home=write_home(home, config='[actions]\ncapabilities.python = ["read"]'))
    fill(workspace, {"iris.toml": '[actions]\ncapabilities.python = ["read", "delete"]'})
    assert iris.propose(plan=plan(("delete", {"path": "a.csv"})), workspace=workspace).status == "denied"
    for text in ('[models.judge]\nmodel = "x"', '[actions.sandbox]\ntoolchains = ["/"]', "not toml"):
        with pytest.raises(UsageError, match="only tighten"):
            iris.propose(plan=plan(("list_dir", {"path": "."})), workspace=fill(workspace, {"iris.toml": text}))


@pytest.mark.parametrize("step", [("delete", {"path": "a.csv"}), ("run", {"command": "rm a.csv", "on_host": True})])
def test_a_policy_that_is_tightened_after_the_preview_holds(iris, workspace, step):
    run = iris.propose(plan=plan(step), workspace=workspace)
    fill(workspace, {"iris.toml": '[actions]\ndenied_paths = ["a.csv"]\nsandbox.on_host = false'})
    with pytest.raises(UsageError, match="The policy now"):
        iris.approve(run.run_id, run.preview.digest)


def test_a_reference_of_json_schema_is_only_a_value(iris, workspace):
    step = ("set_key", {"path": "s.json", "key": "user", "value": {"$ref": "#/User"}})
    carried_out(iris, iris.propose(plan=plan(step), workspace=fill(workspace, {"s.json": "{}"})))
    assert "#/User" in texts(workspace)["s.json"]
