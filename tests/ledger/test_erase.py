import json
import os
import random
import threading
from datetime import UTC, date, datetime, timedelta

import pytest
from servers import until
from support import LEASE, carried_out, cli, entries, fill, holding, plan, text

from irisgate import IrisError, UsageError
from irisgate.engine import erasing
from irisgate.ledger import entry, erasure
from irisgate.ledger.entry import Draft
from irisgate.ledger.finding import ending_in

NAME = "Zuleika"
PAYROLL = f"{NAME} Ñúñez earns 4,100 euros a month."


@pytest.fixture
def stored(request, site, home):
    """The files in which a text occurs, after the manual's steps for PostgreSQL's log."""

    def files(secret):
        if site.admin.name == "sqlite":
            return holding(home, secret)
        server = request.getfixturevalue("server")
        server.run("postgres", server.drop_log)
        return holding(home, secret) + holding(server.folder, secret)

    return files


def test_erased_text_is_in_no_stored_byte_and_the_chain_verifies(site, iris, stored, workspace, tmp_path):
    fill(workspace, {"payroll.html": f"<p>{PAYROLL}</p>", "copy.txt": PAYROLL})
    other = iris.check("The tenant pays for electricity.", [text(LEASE)])
    asked = iris.check(PAYROLL, workspace / "payroll.html")
    read = iris.propose(plan=plan(("read_file", {"path": "copy.txt"})), workspace=workspace)
    waiting = iris.propose(plan=plan(("append_file", {"path": "copy.txt", "content": "x"})), workspace=workspace)
    deleted = carried_out(iris, iris.propose(plan=plan(("delete", {"path": "copy.txt"})), workspace=workspace))
    iris.checkpoint(tmp_path / "before.json")
    site.sql("ANALYZE")
    assert {"cache", "changes", "undo"} <= {part for path in stored(NAME) for part in path.parts}
    done = iris.erase(text="zuleika\nÑÚÑEZ")
    assert (sorted(done.runs), done.remains) == ([run.run_id for run in (asked, read, waiting, deleted)], ())
    assert stored(NAME) == stored(NAME.lower()) == []
    found = iris.verify(checkpoint=tmp_path / "before.json")
    assert (found.intact, found.erased_runs, iris.replay(other.run_id).identical, iris.pending()) == (True, 4, True, [])
    for attempt in (iris.replay, iris.undo, iris.kill, lambda run: iris.export(run, tmp_path / "x")):
        with pytest.raises(UsageError, match="was erased"):
            attempt(deleted.run_id)
    with pytest.raises(UsageError, match="cancelled"):
        iris.approve(waiting.run_id, waiting.preview.digest)
    assert "(erased)" in cli("log").stdout
    assert "ERASED by text" in cli("log", deleted.run_id).stdout


def test_no_copy_is_left_behind_in_pages_that_were_split(site, stored):
    store, sizes = site.ledger.store, random.Random(0)
    with store.writing() as writer:
        for number in range(600):
            words = (NAME if number % 3 else "stays") + f" {sizes.randbytes(sizes.choice([5, 300, 6000])).hex()}"
            writer.add(Draft(f"R{number}", 1, "request.check", "ana@cli", json.dumps(words).encode()))
    erasure.erase(store, [f"R{number}" for number in range(600) if number % 3], "ana@cli", "run", lambda _: False)
    assert (erasure.wipe(store), stored(NAME), bool(stored("stays"))) == (None, [], True)


def test_a_document_stays_while_another_run_refers_to_it(site, iris, stored):
    first, second = (iris.check(claim, [text(PAYROLL, "pay")]) for claim in ("It is sleeting.", "It snows."))
    assert iris.erase(first.run_id).kept == ("pay",)
    assert (stored("sleeting"), iris.replay(second.run_id).identical) == ([], True)
    assert (iris.erase(second.run_id).kept, stored(NAME)) == ((), [])
    assert iris.replay(iris.check("It hails.", [text(PAYROLL, "pay")]).run_id).identical
    assert iris.verify().intact


@pytest.mark.parametrize(
    ("source", "erased"),
    [
        ("pay.txt", 2),
        ("HR/Pay.txt", 2),
        ("hr", 2),
        ("./hr/", 2),
        ("p*.txt", 2),
        ("renamed.txt", 2),
        ("ay.txt", 0),
        ("lease.txt", 1),
    ],
)
def test_a_source_is_known_by_its_name_folder_or_content(iris, workspace, monkeypatch, source, erased):
    monkeypatch.chdir(fill(workspace, {"hr/pay.txt": PAYROLL, "renamed.txt": PAYROLL, "lease.txt": LEASE}))
    for name in ("hr/pay.txt", "lease.txt"):
        iris.check("It rains.", name)
    iris.propose(plan=plan(("delete", {"path": "hr/pay.txt"})), workspace=workspace)
    assert len(json.loads(cli("log", "--source", source, "--json").stdout)["runs"]) == erased
    assert len(iris.erase(source=source).runs) == erased


def test_the_id_of_a_text_is_not_looked_up_as_a_path(iris, workspace, home):
    named = str(workspace / "notes.txt")
    runs = [iris.check("It rains.", [source]).run_id for source in (named, {"id": named, "text": LEASE})]
    assert [entries(home, run, "value.sources")[0][1].get("paths") for run in runs] == [[named], None]


def test_a_text_is_found_across_the_lines_of_a_diff_and_outside_it(make_iris, workspace, home):
    fill(workspace, {"wrap.txt": "Clara\nÓswald\n", "long.txt": "\n".join([NAME, *map(str, range(40)), "debug=no"])})
    edit = plan(("replace_text", {"path": "long.txt", "old": "=no", "new": "=yes"}))
    for iris, steps in (
        (make_iris(config="actions.undo_days = 0"), plan(("delete", {"path": "wrap.txt"}))),
        (make_iris(), edit),
    ):
        carried_out(iris, iris.propose(plan=steps, workspace=workspace))
    assert (len(iris.erase(text=[NAME, "clara oswald"], preview=True).runs), iris.verify().erased_runs) == (2, 0)
    assert "2 runs" in cli("erase", "--text", NAME, "--text", "clara oswald", "--yes").stdout
    assert holding(home, NAME) + holding(home, "Clara") == []


def test_python_takes_dates_and_ages_and_names_a_wrong_argument(iris):
    iris.check("It rains.", [text(PAYROLL)])
    ages = (date(2020, 1, 1), timedelta(days=9), timedelta(0))
    assert [len(iris.erase(before=age, preview=True).runs) for age in ages] == [0, 0, 1]
    for wrong in (lambda: iris.erase(before=90), lambda: iris.erase(["RUN"]), lambda: iris.erase(text=7)):
        with pytest.raises(UsageError):
            wrong()


def test_a_path_names_one_file_wherever_the_run_was_made(iris, workspace, monkeypatch):
    runs = []
    for folder in "ab":
        monkeypatch.chdir(fill(workspace / folder, {"contract.txt": f"{folder} {PAYROLL}"}))
        runs.append(iris.check("It rains.", "contract.txt").run_id)
    found = iris.propose(plan=plan(("search", {"text": f"a {NAME}", "path": "."})), workspace=workspace)
    fill(workspace, {"a/contract.txt": "edited since"})
    assert set(iris.erase(source=str(workspace / "a/contract.txt")).runs) == {runs[0], found.run_id}


def test_retention_tries_again_what_it_left_undone(make_iris, home, monkeypatch, caplog):
    iris = make_iris(config="ledger.keep_days = 1e-9")
    iris.check("It rains.", [text(PAYROLL)])
    for obstacle in (True, False):
        os.utime(home / "retention", (0, 0))
        with monkeypatch.context() as patch:
            if obstacle:
                patch.setattr(erasure, "wipe", lambda _: "the disk is full")
            erasing.retain(iris._engine)
        assert bool(holding(home, NAME)) == obstacle
    assert caplog.text.count("the disk is full") == 1


def test_the_runs_that_echo_a_run_go_with_it(iris, workspace, home):
    fill(workspace, {"pay.txt": PAYROLL})
    summary = iris.propose(plan=plan(("summarize", {"path": "pay.txt"})), workspace=workspace)
    deleted = carried_out(iris, iris.propose(plan=plan(("delete", {"path": "pay.txt"})), workspace=workspace))
    carried_out(iris, iris.undo(carried_out(iris, iris.undo()).run_id))
    assert len(iris.erase(summary.run_id, deleted.run_id).runs) == 5
    assert holding(home, NAME) == []


def test_content_expires_under_keep_days(site, make_iris, home, stored, monkeypatch):
    class Earlier(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) - timedelta(days=31)

    iris = make_iris(config="ledger.keep_days = 30")
    with monkeypatch.context() as patch:
        patch.setattr(entry, "datetime", Earlier)
        iris.check("It rains.", [text(PAYROLL)])
    recent = iris.check("It snows.", [text(LEASE)])
    assert stored(NAME)
    os.utime(home / "retention", (0, 0))
    iris.check("It hails.", [text(LEASE)])
    assert (stored(NAME), iris.verify().erased_runs, iris.replay(recent.run_id).identical) == ([], 1, True)
    assert len(iris.erase(before=datetime.now(UTC) + timedelta(seconds=1)).runs) == 2


def test_an_erasure_that_was_cut_off_is_finished_by_the_next(iris, home, workspace):
    run = iris.check("It rains.", fill(workspace, {"pay.txt": PAYROLL}) / "pay.txt")
    erasure.erase(iris._engine.store, [run.run_id], "ana@cli", "source", lambda _: False)
    assert holding(home, NAME)
    assert (cli("erase", "--source", "pay.txt").exit_code, holding(home, NAME)) == (0, [])


def test_a_run_that_is_being_applied_is_left_and_reported(iris, workspace):
    run = iris.run("while [ ! -e go ]; do sleep 0.02; done", workspace, on_host=True)
    approval = threading.Thread(target=iris.approve, args=(run.run_id, run.preview.digest))
    approval.start()
    until(lambda: ending_in(iris._engine.store, "perform"))
    result = cli("erase", run.run_id, "--yes")
    fill(workspace, {"go": ""})
    approval.join()
    assert (result.exit_code, "is being applied" in result.stdout) == (1, True)
    assert iris.erase(run.run_id).runs == (run.run_id,)


def test_a_run_under_way_writes_nothing_after_its_erasure(site, iris):
    site.ledger.append(Draft("RUN", 1, "request.check", "ana@cli", b"{}"))
    iris.erase("RUN")
    for sequence in (2, 4):
        with pytest.raises(UsageError):
            site.ledger.append(Draft("RUN", sequence, "analysis", "ana@cli", b'"late"'))


def test_without_a_terminal_it_only_lists(iris, home):
    run = iris.check("It rains.", [text(PAYROLL)])
    result = cli("erase", run.run_id, "--json")
    assert (result.exit_code, json.loads(result.stdout)["would_erase"]) == (5, [run.run_id])
    for wrong in (
        [],
        ["--text", " "],
        ["--source", "."],
        *(["--before", when] for when in ("31/03/2026", "3M", "2999-01-01")),
        [run.run_id, "--before", "1d"],
    ):
        assert cli("erase", "--yes", *wrong).exit_code == 2
    assert (cli("erase", "--text", "draft", "--yes").exit_code, iris.verify().erased_runs) == (0, 0)


def test_a_role_without_the_right_to_erase_changes_nothing_and_one_without_maintain_says_so(server, postgres, iris):
    run = iris.check("It rains.", [text(PAYROLL)])
    server.run(postgres, "REVOKE DELETE, MAINTAIN ON contents FROM iris")
    with pytest.raises(IrisError, match="GRANT DELETE"):
        iris.erase(run.run_id)
    assert iris.replay(run.run_id).identical
    server.run(postgres, "GRANT DELETE ON contents TO iris")
    assert "VACUUM FULL" in iris.erase(run.run_id).remains[0]
