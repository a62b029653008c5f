"""The manual's links, settings and examples. Models are scripted unless a test is marked."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from itertools import dropwhile, groupby
from pathlib import Path

import pytest
import typer
from interfaces.web_support import Running, token
from servers import program
from support import claims, cli, fill, plan, sql, write_home

from irisgate.config import Config, load_config
from irisgate.interfaces.cli import app
from irisgate.voice.training.pairs import check

ROOT = Path(__file__).parents[1]
PAGES = ["../README.md", *sorted(page.name for page in (ROOT / "docs").glob("*.md"))]
RENT = "The monthly rent is 950 euros."


def written(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", written(page), re.S)


def commands(page):
    """The words after `iris`, of each command in the page's shell examples."""
    found = []
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        words = shlex.shlex(line, posix=True, punctuation_chars=True)
        words.whitespace_split = True
        for _, run in groupby(words, lambda word: word in {"&&", "&", ">", "(", ")"}):
            first, *arguments = [*dropwhile(lambda word: "=" in word, run)] or [""]
            found += [arguments] * (first == "iris")
    return found


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def examples(home, tmp_path, monkeypatch):
    """A copy of the examples, and models that go along with them."""
    replies = [
        {"when": "Question:", "reply": claims("The landlord pays for repairs to the boiler.", answer="The landlord")},
        {"when": "CSV files", "reply": plan(("move", {"source": "*.csv", "destination": "data/"}))},
        {"reply": plan(("delete", {"path": "logs/*", "exclude": ["audit.log"]}))},
    ]
    write_home(home, replies, [{"claim": "Pets", "contradicted": 0.99}, {"supported": 0.99}])
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_somewhere(page):
    here = ROOT / "docs" / page
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", written(page)):
        target = here.parent / path if path else here
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page_and_the_manual_every_command():
    assert [page for page in PAGES[1:] if f"(docs/{page})" not in written("../README.md")] == []
    assert set(typer.main.get_command(app).commands) == set(re.findall(r"`iris (\w+)", written("commands.md")))


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_every_command_takes_its_arguments(page):
    for name, *arguments in commands(page):
        assert typer.main.get_command(app).commands[name].make_context(name, arguments).args == []


@pytest.mark.parametrize(
    ("page", "codes"),
    [
        ("../README.md", {"check": 0, "ask": 0, "extract": 3, "do": 5, "run": 5}),
        ("domains.md", {"extract": 3, "ask": 3}),
        ("evaluation.md", {"eval": 0}),
        ("python.md", {"check": 4}),
        ("reports.md", {"check": 0, "ask": 0}),
    ],
)
def test_the_commands_on_the_examples_run(examples, page, codes):
    program("bwrap")
    ran = [(words, cli(*words)) for words in commands(page) if words[0] in codes]
    assert [(words, done.exit_code) for words, done in ran] == [(words, codes[words[0]]) for words, _ in ran]
    assert {words[0] for words, _ in ran} == set(codes)
    assert all(Path(words[-1]).stat().st_size for words, _ in ran if words[-2] in {"--report", "--output", "--junit"})


def test_the_commands_for_the_ledger_run(examples, home):
    shutil.copy("examples/documents/lease.md", "lease.md")
    run_id = json.loads(cli("check", "--claim", RENT, "lease.md", "--json").stdout)["run_id"]
    shutil.copy(home / "public-key.pem", examples)
    for words in commands("ledger.md"):
        given = [run_id if word == "RUN" else word for word in words] + ["--yes"] * (words[0] == "erase")
        fill(examples, {"payroll.xlsx": "pay"})
        assert (words, cli(*given).exit_code) == (words, 0)
    assert "950" not in cli("log", run_id).stdout


def test_the_requests_to_the_server_are_answered(examples, home):
    program("curl")
    requests = re.findall(r"^curl (?:.*\\\n)*.*", blocks("server.md", "sh")[0], re.M)
    with Running(home) as server:
        setting = f"TOKEN={token(home, examples / 'examples/workspace')}; no_proxy=127.0.0.1; export no_proxy; "
        scripts = [setting + request.replace("http://127.0.0.1:8740", server.url) for request in requests]
        checked, proposed = (json.loads(subprocess.check_output(["sh", "-c", script])) for script in scripts)
    assert (checked["conclusion"]["status"], proposed["status"]) == ("supported", "awaiting_approval")


@pytest.mark.parametrize("page", ["chat", "cluster", "discord", "server", "shell", "training", "web"])
def test_the_settings_of_a_page_load(page, tmp_path):
    loaded = []
    for block in blocks(f"{page}.md", "toml"):
        (tmp_path / "config.toml").write_text(block)
        loaded.append(load_config(None, tmp_path))
    assert loaded
    assert (loaded == [Config()]) == (page in {"cluster", "server"}), "these two pages show the defaults"


def test_the_example_pair_passes_the_check():
    checked = check(blocks("training.md", "json")[0])
    assert (len(checked.pairs), checked.problems) == (1, ())


def test_the_example_reader_keeps_the_places():
    exec(blocks("architecture.md", "python")[0], names := {})
    cues = "1\r\n00:00:01,000 --> 00:00:03,000\r\nHello.\r\n\r\n2\r\n00:01:04,000 --> 00:01:06,000\r\nGoodbye.\r\n"
    content = names["read"](cues.encode())
    assert (content.text, content.places) == ("Hello.\n\nGoodbye.", ((0, "00:00:01"), (8, "00:01:04")))


def test_the_configuration_examples_load_and_the_first_shows_the_defaults(tmp_path):
    loaded = []
    for block in blocks("configuration.md", "toml"):
        (tmp_path / "config.toml").write_text(block)
        loaded.append(load_config(None, tmp_path))
    assert [config == Config() for config in loaded] == [True, False, False]


def test_the_examples_for_providers_and_the_ledger_load(tmp_path):
    (tmp_path / "config.toml").write_text("\n".join(blocks("providers.md", "toml") + blocks("ledger.md", "toml")))
    config = load_config(None, tmp_path)
    assert (config.in_use()["hosted"], config.ledger.url is not None) == (["producer", "slot_2"], True)


def test_the_example_plan_runs(iris):
    given = json.loads(blocks("tools.md", "json")[0])
    assert given == json.loads((ROOT / "examples/plan.json").read_text())
    run = iris.propose(plan=given, workspace=ROOT / "examples/workspace")
    assert [(change.kind, change.path) for change in run.preview.changes] == [
        ("delete", "logs/app.log"),
        ("modify", "settings.yaml"),
    ]


def test_the_example_of_a_reference_runs(iris):
    run = iris.propose(plan=json.loads(blocks("tools.md", "json")[1]), workspace=ROOT / "examples/workspace")
    assert "data/rent.csv" in [change.destination for change in run.preview.changes]


def test_the_example_of_the_decorator_waits_and_then_runs(iris, capsys):
    example = blocks("python.md", "python")[0]
    exec(example, {"__name__": "shop"})
    (run,) = iris.pending()
    assert f"iris approve {run.run_id}" in capsys.readouterr().out
    iris.approve(run.run_id, run.preview.digest)
    exec(example, {"__name__": "shop"})
    assert capsys.readouterr().out == "Sent 420 euros to Marlow Bakery.\n"


def test_the_example_of_the_assertion_passes(make_iris, monkeypatch):
    iris = make_iris(scores=[{"evidence": "rent is 950", "supported": 0.99}])
    monkeypatch.chdir(ROOT)
    exec(blocks("python.md", "python")[1], names := {})
    names["test_the_answer_keeps_to_the_lease"]()
    assert '"status":"supported' in str(sql(iris._engine.home, "SELECT body FROM contents"))


def test_the_settings_for_hooks_load(tmp_path):
    (tmp_path / "config.toml").write_text(blocks("hooks.md", "toml")[0])
    assert load_config(None, tmp_path).actions.passed_tools


@pytest.mark.models
def test_the_invoices_are_deleted_with_their_quotes_and_not_if_one_is_unpaid():
    assert json.loads(blocks("premises.md", "json")[0]) == json.loads(
        (ROOT / "examples/invoices/plan.json").read_text()
    )
    done = subprocess.run(
        [sys.executable, ROOT / "examples/invoices/demo.py"], capture_output=True, text=True, check=True
    )
    assert '- "1045,Marlow Bakery,385.00,2026-03-30,unpaid"' in done.stderr
    assert '+ "1044,Tern Cycles,640.00,2026-03-23,paid"' in done.stdout
    assert done.stdout.endswith("Left in the inbox: 1043.txt, 1045.txt\n")


def test_the_example_tool_runs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(blocks("tools.md", "python")[0], {})
    assert int(capsys.readouterr().out) == (ROOT / "examples/workspace/notes.txt").read_text().count("\n")
