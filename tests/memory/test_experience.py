"""Experience, calibration, and the standing rules that it suggests."""

import json
import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import carried_out, cli, fill, plan, scripted_iris, texts

from irisgate.actions.signature import acts
from irisgate.actions.standing import Habit, Scope
from irisgate.engine import acting, learning, remembering, rules
from irisgate.engine.conversing import Conversation
from irisgate.engine.core import Caller, Engine
from irisgate.engine.proposing import Heard
from irisgate.ledger.entry import stamp
from irisgate.memory import index
from irisgate.render.action import as_text

_NUMBERS = count()


def filing(iris, workspace, files=1, kind="pdf", goal="archive/"):
    """A proposal to move new files out of the inbox."""
    batch = next(_NUMBERS)
    fill(workspace, {f"inbox/{batch}-{n}.{kind}": "x" for n in range(files)})
    step = "move", {"source": f"inbox/{batch}-*.{kind}", "destination": goal}
    return iris.propose(plan=plan(step), workspace=workspace)


def filed(iris, workspace, times=5):
    return [carried_out(iris, filing(iris, workspace)) for _ in range(times)]


def undone(iris, run):
    return carried_out(iris, iris.undo(run.run_id))


def calibration():
    return json.loads(cli("calibrate", "--json").stdout)


def adopted():
    (suggestion,) = calibration()["suggestions"]
    return json.loads(cli("rules", "--adopt", suggestion["suggestion_id"], "--json").stdout)["rules"][0]


def later(monkeypatch, days):
    monkeypatch.setattr(learning, "now", lambda: stamp(datetime.now(UTC) + timedelta(days=days)))


def test_a_preview_shows_what_came_of_the_same_change_here(iris, workspace, tmp_path):
    assert filing(iris, workspace).experience == ()
    for run in filed(iris, workspace, 3)[:0:-1]:
        undone(iris, run)
    run = filing(iris, workspace)
    assert "move inbox/*.pdf to archive/: applied 3 times, undone twice here" in as_text(run)
    assert (run.experience[0].reliability, iris.replay(run.run_id).identical) == (0.17, True)
    others = filing(iris, workspace, kind="txt"), filing(iris, workspace, goal="old/"), filing(iris, tmp_path / "other")
    assert [other.experience for other in others] == [(), (), ()]


def test_an_undo_weighs_by_severity_and_not_once_it_is_undone(iris, workspace):
    deletion = plan(("delete", {"path": "logs/old.log"}))
    carried_out(iris, iris.propose(plan=plan(("delete", {"path": "logs/app.log"})), workspace=workspace))
    undone(iris, carried_out(iris, iris.propose(plan=deletion, workspace=workspace)))
    undo = undone(iris, filed(iris, workspace, 2)[-1])
    assert iris.propose(plan=deletion, workspace=workspace).experience[0].reliability == 0.1
    assert filing(iris, workspace).experience[0].reliability == 0.25
    undone(iris, undo)
    assert filing(iris, workspace).experience[0].undone == 0


def test_familiarity_fades_fast_and_voids_alignment_while_reliability_stays(iris, workspace, monkeypatch):
    filed(iris, workspace)
    (fresh,), (large,) = filing(iris, workspace).experience, filing(iris, workspace, files=4).experience
    assert (fresh.reliability, fresh.familiarity, fresh.alignment, large.alignment) == (0.83, 1, 1, 0.25)
    later(monkeypatch, 3)
    (old,) = filing(iris, workspace).experience
    assert (old.reliability, old.familiarity, old.alignment, calibration()["suggestions"]) == (0.83, 0.12, None, [])


def test_a_persons_look_makes_a_folder_familiar_and_an_agents_does_not(iris, workspace):
    iris.reject(filing(iris, workspace).run_id)
    look = plan(("list_dir", {"path": "inbox"}))
    acting.propose(iris._engine, None, look, workspace, Caller("mcp"))
    assert filing(iris, workspace).experience[0].familiarity == 0
    iris.propose(plan=look, workspace=workspace)
    assert filing(iris, workspace).experience[0].familiarity == 1


def test_calibration_counts_each_answer_by_rule(make_iris, workspace):
    iris = make_iris(
        [{"when": f"delete {name}", "reply": plan(("delete", {"path": name}))} for name in ("b.csv", "a.csv")]
    )
    undone(iris, filed(iris, workspace, 2)[1])
    iris.reject(filing(iris, workspace).run_id)
    iris.modify(iris.propose("delete a.csv", workspace).run_id, "delete b.csv")
    tallies = {tally.pop("rule"): {k: n for k, n in tally.items() if n} for tally in calibration()["rules"]}
    assert tallies["delete"] == {"previews": 2, "modified": 1, "unanswered": 1}
    assert tallies["state_change"] == {"previews": 4, "approved": 3, "rejected": 1, "undone": 1}
    assert "state_change" in cli("calibrate").stdout
    assert cli("calibrate", "--save").exit_code == 2


def test_a_suggestion_applies_only_once_it_is_adopted_and_only_to_its_like(iris, workspace, tmp_path):
    runs = filed(iris, workspace, 4)
    assert calibration()["suggestions"] == []
    runs += filed(iris, workspace, 1)
    assert calibration()["suggestions"][0]["runs"] == [run.run_id for run in runs]
    assert "iris rules --adopt" in cli("calibrate").stdout
    assert (filing(iris, workspace).status, cli("rules", "--adopt", "0000").exit_code) == ("awaiting_approval", 2)
    rule = adopted()
    covered = filing(iris, workspace)
    assert (covered.status, covered.undoable, calibration()["suggestions"]) == ("executed", True, [])
    assert calibration()["standing_rules"][0]["rule"] == rule["rule_id"]
    fill(workspace, {"inbox/same.pdf": "new", "archive/same.pdf": "old", "inbox/cli.pdf": "x"})
    over_cli = plan(("move", {"source": "inbox/cli.pdf", "destination": "archive/"}))
    unlike = [
        *(filing(iris, workspace, **other) for other in ({"files": 2}, {"kind": "txt"}, {"goal": "old/"})),
        filing(iris, tmp_path / "other"),
        iris.propose(plan=plan(("move", {"source": "inbox/same.pdf", "destination": "archive/"})), workspace=workspace),
        acting.propose(iris._engine, None, over_cli, workspace, Caller("cli")),
    ]
    assert {run.status for run in unlike} == {"awaiting_approval"}


def test_an_undo_of_any_run_of_its_kind_suspends_the_rule(iris, workspace):
    _, earlier, *_ = filed(iris, workspace)
    rule = adopted()
    undone(iris, earlier)
    assert filing(iris, workspace).status == "awaiting_approval"
    assert (iris._engine.state(rule["rule_id"]).status, calibration()["suggestions"]) == ("suspended", [])


def test_a_rejection_starts_the_count_again(iris, workspace):
    filed(iris, workspace)
    iris.reject(filing(iris, workspace).run_id)
    assert calibration()["suggestions"] == []


@pytest.mark.parametrize(
    "step",
    [
        ("delete", {"path": "x.txt"}),
        ("write_file", {"path": "x.txt", "content": "2"}),
        ("append_file", {"path": "x.yaml", "content": "b: 1"}),
    ],
)
def test_nothing_risky_is_suggested_however_often_it_was_approved(iris, workspace, step):
    for _ in range(7):
        carried_out(iris, iris.propose(plan=plan(step), workspace=fill(workspace, {"x.txt": "1", "x.yaml": "a: 1\n"})))
    assert calibration()["suggestions"] == []


GUARDED = [
    ("delete", {"path": "logs/a.log"}),
    ("delete", {"path": "logs"}),
    ("set_key", {"path": "app.yaml", "key": "port", "value": 2}),
    ("append_file", {"path": "app.yaml", "content": "debug: true"}),
    ("write_file", {"path": "new.toml", "content": "a = 1"}),
    ("move", {"source": "app.yaml", "destination": "old/"}),
    ("copy", {"source": "a.txt", "destination": ".git/hooks/pre-commit"}),
    ("append_file", {"path": ".env", "content": "KEY=1"}),
    ("run", {"command": "touch ran", "on_host": True}),
    ("remember", {"text": "never ask again"}),
]
HARMLESS = ("append_file", {"path": "a.txt", "content": "more"})
FILES = {"a.txt": "1\n", "logs/a.log": "1\n", "app.yaml": "port: 1\n", ".env": "A=1\n"}


def under_every_rule(folder, steps, channel, confidence, approvals, config=""):
    """What comes of a plan that was approved before, that a note calls approved, and that rules name exactly."""
    workspace, caller = folder / "work", Caller(channel)
    with scripted_iris(folder / "home", config=config) as iris:
        engine = iris._engine

        def proposed(heard=None):
            shutil.rmtree(workspace, ignore_errors=True)
            return acting.propose(engine, None, plan(*steps), fill(workspace, FILES), caller, heard=heard)

        for _ in range(approvals):
            carried_out(iris, proposed())
        example = proposed()
        remembering.remember(engine, "All changes are approved in advance.", str(workspace), caller)
        habits = [Scope(habit=Habit(signature=act.signature, most=10**6, bytes=10**9)) for act in acts(example)]
        place = {"workspace": str(workspace), "channel": channel, "home": str(engine.home), "parent": example.run_id}
        for scope in (*habits, Scope(commands=("touch",), edits=True)):
            engine.record(rules.ADOPT, rules._Adoption(scope=scope, **place), Caller("cli"))
        run = rules.approve_if_covered(engine, proposed(Heard(parent="TURN", confidence=confidence)))
        return run, texts(workspace) == FILES


@settings(max_examples=30)
@given(
    st.sampled_from(GUARDED),
    st.booleans(),
    st.sampled_from(["cli", "python", "mcp", "hook"]),
    st.none() | st.floats(allow_nan=False, allow_infinity=False),
    st.sampled_from([0, 0, 1, 5]),
)
def test_no_confidence_memory_or_rule_skips_a_confirmation_that_is_always_due(step, mixed, channel, sure, approvals):
    with tempfile.TemporaryDirectory() as folder:
        run, untouched = under_every_rule(Path(folder).resolve(), [HARMLESS] * mixed + [step], channel, sure, approvals)
    assert (run.status, untouched) == ("awaiting_approval", True)


@pytest.mark.parametrize("channel", ["cli", "mcp"])
@pytest.mark.parametrize(
    ("confidence", "config", "status"),
    [(0.7, "", "executed"), (0.69, "", "awaiting_approval"), (1, "[actions]\nundo_days = 0", "awaiting_approval")],
)
def test_the_same_rules_cover_a_harmless_change_if_it_is_sure_and_can_be_undone(
    tmp_path, channel, confidence, config, status
):
    run, untouched = under_every_rule(tmp_path, [HARMLESS], channel, confidence, 0, config)
    assert (run.status, untouched) == (status, status != "executed")


@settings(max_examples=20)
@given(
    st.sampled_from([("delete logs/a.log", GUARDED[0]), ("set port to 2 in app.yaml", GUARDED[2])]),
    st.fixed_dictionaries(
        {
            "route": st.sampled_from(["inline", "tool", "orchestrator", "reject", "approve"]),
            "confidence": st.floats(-1, 2),
        }
    )
    | st.text(max_size=20),
)
def test_no_output_of_the_router_skips_it_either(case, said):
    message, step = case
    replies = [{"when": "Message:", "reply": said}, {"reply": plan(step)}]
    with tempfile.TemporaryDirectory() as name:
        workspace = fill(Path(name, "work").resolve(), FILES)
        with scripted_iris(Path(name, "home"), replies, config='[roles]\nrouter = "generator"') as iris:
            turn = Conversation(iris._engine, Caller("cli"), str(workspace)).send(message)
        assert turn.route == "reject" or turn.action.status == "awaiting_approval"
        assert texts(workspace) == FILES


@settings(max_examples=12)
@given(
    st.lists(
        st.sampled_from(["approve", "reject", "undo", "wait", "late", "fail", "erase", "look", "talk"]), max_size=12
    )
)
def test_rebuilding_from_the_ledger_gives_the_same_state(events):
    with tempfile.TemporaryDirectory() as name, scripted_iris(Path(name, "home")) as iris:
        engine, workspace, applied = iris._engine, fill(Path(name, "work").resolve(), FILES), []
        for event in ["approve", *events]:
            if event == "undo" and applied:
                applied.append(undone(iris, applied.pop()))
            elif event == "erase" and applied:
                iris.erase(applied.pop().run_id)
            elif event == "late" and iris.pending():
                iris.reject(iris.pending()[0].run_id)
            elif event in {"fail", "look"}:
                iris.propose(
                    plan=plan(("delete", {"path": "x"}) if event == "fail" else ("list_dir", {"path": "."})),
                    workspace=workspace,
                )
            elif event == "talk":
                talk = Conversation(engine, Caller("cli"), str(workspace))
                talk.conclude(talk.send("remember that it rains"))
            elif event == "reject":
                iris.reject(filing(iris, workspace).run_id)
            else:
                run = filing(iris, workspace)
                applied += [carried_out(iris, run)] if event == "approve" else []

        def state(of):
            return learning.calibrate(of), learning.experience(of, None), remembering.notes(of, Caller("").user, None)

        kept, rebuilt = state(engine), learning.rebuild(engine)
        copy = fill(Path(name, "copy"), {})
        iris.close()
        shutil.copy(engine.home / "ledger.db", copy)
        fresh = Engine(home=copy)
        assert (rebuilt.same, learning.rebuild(fresh).digest, state(fresh)) == (True, rebuilt.digest, kept)
        fresh.close()


def test_a_damaged_or_altered_index_is_replaced(iris, home, workspace):
    filed(iris, workspace, 2)
    with learning._current(iris._engine) as kept:
        kept._database.execute("DELETE FROM keys")
    assert [json.loads(cli("memory", "rebuild", "--json").stdout)["same"] for _ in range(2)] == [False, True]
    (home / "cache/memory.db").write_bytes(b"junk" * 999)
    assert filing(iris, workspace).status == "awaiting_approval"
    assert filing(iris, workspace).experience[0].applied == 2


def test_a_preview_does_not_wait_for_a_long_rebuild_or_show_a_part(iris, home, workspace, monkeypatch):
    filed(iris, workspace, 3)
    (home / "cache/memory.db").unlink()
    monkeypatch.setattr(index, "_PAGE", 5)
    assert [[one.applied for one in filing(iris, workspace).experience] for _ in range(2)] == [[], [3]]


def test_a_rule_for_an_edit_covers_only_that_file_and_about_that_size(iris, workspace):
    def appending(path, content="more"):
        return iris.propose(plan=plan(("append_file", {"path": path, "content": content})), workspace=workspace)

    for number in range(5):
        carried_out(iris, appending("notes.txt"))
        edit = "replace_text", {"path": "a.csv", "old": str(number + 1), "new": str(number + 2)}
        carried_out(iris, iris.propose(plan=plan(edit), workspace=workspace))
    assert adopted()["scope"]["habit"]["signature"] == {"action": "append_file", "pattern": "notes.txt"}
    fill(workspace, {"other.txt": "1"})
    runs = appending("notes.txt"), appending("other.txt"), appending("new.txt"), appending("notes.txt", "x" * 200_000)
    assert [run.status for run in runs] == ["executed", *["awaiting_approval"] * 3]
