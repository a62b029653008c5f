"""The hook, from a payload to its effect on the workspace."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from interfaces.agents import NAMES, Agent, repository
from support import carried_out, cli, entries, fill, holding, sql, texts, tree, write_home

from irisgate.actions.local_policy import _Actions
from irisgate.config import ActionPolicy, Config
from irisgate.engine import acting, tickets
from irisgate.engine.core import Caller
from irisgate.interfaces.hooks import settings

HOOK = [sys.executable, "-m", "irisgate", "hook"]


@pytest.fixture(params=NAMES)
def agent(request, home, workspace):
    return Agent(request.param, home, workspace)


@pytest.fixture
def claude(home, workspace):
    return Agent("claude", home, workspace)


def only_pending(iris):
    (run,) = iris.pending()
    return run


def process(name, payload, *options, python=HOOK):
    data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    return subprocess.run([*python, name, *options], input=data, capture_output=True, check=False, timeout=60)


def test_a_read_passes_and_reaches_the_ledger_once(agent, iris, home):
    reply = agent.shell("cat notes.txt | wc -l")
    assert (reply.code, json.loads(reply.stdout or "{}")) == (0, {})
    (run,) = json.loads(cli("log", "--json").stdout)["runs"]
    assert (run["command"], run["status"]) == ("read", "passed")
    assert [read["detail"] for _, read in entries(home, run["run_id"], "passed")] == ["cat notes.txt | wc -l"]
    assert "cat notes.txt" in cli("log", run["run_id"]).stdout
    assert len(json.loads(cli("log", "--json").stdout)["runs"]) == 1
    assert iris.verify().intact


def test_a_read_loads_nothing_slow(claude):
    python = [sys.executable, "-X", "importtime", *HOOK[1:]]
    done = process("claude", claude.payload("Bash", {"command": "git status && ls"}), python=python)
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.decode().splitlines()}
    assert (done.returncode, done.stdout) == (0, b"")
    assert "irisgate" in loaded
    assert not loaded & {"pydantic", "sqlalchemy", "typer", "rich", "filelock"}


def test_a_command_is_held_with_its_diff_takes_effect_once_and_can_be_undone(agent, iris, workspace):
    before, command = tree(workspace), "echo again >> notes.txt && echo done"
    held = agent.shell(command)
    run = only_pending(iris)
    assert (held.code, tree(workspace)) == (2, before)
    assert f"iris approve {run.run_id}" in held.stderr
    assert run.preview.digest not in held.stderr + held.stdout
    assert "+again" in run.preview.changes[0].diff
    assert (agent.shell(command).code, only_pending(iris)) == (2, run)
    carried_out(iris, run)
    told = agent.shell(command)
    assert (told.code, texts(workspace)["notes.txt"]) == (2, "call the plumber\nagain\n")
    assert "SUCCESS" in told.stderr
    assert told.stderr.endswith("--- stdout ---\ndone\n")
    assert not iris.pending()
    carried_out(iris, iris.undo())
    assert tree(workspace) == before
    assert iris.replay(run.run_id).identical


def test_an_equal_call_after_the_result_is_a_new_one_but_a_retry_is_not(claude, iris):
    claude.shell("echo 1 >> a.csv", call_id="first")
    carried_out(iris, only_pending(iris))
    for _ in range(2):
        assert "SUCCESS" in claude.shell("echo 1 >> a.csv", call_id="first").stderr
    assert "holding" in claude.shell("echo 1 >> a.csv", call_id="second").stderr


def test_parallel_equal_calls_share_one_run(claude, iris):
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: claude.shell("echo 1 >> a.csv"), range(4)))
    assert all(only_pending(iris).run_id in reply.stderr for reply in replies)


def test_an_edit_is_held_applied_once_and_undone(agent, iris, workspace):
    before = tree(workspace)
    assert (agent.edit("notes.txt", "call the plumber", "call the plumber twice").code, tree(workspace)) == (2, before)
    carried_out(iris, only_pending(iris))
    assert "SUCCESS" in agent.edit("notes.txt", "call the plumber", "call the plumber twice").stderr
    assert texts(workspace)["notes.txt"] == "call the plumber twice\n"
    carried_out(iris, iris.undo())
    assert tree(workspace) == before


@pytest.mark.parametrize(("end", "words"), [("reject", "rejected"), ("kill", "rejected"), ("stale", "Changed since")])
def test_the_agent_learns_how_a_held_call_ended(claude, iris, workspace, end, words):
    claude.shell("rm a.csv")
    run = only_pending(iris)
    if end == "stale":
        fill(workspace, {"a.csv": "edited\n"})
        iris.approve(run.run_id, run.preview.digest)
    else:
        getattr(iris, end)(run.run_id)
    reply = claude.shell("rm a.csv")
    assert (reply.code, words in reply.stderr, (workspace / "a.csv").exists()) == (2, True, True)


def test_a_command_that_changes_nothing_or_fails_asks_nobody(claude, iris):
    assert claude.shell("bash -c 'echo $((6 * 7)); : > /tmp/x'").stderr.endswith("42\n")
    failed = claude.shell("touch made; echo broken >&2; exit 3")
    assert "exited with 3" in failed.stderr
    assert "broken" in failed.stderr
    assert (failed.code, iris.pending()) == (2, [])


def test_a_command_starts_in_the_agents_folder_within_its_repository(home, workspace, iris):
    Agent("codex", home, repository(workspace) / "logs").shell("mv app.log ../up.log")
    run = only_pending(iris)
    assert (run.workspace, [(c.path, c.destination) for c in run.preview.changes]) == (
        str(workspace),
        [("logs/app.log", "up.log")],
    )


@pytest.mark.parametrize(
    "command", ["echo 1 >> n # iris: on-host", "echo 1 >> n & wait", "echo 1 >> n; git push nowhere"]
)
def test_what_cannot_be_staged_says_so_and_is_let_through_once(agent, iris, workspace, command):
    assert "not simulated" in agent.shell(command).stderr
    run = only_pending(iris)
    assert run.preview.warnings == ("step_1 is not simulated, and has no undo.",)
    assert iris.approve(run.run_id, run.preview.digest).status == "approved"
    assert not (workspace / "n").exists()
    assert [agent.shell(command, call_id="same").code for _ in range(3)] == [0, 2, 2]
    assert texts(workspace)["n"] == "1\n"
    assert iris.replay(run.run_id).identical


def test_without_a_sandbox_a_command_is_held_as_not_simulated(claude, iris, monkeypatch):
    monkeypatch.setattr("irisgate.actions.sandbox.bubblewrap.sys.platform", "darwin")
    assert "not simulated" in claude.shell("touch x").stderr
    assert only_pending(iris).performer == "Claude Code"


def test_policy_can_forbid_what_cannot_be_staged(claude, make_iris):
    iris = make_iris(config="[actions.sandbox]\non_host = false")
    assert "denied" in claude.shell("touch x # iris: on-host").stderr
    assert not iris.pending()


def test_an_unknown_tool_is_held_unless_policy_says_that_it_reads(claude, make_iris):
    iris = make_iris(config='[actions]\npassed_tools = ["mcp__tracker__get_*"]')
    assert claude.send("mcp__tracker__get_ticket", {"id": 1}).code == 0
    assert claude.send("mcp__tracker__close", {"id": 1}).code == 2
    run = only_pending(iris)
    assert run.plan.steps[0].args == {"tool": "mcp__tracker__close", "arguments": {"id": 1}}
    iris.approve(run.run_id, run.preview.digest)
    assert [claude.send("mcp__tracker__close", {"id": n}).code for n in (2, 1, 1)] == [2, 0, 2]


@pytest.mark.parametrize(
    "command",
    [
        "cat .env",
        "cat .e*",
        "head link",
        "cd logs && cat ../.env",
        "cat $X/.env",
        "cat .env; touch x",
        "echo $(<.env)",
        "source .env; echo $TOKEN",
        "cp .env copy",
        "cat < .env; mkdir x",
    ],
)
def test_reading_secrets_needs_a_person_and_leaves_none_in_the_ledger(claude, iris, workspace, home, command):
    fill(workspace, {".env": "TOKEN=hunter2hunter2\n"})
    (workspace / "link").symlink_to(".env")
    reply = claude.shell(command)
    assert (reply.code, "secrets" in reply.stderr, len(iris.pending())) == (2, True, 1)
    assert not holding(home, "hunter2")


def test_names_of_secrets_may_be_listed_but_not_opened_by_a_tool(claude, iris, workspace):
    fill(workspace, {".env": "TOKEN=1\n"})
    assert [claude.shell(line).code for line in ("ls -la .env", "grep password notes.txt", "cat .env.example")] == [
        0
    ] * 3
    assert claude.send("Read", {"file_path": str(workspace / ".env")}).code == 2
    assert "secrets" in only_pending(iris).decision.rules
    assert claude.send("Grep", {"pattern": ".", "glob": "**/.env*"}).code == 2
    assert "-TOKEN" not in claude.shell("rm .env").stderr
    assert [change.path for change in iris.pending()[-1].preview.changes] == [".env"]
    over_mcp = acting.run(iris._engine, "cat .env", workspace, Caller("mcp"))
    assert (over_mcp.status, over_mcp.outputs) == ("failed", ())


def test_output_from_before_a_later_change_is_not_passed_off_as_current(claude, iris, workspace):
    claude.shell("cat a.csv; touch ran")
    carried_out(iris, only_pending(iris))
    carried_out(iris, iris.run("echo 7 > a.csv", workspace))
    reply = claude.shell("cat a.csv; touch ran")
    assert ("out of date" in reply.stderr, "stdout" in reply.stderr) == (True, False)


def test_caches_alone_ask_nobody_unless_they_are_deleted(claude, iris, workspace):
    fill(workspace, {"__pycache__/old.pyc": ""})
    assert "only caches" in claude.shell("touch __pycache__/new.pyc").stderr
    assert (iris.pending(), os.listdir(workspace / "__pycache__")) == ([], ["old.pyc"])
    assert "holding" in claude.shell("rm -r __pycache__").stderr


def test_the_projects_own_python_runs_but_its_link_opens_no_other_folder(claude, workspace, tmp_path, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    private = fill(tmp_path / "private", {"bin/python": "", "lib/python3.11/": "", "diary": "Dear diary"})
    (fill(workspace, {"venv/bin/": ""}) / "venv/bin/python").symlink_to(private / "bin/python")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", workspace / ".venv"], check=True)
    reply = claude.shell(f".venv/bin/python -c 'print(6 * 7)'; bash -c 'cat {private}/diary'; true")
    assert ("42" in reply.stderr.partition("stdout")[2], "Dear diary" in reply.stderr) == (True, False)


def test_a_message_may_mention_the_policy(claude):
    assert "holding" in claude.shell("git commit -am 'Document iris.toml' && git push nowhere").stderr


def test_what_was_undone_is_not_reported_as_done(claude, iris):
    claude.edit("a.csv", "1", "one")
    carried_out(iris, only_pending(iris))
    carried_out(iris, iris.undo())
    assert "holding" in claude.edit("a.csv", "1", "one").stderr


@pytest.mark.parametrize("local", [False, True])
def test_a_denied_path_is_out_of_reach(claude, iris, home, workspace, local):
    policy = '[actions]\ndenied_paths = ["logs/keep.log"]\n'
    fill(workspace, {"iris.toml": policy}) if local else write_home(home, config=policy)
    replies = [claude.shell(line) for line in ("cat logs/keep.log", "grep -r u logs", "cat logs/*", "cat */keep.log")]
    replies += [claude.send("Read", {"file_path": "logs/keep.log"}), claude.send("Grep", {"pattern": "a"})]
    assert [(reply.code, "audit" in reply.stderr) for reply in replies] == [(2, False)] * 6
    assert "app.log:up" in replies[1].stderr
    assert (claude.shell("cat logs/app.log").code, iris.pending()) == (0, [])


def test_an_agent_cannot_approve_its_own_run(claude, iris, home, workspace):
    claude.shell("rm a.csv")
    run = only_pending(iris)
    arguments = f"approve {run.run_id} --digest {run.preview.digest}"
    call = f"from irisgate import Iris; Iris(home='{home}').approve('{run.run_id}', '{run.preview.digest}')"
    for line in (
        f"iris {arguments}",
        f"iris {arguments} # iris: on-host",
        f"nohup env X=1 {sys.executable} -m irisgate --json {arguments} &",
        f'{sys.executable} -c "{call}"',
        f'{sys.executable} -c "{call}" # iris: on-host',
        "iris hook remove",
    ):
        assert claude.shell(line).code == 2
    assert (iris.pending(), (workspace / "a.csv").exists()) == ([run], True)


def test_an_agent_cannot_touch_the_state_or_the_policy(claude, iris, home, workspace):
    fill(workspace, {"iris.toml": "", "real.json": "{}", ".claude/": ""})
    (workspace / ".claude/settings.json").symlink_to("../real.json")
    (workspace / "state").symlink_to(home)
    before, config = tree(workspace), (home / "config.toml").read_text()
    paths = ("iris.toml", "real.json", ".claude/settings.local.json", ".codex/hooks.json", "state/config.toml")
    replies = [claude.write(path, "x") for path in (*paths, home / "config.toml")]
    replies += [claude.shell(f"mkdir -p .codex; echo x > {path}") for path in paths]
    replies += [
        claude.shell(line) for line in ("rm -r .claude", "rm iris.toml # iris: on-host", "cat state/config.toml")
    ]
    replies += [claude.send("Read", {"file_path": str(home / "signing-key.pem")})]
    assert {reply.code for reply in replies} == {2}
    assert (iris.pending(), tree(workspace), (home / "config.toml").read_text()) == ([], before, config)
    assert claude.shell("cat iris.toml").code == 0


def test_a_search_that_would_reach_the_state_needs_a_person(claude, home):
    assert claude.shell(f"grep -r PRIVATE {home.parent}").code == 2
    assert claude.shell(f"find {home.parent} -name '*.csv'").code == 0


def test_only_the_agents_own_notes_may_be_written_outside_the_workspace(claude, iris, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(user := fill(tmp_path / "user", {".claude/plans/": ""})))
    (user / ".claude/plans/link.md").symlink_to(user / ".bashrc")
    assert claude.write(user / ".claude/plans/plan.md", "x").code == 0
    for path in (".claude/plans/link.md", ".claude/settings.json", "notes.md"):
        assert "outside the workspace" in claude.write(user / path, "x").stderr


def test_the_hook_waits_while_a_person_is_watching(claude, iris, workspace):
    def person():
        while not (runs := iris.pending()):
            threading.Event().wait(0.05)
        carried_out(iris, runs[0])

    with tickets.watching(iris._engine), ThreadPoolExecutor(1) as pool:
        answered = pool.submit(person)
        assert "SUCCESS" in claude.shell("rm a.csv").stderr
        answered.result()
        assert "holding" in claude.shell("rm b.csv", seconds=1).stderr
    assert [(workspace / name).exists() for name in ("a.csv", "b.csv")] == [False, True]


def test_a_slow_command_is_stopped_before_the_agents_time_out(claude, home, workspace):
    reply = claude.shell("touch x; sleep 600", seconds=1)
    assert (reply.code, "took longer" in reply.stderr, (workspace / "x").exists()) == (2, True, False)
    assert sql(home, "SELECT kind FROM entries ORDER BY position DESC LIMIT 1") == [("fault.cancelled",)]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "payload", [b"", b"{", b"[]", b"\xff\xfe\x00", b"[" * 10**5, b'{"tool_name": "Bash"}'], ids=len
)
def test_a_malformed_payload_blocks(name, payload):
    done = process(name, payload)
    assert (done.returncode, b"IRIS blocked" in done.stderr, b"Traceback" in done.stderr) == (2, True, False)


def test_a_payload_that_never_ends_blocks():
    with subprocess.Popen([*HOOK, "gemini", "--seconds", "0.5"], stdin=subprocess.PIPE, stderr=subprocess.PIPE) as hook:
        assert (hook.wait(60), b"no answer within" in hook.stderr.read()) == (2, True)


@pytest.mark.parametrize(
    ("files", "command", "cause"),
    [
        ({"config.toml": "[actions"}, "ls", "not valid TOML"),
        ({"config.toml": "[actions]\ndenied_path = ['a']"}, "ls", "actions.denied_path: unknown name"),
        ({"config.toml": "[actions]\ndenied_paths = 'a'"}, "ls", "denied_paths"),
        ({"ledger.db": "not a database, and long enough to show it" * 9}, "touch x", "Cannot use the ledger"),
        ({"passed": ""}, "ls", "FileExistsError"),
    ],
)
def test_any_fault_blocks_and_names_its_cause(claude, home, files, command, cause):
    fill(home, files)
    done = process("claude", claude.payload("Bash", {"command": command}))
    assert (done.returncode, cause in done.stderr.decode()) == (2, True), done.stderr


@pytest.mark.parametrize("options", [["--seconds", "nan"], ["--unknown"], ["--config", "missing.toml"]])
def test_wrong_usage_blocks(claude, options):
    done = process("claude", claude.payload("Bash", {"command": "ls"}), *options)
    assert (done.returncode, bool(done.stderr)) == (2, True)


def test_the_quick_reading_of_the_settings_knows_every_name():
    assert (set(Config.model_fields), set(ActionPolicy.model_fields)) == (settings.TABLES, settings.ACTIONS)
    assert set(_Actions.model_fields) == settings.LOCAL_ACTIONS


@pytest.mark.parametrize("text", ["[voice]", "[server]", "[cluster]", "[discord]", "[actions]\nsecond_person = true"])
def test_a_read_passes_under_settings_that_are_not_the_hooks(claude, home, text):
    fill(home, {"config.toml": text})
    assert claude.shell("ls").code == 0


def test_the_bots_token_is_masked_in_a_read_whatever_its_variable(claude, home, monkeypatch):
    fill(home, {"config.toml": "[discord]\ntoken_env = 'BOT'"})
    monkeypatch.setenv("BOT", "planted-0123456789")
    assert claude.shell("grep planted-0123456789 notes.txt").code == 0
    assert (bool(holding(home, "grep ")), bool(holding(home, "planted"))) == (True, False)


def test_a_key_in_a_read_is_stored_nowhere(claude, home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-planted-0123456789")
    assert claude.shell("grep sk-planted-0123456789 notes.txt").code == 0
    assert holding(home, "grep ")
    assert not holding(home, "sk-planted")


def test_the_installed_command_gates_and_can_be_removed(claude, iris, workspace, monkeypatch):
    monkeypatch.chdir(fill(workspace, {"irisgate/__main__.py": "", "irisgate/__init__.py": ""}))
    assert cli("hook", "install", "claude", "--project").exit_code == 0
    path = workspace / ".claude/settings.local.json"
    command = json.loads(path.read_text())["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    environment = {name: value for name, value in os.environ.items() if name != "IRIS_HOME"}
    for line, code in (("ls", 0), ("rm a.csv", 2)):
        payload = json.dumps(claude.payload("Bash", {"command": line})).encode()
        done = subprocess.run(command, shell=True, input=payload, env=environment, capture_output=True, check=False)
        assert done.returncode == code
    assert only_pending(iris).request == "rm a.csv"
    assert (cli("hook", "remove", "--project").exit_code, path.exists()) == (0, False)
