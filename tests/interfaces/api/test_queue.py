"""The server's queue: its bound, deadlines, kills, erasures and restarts."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from interfaces.api.asking import CHECK, DELETE, approve, ended
from interfaces.web_support import Running, token
from servers import until
from support import LEASE, cli, fill, write_home

from irisgate.engine.remote import jobs, orders
from irisgate.engine.remote.database import Unavailable, transaction
from irisgate.errors import UsageError


def test_a_full_queue_answers_429_and_keeps_what_it_took(serve, workspace, held):
    server = serve("[server]\nworkers = 1\nqueue = 2")
    client = server.client(workspace)
    first = client.post("/v1/checks?wait=0", json=CHECK)
    until(lambda: server.office.jobs.live(first.json()["run_id"]).started)
    *taken, refused = first, *(client.post("/v1/checks?wait=0", json=CHECK) for _ in range(3))
    assert ([one.status_code for one in taken], refused.status_code, refused.headers["retry-after"]) == (
        [202] * 3,
        429,
        "2",
    )
    assert 'iris_jobs{state="waiting"} 2.0' in client.get("/metrics").text
    held.set()
    assert [ended(client, one.json()["run_id"])["conclusion"]["status"] for one in taken] == ["supported"] * 3
    until(lambda: 'iris_runs_total{kind="check",status="supported"} 3.0' in client.get("/metrics").text)


def test_past_its_deadline_a_run_is_unaudited_at_work_or_in_the_queue(serve, workspace, held):
    client, hurried = serve("[server]\nworkers = 1").client(workspace), CHECK | {"deadline_seconds": 0.5}
    at_work = client.post("/v1/checks", json=hurried).json()
    client.post("/v1/checks?wait=0", json=CHECK)
    for report in (at_work, client.post("/v1/checks", json=hurried).json()):
        assert (report["conclusion"]["status"], report["conclusion"]["credibility"]) == ("unaudited", None)
        assert ("deadline" in report["unresolved"][0]["reason"], cli("replay", report["run_id"]).exit_code) == (True, 0)
    held.set()
    assert (
        client.post("/v1/checks", json=CHECK | {"deadline_seconds": 100}).json()["conclusion"]["status"] == "supported"
    )


def test_work_is_killed_under_way_or_in_the_queue(serve, workspace, held):
    client = serve("[server]\nworkers = 1").client(workspace)
    posted = [
        client.post(f"/v1/{path}?wait=0", json=body)
        for path, body in (("checks", CHECK), ("checks", CHECK), ("actions", DELETE))
    ]
    assert [client.post(f"{one.headers['location']}/kill").json()["status"] for one in reversed(posted)] == [
        "killed"
    ] * 3
    assert (client.get("/v1/runs?status=awaiting_approval").json()["runs"], cli("verify").exit_code) == ([], 0)


def test_a_kill_in_the_queue_needs_the_right_and_can_be_repeated(serve, workspace, home, held):
    server = serve("[server]\nworkers = 1")
    ana, reader = server.client(workspace), server.client(workspace, can=["read"])
    ana.post("/v1/checks?wait=0", json=CHECK)
    check, gone, action = (
        ana.post(f"/v1/{path}?wait=0", json=body).headers["location"]
        for path, body in (("checks", CHECK), ("checks", CHECK | {"sources": [{"path": "b.csv"}]}), ("actions", DELETE))
    )
    repeats = [reader.post(f"{check}/kill", headers={"Idempotency-Key": "k"}).json()["status"] for _ in range(2)]
    assert (repeats, reader.post(f"{action}/kill").status_code) == (["killed"] * 2, 403)
    (workspace / "b.csv").unlink()
    killed, exported = ana.post(f"{gone}/kill"), ana.get(f"{gone}/export")
    assert (killed.status_code, exported.status_code, str(home) in killed.text + exported.text) == (200, 409, False)


def test_a_revision_in_the_queue_is_killed_with_its_run_and_only_by_who_may(serve, workspace, held):
    server = serve("[server]\nworkers = 1")
    ana, bo = server.client(workspace), server.client(workspace, user="bo", can=["propose"])
    place = ana.post("/v1/actions", json={"request": "delete a.csv"}).headers["location"]
    assert ana.post(f"{place}/modify?wait=0", json={"pick": 1}).status_code == 409
    ana.post("/v1/checks?wait=0", json=CHECK)
    assert bo.post(f"{place}/modify?wait=0", json={"revision": "delete b.csv"}).status_code == 202
    assert (bo.post(f"{place}/kill").status_code, ana.get(place).json()["status"]) == (403, "running")
    killed = ana.post(f"{place}/kill").json()
    assert (killed["status"], killed["request"]) == ("killed", "delete a.csv")


@pytest.mark.parametrize("is_at_work", [False, True])
def test_a_kill_is_recorded_under_who_asked_for_it(serve, workspace, held, is_at_work):
    server = serve("[server]\nworkers = 1")
    ana, bo = server.client(workspace), server.client(workspace, user="bo")
    if not is_at_work:
        ana.post("/v1/checks?wait=0", json=CHECK)
    fill(workspace, {"lease.md": LEASE})
    premises = [{"statement": CHECK["claim"], "sources": ["lease.md"]}]
    run_id = ana.post("/v1/actions?wait=0", json=DELETE | {"premises": premises}).json()["run_id"]
    until(lambda: server.office.jobs.live(run_id).started == is_at_work)
    assert bo.post(f"/v1/runs/{run_id}/kill").json()["status"] == "killed"
    first, *_, last = server.engine.store.envelopes(run_id)
    assert (first.actor, last.kind, last.actor) == ("ana@http", "outcome.killed", "bo@http")
    assert (cli("replay", run_id).exit_code, cli("log", run_id).exit_code, cli("verify").exit_code) == (0, 0, 0)


def test_a_revision_that_cannot_begin_leaves_the_run_and_says_why(serve, workspace, held, monkeypatch):
    def refusing(*_):
        raise UsageError("The workspace is gone.")

    ana = serve("[server]\nworkers = 1").client(workspace)
    run = ana.post("/v1/actions", json={"request": "delete a.csv"}).json()
    ana.post("/v1/checks?wait=0", json=CHECK)
    monkeypatch.setattr(orders.acting, "modify", refusing)
    assert ana.post(f"/v1/runs/{run['run_id']}/modify?wait=0", json={"revision": "delete b.csv"}).status_code == 202
    held.set()
    message = f"The revision was not made. The workspace is gone. {run['message']}"
    assert ended(ana, run["run_id"]) == run | {"message": message}
    approved = approve(ana, run).json()
    assert (approved["status"], "revision" in approved["message"]) == ("executed", False)


def test_an_erasure_says_what_the_queue_may_still_hold(serve, workspace, home, held):
    ana = serve("[server]\nworkers = 1").client(workspace)
    revised, other = (ana.post("/v1/actions", json={"request": "delete a.csv"}).json()["run_id"] for _ in range(2))
    ana.post("/v1/checks?wait=0", json=CHECK)
    ana.post(f"/v1/runs/{revised}/modify?wait=0", json={"revision": "delete b.csv"})
    waiting = ana.post("/v1/checks?wait=0", json=CHECK | {"claim": "Eva Lind pays 950 euros."}).json()["run_id"]
    by_text, of_revised, of_other = (
        cli("erase", *chosen, "--yes") for chosen in (["--text", "Eva Lind"], [revised], [other])
    )
    assert (by_text.exit_code, "were not searched: 3" in by_text.stdout) == (1, True)
    assert (of_revised.exit_code, "queue holds" in of_revised.stdout, of_other.exit_code) == (1, True, 0)
    held.set()
    ended(ana, waiting)
    assert cli("erase", "--text", "Eva Lind", "--yes").exit_code == 0
    assert [path for path in home.rglob("*") if path.is_file() and b"Eva Lind" in path.read_bytes()] == []


def test_an_erasure_takes_the_message_of_a_request_that_failed(serve, workspace, home, held):
    fill(workspace, {"Eva Lind.md": LEASE})
    ana = serve("[server]\nworkers = 1").client(workspace)
    ana.post("/v1/checks?wait=0", json=CHECK)
    run_id = ana.post("/v1/checks?wait=0", json=CHECK | {"sources": [{"path": "Eva Lind.md"}]}).json()["run_id"]
    (workspace / "Eva Lind.md").unlink()
    held.set()
    assert "Eva Lind" in ended(ana, run_id)["message"]
    assert cli("erase", "--text", "Eva Lind", "--yes").exit_code == 0
    assert b"Eva Lind" not in (home / "server.db").read_bytes()


@pytest.mark.parametrize(("deaths", "status"), [(2, "awaiting_approval"), (3, "killed")])
def test_a_run_that_three_starts_died_in_is_killed(home, workspace, held, deaths, status):
    secret = token(write_home(home, config="[server]\nworkers = 1"), workspace)
    with Running(home) as server:
        server.using(secret).post("/v1/checks?wait=0", json=CHECK)
        run_id = server.using(secret).post("/v1/actions?wait=0", json=DELETE).json()["run_id"]
    with transaction(home) as database:
        database.execute("UPDATE jobs SET starts = ? WHERE run_id = ?", (deaths, run_id))
    held.set()
    with Running(home) as server:
        assert ended(server.using(secret), run_id)["status"] == status


def test_accepted_work_waits_out_a_queue_that_cannot_be_written(ana, monkeypatch):
    take, faults = jobs.Jobs._take, [Unavailable("The disk is full.")]

    def failing_once(self, run_id):
        if faults:
            raise faults.pop()
        return take(self, run_id)

    monkeypatch.setattr(jobs.Jobs, "_take", failing_once)
    monkeypatch.setattr(jobs, "_RETRY_SECONDS", 0)
    assert (ana.post("/v1/checks", json=CHECK).json()["conclusion"]["status"], faults) == ("supported", [])


def test_a_stop_hands_back_the_place_and_the_next_start_finishes_the_run(home, workspace, held):
    secret = token(write_home(home), workspace)
    with Running(home) as server, ThreadPoolExecutor() as threads:
        waiting = server.using(secret).post("/v1/actions", json=DELETE).json()
        posted = threads.submit(server.using(secret).post, "/v1/checks", json=CHECK)
        until(lambda: any(live.events.after(3) for live in server.office.jobs.all_live() if live.job.kind == "check"))
        server.office.jobs.stop()
        assert posted.result().status_code == 202
        place = posted.result().headers["location"]
        assert server.using(secret).get(place).json()["status"] == "running"
        assert server.using(secret).post(f"{place}/kill").status_code == 429
    held.set()
    with Running(home) as server:
        client = server.using(secret)
        assert ended(client, posted.result().json()["run_id"])["conclusion"]["status"] == "supported"
        assert approve(client, waiting).json()["status"] == "executed"
