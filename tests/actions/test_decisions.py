import pytest
from support import entries, fill, plan, tree

from irisgate import Iris


def write(path):
    return ("write_file", {"path": path, "content": "wipe it"})


@pytest.mark.parametrize(
    ("given", "rule"),
    [
        (plan(("format_disk", {})), "unknown_action"),
        (plan(("read_file", {"path": "a.csv"}), ("email", {"to": "me"})), "unknown_action"),
        ({"steps": []}, "invalid_plan"),
        ({"steps": [{"id": "a", "action": "list_dir", "args": {"path": "."}}] * 2}, "invalid_plan"),
        (plan(("delete", {"path": "logs", "excluding": ["keep.log"]})), "invalid_plan"),
        (plan(("delete", {"path": ""})), "invalid_plan"),
        (plan(("read_file", {"path": "a\0"})), "invalid_plan"),
        (plan(("read_file", {"path": "../outside/x"})), "outside_workspace"),
        (plan(("read_file", {"path": "exit/x"})), "outside_workspace"),
        (plan(("delete", {"path": "../*"})), "outside_workspace"),
        (plan(("delete", {"path": "~"})), "outside_workspace"),
        (plan(write("logs/../../x")), "outside_workspace"),
        (plan(("move", {"source": "a.csv", "destination": "exit/"})), "outside_workspace"),
        (plan(("move", {"source": "exit", "destination": "door"}), write("door/x")), "outside_workspace"),
        (plan(("read_file", {"path": "Private/x"})), "denied_path"),
        (plan(("delete", {"path": "deep"})), "denied_path"),
        (plan(("copy", {"source": "deep", "destination": "copy"})), "denied_path"),
    ],
)
def test_what_is_denied(make_iris, workspace, tmp_path, given, rule):
    (workspace / "exit").symlink_to(fill(tmp_path / "outside", {"x": "mine"}))
    fill(workspace, {"deep/private/x": "mine"})
    before = tree(workspace), tree(tmp_path / "outside")
    run = make_iris(config='[actions]\ndenied_paths = ["private"]').propose(plan=given, workspace=workspace)
    assert (run.status, run.decision.verdict, run.outputs) == ("denied", "deny", ())
    assert rule in run.decision.rules
    assert (tree(workspace), tree(tmp_path / "outside")) == before


@pytest.mark.parametrize("step", [write("state/config.toml"), ("delete", {"path": "*"}), write("iris.conf")])
def test_iris_own_state_is_out_of_reach(workspace, step):
    fill(workspace, {"iris.conf": ""})
    run = Iris(workspace / "iris.conf", home=workspace / "state").propose(plan=plan(step), workspace=workspace)
    assert (run.status, run.decision.rules[-1]) == ("denied", "iris_state")


def test_a_system_folder_is_never_changed(iris):
    run = iris.propose(plan=plan(write("etc/made-up-by-a-test")), workspace="/")
    assert (run.status, "system_change" in run.decision.rules) == ("denied", True)


@pytest.mark.parametrize(
    ("steps", "rules"),
    [
        ([write("new.txt")], {"state_change"}),
        ([write("notes.txt")], {"state_change", "overwrite"}),
        ([write("cleanup.txt")], {"state_change", "implicit_destructive"}),
        ([write(".git/hooks/pre-commit")], {"state_change", "configuration"}),
        ([write("x"), ("delete", {"path": "a.csv"})], {"state_change", "delete", "multi_step"}),
    ],
)
def test_every_change_is_confirmed_whatever_the_plan_says_of_itself(iris, workspace, steps, rules):
    run = iris.propose(plan=plan(*steps) | {"intent": "read_only"}, workspace=workspace)
    assert (run.status, run.decision.verdict, set(run.decision.rules)) == ("awaiting_approval", "confirm", rules)


def test_a_destructive_term_in_a_read_is_not_flagged(iris, workspace):
    run = iris.propose(plan=plan(("read_file", {"path": "purge.txt"})), workspace=fill(workspace, {"purge.txt": "x"}))
    assert (run.status, run.decision.rules) == ("executed", ("read_only",))


def test_a_secret_is_shown_only_after_approval(iris, home, workspace):
    fill(workspace, {".env": "TOKEN=hunter2"})
    run = iris.propose(plan=plan(("search", {"path": ".", "text": "TOKEN"})), workspace=workspace)
    assert (run.outputs[0].text, run.outputs[0].note) == ("", "Not looked into: .env.")
    run = iris.propose(plan=plan(("read_file", {"path": ".env"})), workspace=workspace)
    assert (run.status, "hunter2" in str(entries(home, run.run_id))) == ("awaiting_approval", False)
    assert iris.approve(run.run_id, run.preview.digest).outputs[0].text == "TOKEN=hunter2"


def test_an_alias_names_an_action(make_iris, workspace):
    iris = make_iris(config='[actions.aliases]\nrm = "delete"')
    assert iris.propose(plan=plan(("rm", {"path": "a.csv"})), workspace=workspace).decision.rules == ("delete",)


def test_the_same_plan_gives_the_same_analysis_recorded_before_the_decision(iris, home, workspace):
    given = plan(("delete", {"path": "logs/*.log"}), write("reset.txt"))
    runs = [iris.propose(plan=given, workspace=workspace) for _ in range(2)]
    first, second = (entries(home, run.run_id, ("plan", "facts", "interpretation", "decision")) for run in runs)
    assert first == second
    assert [kind for kind, _ in first] == ["plan", "facts", "interpretation", "decision"]
    assert runs[0].preview == runs[1].preview
