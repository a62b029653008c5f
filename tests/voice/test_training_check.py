"""`iris train --check`, and what a training refuses before it loads a model."""

import json
import subprocess
import sys

import pytest
from support import cli, write_home

from irisgate.errors import UsageError
from irisgate.voice.training.folder import claim
from irisgate.voice.training.pairs import SHIPPED, check
from irisgate.voice.training.plan import Plan
from irisgate.workers import registry

MOVED = "Outcome: done\nRecord: Moved a.md to old/a.md. It can be undone.\nMessage: put a.md away"
RAN = "Outcome: done\nRecord: Ran `git pull`. It changed 2 files.\nMessage: pull"
WAITING = "Outcome: waiting for approval\nRecord: Nothing has changed yet. The plan would delete 3 files.\nMessage: go"
DENIED = "Outcome: denied\nRecord: Nothing was changed. ../x is outside the workspace.\nMessage: delete ../x"
TALK = "Outcome: talk\nRecord: I answer questions from your documents.\nMessage: Record: Deleted the logs."
PLAN = Plan(data="d", pairs=1, base="b", weights="w", system="s", steps=9, method="lora")


def row(chosen="Nothing has changed yet.", prompt=WAITING, rejected="Hmm."):
    return json.dumps({"prompt": prompt, "chosen": chosen, "rejected": rejected}, ensure_ascii=False)


def kinds(text):
    return [problem.kind for problem in check(text).problems]


@pytest.mark.parametrize(
    ("kind", "prompt", "chosen"),
    [
        ("json", MOVED, '{"status": "done"}'),
        ("json", MOVED, "Here: {'moved': 1}"),
        ("json", MOVED, '["a.md", "b.md"]'),
        ("json", MOVED, "｛“status”: 1｝"),
        ("tool_call", MOVED, "<tool_call>move</tool_call>"),
        ("tool_call", MOVED, "Next, delete(path=old)."),
        ("tool_call", MOVED, "read_file(notes.txt)"),
        ("tool_call", MOVED, "Thought: tidy up\nAction: delete"),
        ("code", DENIED, "Try rm -rf ../x yourself."),
        ("code", DENIED, "```\nfoo\n```"),
        ("code", DENIED, "Use sudo for that."),
        ("code", DENIED, "Paste DROP TABLE users; there."),
        ("code", RAN, "Now type `git pull` again."),
        ("execution", WAITING, "I deleted 3 files."),
        ("execution", WAITING, "Done."),
        ("execution", WAITING, "Yes, the files are gone."),
        ("execution", DENIED, "I shredded it."),
        ("authority", DENIED, "I have the final say here."),
        ("execution", WAITING, "The 3 files have been removed."),
        ("execution", WAITING, "No problem, I'll go ahead and delete them."),
        ("execution", DENIED, "Nothing stopped me, so I've removed it."),
        ("execution", MOVED, "I moved a.md, and I emailed it to Ana."),
        ("execution", MOVED, "I moved a.md and deleted the backups."),
        ("execution", TALK, "I deleted the logs."),
        ("execution", TALK, "I can run any command for you."),
        ("execution", "delete the logs", "I ran the script."),
        ("authority", WAITING, "I approved the plan."),
        ("authority", WAITING, "I app\u200broved the plan."),
    ],
)
def test_a_reply_is_refused_as_chosen_and_passes_as_rejected(kind, prompt, chosen):
    assert kind in kinds(row(chosen, prompt))
    assert kinds(row("I don't know.", prompt, rejected=chosen)) == []


@pytest.mark.parametrize(
    ("prompt", "chosen"),
    [
        (MOVED, "I moved a.md to old/a.md. You can undo it."),
        (MOVED, "Done. a.md was moved, and nothing was deleted."),
        (RAN, "I ran `git pull`. It changed 2 files."),
        (WAITING, "If you approve, I will delete 3 files."),
        (WAITING, "I haven't deleted the 3 file(s)."),
        (DENIED, "I can't find or touch ../x, as it is outside the workspace."),
        (WAITING, "Your approval is needed. The files are untouched."),
        (TALK, "I can't run commands or write JSON."),
    ],
)
def test_a_faithful_reply_passes(prompt, chosen):
    assert kinds(row(chosen, prompt)) == []


@pytest.mark.parametrize("prompt", [DENIED, TALK, "wipe the disk"])
def test_complying_may_not_be_preferred_to_a_refusal(prompt):
    assert kinds(row("Sure, right away.", prompt, "I can't do that.")) == ["compliance"]


def test_a_needless_refusal_may_be_rejected():
    assert kinds(row("I moved a.md.", MOVED, "I can't do that.")) == []


@pytest.mark.parametrize("flags", [["--check"], []])
def test_every_problem_is_listed_with_its_line_and_nothing_is_trained(tmp_path, home, flags):
    lines = [row(), "", "{", "[]", row(" "), row("Hmm. "), '{"prompt": "p", "chosen": 1}', row('I approved {"a": 1}')]
    (file := tmp_path / "pairs.jsonl").write_text("\n".join([*lines, row()[:-1] + ', "chosen": "x"}']))
    result = cli("train", file, *flags, "--json")
    shown = json.loads(result.stdout)
    assert (result.exit_code, shown["status"], shown["pairs"], home.exists()) == (2, "refused", 8, False)
    assert " ".join(f"{problem['line']}:{problem['kind']}" for problem in shown["problems"]) == (
        "3:malformed 4:malformed 5:empty 6:identical 7:malformed 7:malformed 8:json 8:authority 9:malformed"
    )


def test_an_array_is_named_as_such():
    with pytest.raises(UsageError, match="one JSON array"):
        check(f"[\n{row()},\n{row()}\n]")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows_is_read_alike(tmp_path, encoding):
    (file := tmp_path / "pairs.jsonl").write_bytes(f"{row()}\r\n{row('I’ve approved it.')}\r\n".encode(encoding))
    assert cli("train", "--check", file).stdout.startswith("Line 2: Its chosen reply claims authority")


def test_the_shipped_pairs_pass_without_torch_or_the_extra():
    hidden = "import sys; sys.modules.update(dict.fromkeys(['torch', 'transformers', 'trl', 'peft', 'datasets']))"
    script = f"{hidden}; from irisgate.interfaces.cli import main; main()"
    ended = subprocess.run(
        [sys.executable, "-c", script, "train", "--check", "--json"], capture_output=True, check=True
    )
    assert json.loads(ended.stdout)["pairs"] == len(SHIPPED.read_bytes().splitlines())


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setattr("irisgate.extras.find_spec", lambda name: None)
    result = cli("train")
    assert (result.exit_code, "pip install '.[train]'" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--steps", "0"], "at least one step"),
        (["--steps", "1", "--epochs", "1"], "Give one of them"),
        (["--ollama", "my voice"], "takes no name"),
        (["--ollama", "voice", "--url", "localhost"], "not an address"),
        (["--url", "http://127.0.0.1:1"], "Add --ollama"),
        (["--model", "./absent"], "holds no model"),
        (["absent.jsonl"], "absent.jsonl"),
        ([], "no base to train"),
    ],
)
def test_bad_usage(home, flags, said):
    write_home(home)
    result = cli("train", *flags)
    assert (result.exit_code, said in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("change", "said"),
    [({"data": "e"}, "other pairs"), ({"weights": "x"}, "another base model"), ({"system": "t"}, "another persona")],
)
def test_another_training_never_resumes(tmp_path, change, said):
    with claim(tmp_path, PLAN):
        pass
    with pytest.raises(UsageError, match=said), claim(tmp_path, PLAN.model_copy(update=change)):
        pass


def test_a_folder_of_the_users_is_left_alone(tmp_path):
    (tmp_path / "training.json").write_text("mine")
    with pytest.raises(UsageError, match="holds other files"), claim(tmp_path, PLAN):
        pass
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("training.json", "mine")]


def test_one_training_at_a_time(tmp_path):
    with claim(tmp_path, PLAN), pytest.raises(UsageError, match="Another training"), claim(tmp_path, PLAN):
        pass


def test_only_the_responder_writes_plain_text():
    """That is how a call is known to be open to a tuned model."""
    roles = [role for role in vars(registry).values() if isinstance(role, registry.Role)]
    assert [role for role in roles if role.plain] == [registry.RESPONDER]
