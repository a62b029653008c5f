"""Batches and the server on a real Temporal, PostgreSQL and worker processes."""

import asyncio
import base64
import json
import re
import signal
import subprocess
import threading
import time
from contextlib import closing, suppress

import pytest
from cluster.fleet import drill, fees, kill_at_work, results_by_run, rows
from interfaces.web_support import Running, token
from servers import ROOT, free_port, program, until
from support import LEASE, PETS, claims, cli, fill, pdf, plan, text, write_home

from irisgate.cluster import batch as on_cluster
from irisgate.cluster import worker
from irisgate.engine import deliberating, queueing
from irisgate.engine.core import Caller, Engine, new_run_id
from irisgate.errors import Cancelled, IrisError
from irisgate.ledger.entry import Overtaken
from irisgate.models.scripted import Scripted

CHECK = {"claim": "The monthly rent is 950 euros.", "sources": [text(LEASE)]}
RENT = [{"when": "monthly rent", "reply": claims("The monthly rent is 950 euros.", answer="950 euros")}]
SCORES = [PETS, {"claim": "What is the monthly rent? ", "supported": 0.9}]


def lines(*arguments):
    return [json.loads(line) for line in cli(*arguments).stdout.splitlines()]


def verdicts(results):
    def verdict(claim):
        return claim["verdict"], claim["confidence"], [(one["quote"], one["locator"]) for one in claim["evidence"]]

    return [(one["id"], one.get("error") or (one["conclusion"], list(map(verdict, one["claims"])))) for one in results]


def batch_of(folder, *cases):
    return (
        fill(folder, {"batch.jsonl": "\n".join(c if isinstance(c, str) else json.dumps(c) for c in cases)})
        / "batch.jsonl"
    )


def test_results_are_those_of_one_machine_and_temporal_sees_only_ids(fleet, tmp_path, monkeypatch):
    fleet.start(1, RENT, SCORES)
    fleet.home("home", RENT, SCORES, config="[deliberation]\nthreshold = 0.8")
    monkeypatch.chdir(fill(tmp_path / "only-here", {"lease.pdf": pdf([LEASE[:70]])}))
    cases = [
        CHECK,
        "not json",
        {"id": "pets", "claim": "Pets are allowed in the flat.", "sources": [text(LEASE)]},
        {"claim": CHECK["claim"], "sources": ["lease.pdf"]},
        {"claim": CHECK["claim"], "sources": ["missing.pdf"]},
        {"claim": CHECK["claim"], "sources": [text(LEASE, reliability=0.7)]},
        CHECK | {"supersedes": {"nothing": "lease"}},
        CHECK,
    ]
    path = batch_of(tmp_path, *cases)
    spread = lines("check", "--batch", path, "--cluster")
    assert verdicts(spread) == verdicts(lines("check", "--batch", path))
    assert [one.get("status") or one["conclusion"]["status"] for one in spread][4:7] == [
        "error",
        "insufficient_support",
        "error",
    ]
    path = batch_of(tmp_path, {"question": "What is the monthly rent?", "sources": [text(LEASE)]})
    (answer,) = lines("ask", "--batch", path, "--cluster")
    assert answer["conclusion"]["text"] == CHECK["claim"]
    for run_id in (answer["run_id"], spread[3]["run_id"]):
        replayed = json.loads(cli("replay", run_id, "--json").stdout)
        assert (replayed["identical"], replayed["complete"], "QUEUED" in cli("log", run_id).stdout) == (
            True,
            True,
            True,
        )
    (page,) = [one for one in fleet.temporal.run("workflow", "list") if spread[0]["run_id"] in json.dumps(one)]
    history = json.dumps(fleet.temporal.run("workflow", "show", "--workflow-id", page["execution"]["workflowId"]))
    payloads = b"".join(map(base64.b64decode, re.findall(r'"data": "([^"]*)"', history))).decode(errors="replace")
    assert (spread[2]["run_id"] in payloads, "rent" in payloads, "lease" in payloads) == (True, False, False)


def test_a_killed_worker_and_a_restart_of_temporal_leave_one_result_for_each_line(fleet):
    fleet.start(2, seconds=0.02)

    def restart():
        fleet.temporal.kill()
        fleet.temporal.start()

    _, tried_again = drill(fleet, 120, [lambda: kill_at_work(fleet), restart])
    assert tried_again


def test_a_temporal_that_lost_its_state_and_a_ledger_that_was_down_lose_nothing(fleet, server):
    fleet.start(1, seconds=0.02)

    def amnesia():
        fleet.temporal.kill(forget=True)
        fleet.temporal.start()

    def outage():
        server.stop()
        time.sleep(1)
        server.start()

    home = fleet.home("client")
    with fleet.spawn(home, "check", "--batch", fees(fleet.folder / "batch.jsonl", 30), "--cluster") as batch:
        results = [
            json.loads(line) for n, line in enumerate(batch.stdout) if not {3: amnesia, 12: outage}.get(n, int)()
        ]
    kept = results_by_run()
    assert (batch.returncode, [kept[one["run_id"]][0] for one in results]) == (0, [1] * 30)


def test_an_interrupted_batch_resumes_under_the_same_ids_and_a_finished_one_starts_afresh(fleet):
    home, arguments = fleet.home("home"), ("check", "--batch", fees(fleet.folder / "batch.jsonl", 4), "--cluster")
    with fleet.spawn(home, *arguments) as batch:
        queued = until(
            lambda: {run_id for (run_id,) in rows("SELECT run_id FROM entries WHERE kind = 'outcome.queued'")}
        )
        batch.send_signal(signal.SIGINT)
    assert (batch.returncode, "No worker is listening" in (home / "stderr").read_text()) == (130, True)
    cli("erase", min(queued), "--yes")
    fleet.start(1)
    resumed = lines(*arguments)
    assert {one["run_id"] for one in resumed if "run_id" in one} == queued - {min(queued)}
    assert queued.isdisjoint(one["run_id"] for one in lines(*arguments))


def test_no_workflow_grows_with_the_batch(fleet, monkeypatch):
    fleet.start(1)
    fleet.settings += "ahead = 8"
    fleet.home("home")
    monkeypatch.setattr(on_cluster, "PAGE", 4)
    results = lines("check", "--batch", fees(fleet.folder / "batch.jsonl", 18), "--cluster")
    pages = [one for one in fleet.temporal.run("workflow", "list") if one["taskQueue"] == fleet.folder.name]
    kinds = [kind for (kind,) in rows("SELECT kind FROM entries WHERE kind LIKE 'outcome.%' ORDER BY position")]
    waiting = [2 * kinds[:end].count("outcome.queued") - end for end in range(len(kinds))]
    assert (len(results), len(pages), max(waiting)) == (18, 5, 8)


def test_a_line_that_the_cluster_gives_up_on_is_an_error(fleet):
    with fleet.spawn(
        fleet.home("home"), "check", "--batch", fees(fleet.folder / "batch.jsonl", 1), "--cluster"
    ) as batch:
        query = f"TaskQueue='{fleet.folder.name}'"
        (page,) = until(lambda: fleet.temporal.run("workflow", "list", "--query", query))
        fleet.temporal.run("workflow", "terminate", "--workflow-id", page["execution"]["workflowId"])
        result = json.load(batch.stdout)
    assert (batch.returncode, result["status"], "gave no result" in result["error"]) == (1, "error", True)


def test_the_server_hands_over_checks_ahead_of_a_batch_and_keeps_actions(fleet, workspace):
    def ended():
        return sum(ends for ends, _ in results_by_run().values())

    home = fleet.home("home", [], [{"fail": "provider_error"}])  # Its own judge would fail.
    with Running(home) as server:
        client = server.client(workspace)
        late = client.post("/v1/checks", json=CHECK | {"deadline_seconds": 0.5}).json()
        place = client.post("/v1/checks?wait=0", json=CHECK).headers["location"]
        until(lambda: len(results_by_run()) == 2)
        assert (late["conclusion"]["status"], client.post(f"{place}/kill").json()["status"]) == ("unaudited", "killed")
        action = client.post("/v1/actions", json={"plan": plan(("delete", {"path": "a.csv"}))}).json()
        assert action["status"] == "awaiting_approval"
        fleet.start(1, seconds=0.1)
        before = ended()
        with fleet.spawn(home, "check", "--batch", fees(fleet.folder / "batch.jsonl", 200), "--cluster") as batch:
            until(lambda: ended() > before)  # A page's lines run in any order, so its first line may be printed late.
            report = client.post("/v1/checks", data={"claim": CHECK["claim"]}, files={"files": ("a.txt", LEASE)}).json()
            batch.kill()
        done = ended()
        assert (report["conclusion"]["status"], done < 40) == ("supported", True)
        assert (client.get(place).json()["status"], results_by_run()[place.rpartition("/")[2]][0]) == ("killed", 1)
    assert not [one for one in fleet.temporal.run("workflow", "list") if action["run_id"] in json.dumps(one)]


def test_a_run_that_temporal_refuses_ends_and_a_worker_says_why(fleet, workspace, capfd):
    fleet.settings += 'namespace = "missing"'
    with Running(fleet.home("home")) as server:
        run = server.client(workspace).post("/v1/checks", json=CHECK).json()
    assert (run["status"], "Temporal refused" in run["message"]) == ("failed", True)
    done = cli("worker")
    assert (done.exit_code, "[cluster]" in done.stderr, "Taking runs" in done.stderr) == (1, True, False)
    with pytest.raises(RuntimeError, match="missing"):  # Here Temporal's core warns.
        asyncio.run(worker._work(server.engine, 1, None, int))
    assert capfd.readouterr().out == ""


def test_what_the_server_began_itself_or_is_late_for_stays_there(fleet, home, workspace, monkeypatch):
    secret = token(write_home(home), workspace)
    with monkeypatch.context() as patched, Running(home) as server:
        patched.setattr(Scripted, "score", lambda _, pairs, deadline: until(deadline.check))
        place = server.using(secret).post("/v1/checks?wait=0", json=CHECK).headers["location"]
        until(results_by_run)
    with Running(fleet.home("home")) as server:
        client, damaged = server.using(secret), {"files": ("a.pdf", b"It is never read.")}
        late = client.post("/v1/checks", data={"claim": "It is.", "deadline_seconds": "1e-6"}, files=damaged).json()
        until(lambda: not server.office.jobs.all_live())
        assert [one["conclusion"]["status"] for one in (client.get(place).json(), late)] == ["supported", "unaudited"]


@pytest.fixture
def queued(iris):
    request = deliberating.Deliberation.model_validate({"draft": CHECK["claim"], "sources": CHECK["sources"]})
    drafts = queueing.drafts(iris._engine, "check", request, deliberating.reader(iris._engine, request), Caller("cli"))
    queueing.enqueue(iris._engine, [queueing.named(drafts, run_id := new_run_id())] * 2)
    return run_id


@pytest.mark.parametrize("cancelled", [False, True])
def test_a_worker_that_was_taken_for_lost_adds_no_second_result(iris, queued, monkeypatch, cancelled):
    engine, score, cancel = iris._engine, Scripted.score, threading.Event()

    def overtaken(self, pairs, deadline):
        monkeypatch.setattr(Scripted, "score", score)
        queueing.work_on(engine, queued, threading.Event())
        if cancelled:
            cancel.set()
        return score(self, pairs, deadline)

    monkeypatch.setattr(Scripted, "score", overtaken)
    with suppress(Cancelled, Overtaken):
        queueing.work_on(engine, queued, cancel)
    queueing.work_on(engine, queued, threading.Event())
    ends = [one.kind for one in engine.runs.envelopes(queued) if one.kind.startswith(("outcome.", "fault."))]
    assert (ends, iris.replay(queued).identical) == (["outcome.queued", "outcome.supported"], True)


def test_a_worker_takes_up_no_action(iris, workspace):
    run = iris.propose(plan=plan(("delete", {"path": "a.csv"})), workspace=workspace)
    before = iris._engine.store.head()
    queueing.work_on(iris._engine, run.run_id, threading.Event())
    assert iris._engine.store.head() == before


def test_a_worker_with_another_ledger_leaves_the_run_to_the_others(iris):
    with pytest.raises(IrisError, match="the same ledger"):
        queueing.work_on(iris._engine, new_run_id(), threading.Event())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["worker"], "must be in PostgreSQL"),
        (["check", "--batch", ROOT / "examples/claims.jsonl", "--cluster"], "must be in PostgreSQL"),
        (["check", "--claim", "A.", "b.txt", "--cluster"], "Add --batch"),
    ],
)
def test_wrong_usage(arguments, cause):
    assert ((done := cli(*arguments)).exit_code, cause in done.stderr) == (2, True)


def test_a_temporal_that_is_not_there_is_named(postgres, home, tmp_path):
    write_home(home, config=f'[cluster]\naddress = "127.0.0.1:{free_port()}"')
    for arguments in (["worker"], ["check", "--batch", fees(tmp_path / "batch.jsonl", 1), "--cluster"]):
        assert ((done := cli(*arguments)).exit_code, "Cannot reach Temporal" in done.stderr) == (1, True)


def test_the_deployments_roles_and_settings_work(server, home, monkeypatch):
    name = server.empty_database()
    monkeypatch.setenv("IRIS_LEDGER_URL", server.url(name, "iris_owner"))
    monkeypatch.setenv("IRIS_PASSWORD", "it's $ecret")
    assert cli("--config", ROOT / "deploy/config.toml", "verify").exit_code == 0
    command = [
        program("psql"),
        server.url(name, "admin"),
        "--set",
        "ON_ERROR_STOP=1",
        "--file",
        ROOT / "deploy/roles.sql",
    ]
    subprocess.run(command, check=True, capture_output=True)
    monkeypatch.setenv("IRIS_LEDGER_URL", server.url(name))
    with closing(Engine(ROOT / "deploy/config.toml", home)) as engine:
        assert (engine.store.database.rights(), engine.config.cluster.address) == ({"append", "erase"}, "temporal:7233")
