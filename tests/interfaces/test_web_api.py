"""The HTTP API, on a real server with scripted models."""

import gc
import getpass
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from interfaces.web_support import Running, token
from servers import until
from support import LEASE, claims, cli, fill, holding, pdf, plan, text, texts, write_home

from irisgate.engine.remote import access, jobs, orders
from irisgate.engine.remote.database import Unavailable, transaction
from irisgate.errors import UsageError
from irisgate.models.scripted import Scripted

CHECK = {"claim": "The monthly rent is 950 euros.", "sources": [text(LEASE)]}
DELETE = {"plan": plan(("delete", {"path": "a.csv"}))}
REPLIES = [
    *({"when": f"delete {name}", "reply": plan(("delete", {"path": name}))} for name in ("b.csv", "a.csv")),
    {"when": "monthly rent", "reply": claims("The monthly rent is 950 euros.", answer="950 euros")},
]
ANSWERS = [{"claim": "What is the monthly rent? ", "supported": 0.9}]
UNKNOWN = "0" * 26


@pytest.fixture
def serve(home):
    servers = []

    def start(config=""):
        servers.append(Running(write_home(home, REPLIES, ANSWERS, config)).__enter__())
        return servers[-1]

    yield start
    for server in servers:
        server.__exit__()


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def ana(server, workspace):
    return server.client(workspace)


@pytest.fixture
def held(monkeypatch):
    """The judge works on until this is set, or it is told to stop."""
    released, score = threading.Event(), Scripted.score

    def slowly(self, pairs, deadline):
        while not released.wait(0.01):
            deadline.check()
        return score(self, pairs, deadline)

    monkeypatch.setattr(Scripted, "score", slowly)
    yield released
    released.set()


def approve(client, run, **options):
    return client.post(f"/v1/runs/{run['run_id']}/approve", json={"digest": run["preview"]["digest"]}, **options)


def ended(client, run_id):
    return until(lambda: (run := client.get(f"/v1/runs/{run_id}").json()).get("status") != "running" and run)


def test_results_are_the_command_lines_json(ana, workspace):
    fill(workspace, {"lease.md": LEASE})
    responses = [
        ana.post("/v1/checks", json=CHECK),
        ana.post("/v1/questions", json={"question": "What is the monthly rent?", "sources": [{"path": "lease.md"}]}),
        ana.post("/v1/questions", json={"question": "What is the monthly rent?", "workspace": "work"}),
        ana.post("/v1/actions", json={"request": "delete a.csv"}),
    ]
    for response in responses:
        logged = json.loads(cli("log", response.json()["run_id"], "--json").stdout)
        assert (response.status_code, logged["actor"]) == (200, "ana@http")
        assert response.json() == ana.get(response.headers["location"]).json() == logged["result"]
        assert cli("replay", logged["run_id"]).exit_code == 0
    assert [response.json()["conclusion"]["status"] for response in responses[:3]] == ["supported"] * 3


def test_uploads_are_read_by_their_format_and_their_names_are_only_labels(ana, home, tmp_path):
    files = [
        ("files", ("../../uploaded.pdf", pdf(["The monthly rent is 950 euros."]))),
        ("files", ("b.txt", "Café.".encode("utf-16"))),
    ]
    report = ana.post("/v1/checks", data={"claim": CHECK["claim"], "effort": "quick"}, files=files).json()
    assert (report["claims"][0]["evidence"][0]["locator"], len(report["sources"])) == ("page 1", 2)
    assert list(tmp_path.parent.rglob("uploaded.pdf")) == []
    refused = ana.post("/v1/checks", data={"claim": "It is."}, files={"files": ("bad.pdf", b"hello")})
    assert (refused.status_code, refused.json()["error"][:18]) == (422, "bad.pdf is damaged")
    cli("erase", report["run_id"], "--yes")
    assert (ana.get(f"/v1/runs/{report['run_id']}").status_code, holding(home, "Café")) == (410, [])


def test_a_change_is_modified_approved_exported_and_undone(ana, workspace, tmp_path):
    first = ana.post("/v1/actions", json={"request": "delete a.csv"}).json()
    path = f"/v1/runs/{first['run_id']}"
    second = ana.post(f"{path}/modify", json={"revision": "delete b.csv"}).json()
    assert (approve(ana, first).status_code, approve(ana, second).json()["status"]) == (409, "executed")
    assert ({"a.csv", "b.csv"} & set(texts(workspace)), approve(ana, second).status_code) == ({"a.csv"}, 409)
    (tmp_path / "run.json").write_bytes(ana.get(f"{path}/export").content)
    assert cli("verify", tmp_path / "run.json").exit_code == 0
    undo = ana.post(f"{path}/undo").json()
    assert [run["run_id"] for run in ana.get("/v1/runs?status=awaiting_approval").json()["runs"]] == [undo["run_id"]]
    assert (approve(ana, undo).json()["status"], "b.csv" in texts(workspace)) == ("executed", True)
    for verb, status in (("reject", "rejected"), ("kill", "killed")):
        run = ana.post("/v1/actions", json=DELETE).json()
        assert ana.post(f"/v1/runs/{run['run_id']}/{verb}").json()["status"] == status


def operations(server):
    paths = server.using(None).get("/openapi.json").json()["paths"]
    return [(method.upper(), path) for path, methods in paths.items() for method in methods]


def test_every_route_but_health_needs_a_token(server, home):
    revoked = token(home, user="gone")
    assert server.using(revoked).get("/metrics").status_code == 200
    assert cli("token", "revoke", "gone").exit_code == 0
    for secret in (None, "iris_wrong", revoked):
        client = server.using(secret)
        answers = {
            path: client.request(method, path.format(id=UNKNOWN)).status_code for method, path in operations(server)
        }
        assert (answers.pop("/healthz"), set(answers.values()), len(answers)) == (200, {401}, 13)


def test_every_route_refuses_a_token_that_is_too_weak(server, ana, workspace, tmp_path):
    run, before = ana.post("/v1/actions", json={"request": "delete a.csv"}).json(), texts(workspace)
    body = {"/v1/runs/{id}/approve": {"digest": run["preview"]["digest"]}}
    body |= {"/v1/runs/{id}/modify": {"revision": "delete b.csv"}, "/v1/checks": {"claim": "A.", "workspace": "work"}}
    body |= {"/v1/questions": {"question": "A?", "workspace": "work"}, "/v1/actions": DELETE | {"workspace": "work"}}

    def refused(client, *skipped):
        asked = [(method, path) for method, path in operations(server) if path.rpartition("/")[2] not in skipped]
        answers = {p: client.request(m, p.format(id=run["run_id"]), json=body.get(p)).status_code for m, p in asked}
        return {path.rpartition("/")[2]: status for path, status in answers.items() if status != 200}

    changing = dict.fromkeys(("actions", "approve", "modify", "reject", "kill", "undo"), 403)
    assert refused(server.client(workspace, user="bo", can=["read"])) == changing
    proposer = server.client(workspace, user="bo", can=["propose"])
    assert refused(proposer, "modify", "undo") == dict.fromkeys(("approve", "reject", "kill"), 403)
    approver = server.client(workspace, user="bo", can=["approve"])
    assert refused(approver, "approve", "reject", "kill") == dict.fromkeys(("actions", "modify", "undo"), 403)
    stranger = server.client(fill(tmp_path / "other", {}), user="ana")
    hidden = dict.fromkeys(("{id}", "events", "approve", "modify", "reject", "kill", "undo", "export"), 404)
    assert refused(stranger) == hidden | dict.fromkeys(("checks", "questions", "actions"), 403)
    assert stranger.get("/v1/runs").json()["runs"] == []
    assert (texts(workspace), ana.get(f"/v1/runs/{run['run_id']}").json()) == (before, run)


def test_a_check_is_its_users_own_and_an_action_is_the_workspaces(server, ana, iris, workspace):
    bo = server.client(workspace, user="bo")
    assert bo.get(ana.post("/v1/checks", json=CHECK).headers["location"]).status_code == 404
    at_the_desk = iris.propose(plan=plan(("delete", {"path": "app.log"})), workspace=workspace / "logs")
    assert approve(bo, bo.get(f"/v1/runs/{at_the_desk.run_id}").json()).json()["status"] == "executed"


def test_a_check_of_files_is_seen_only_by_a_token_that_has_them(server, ana, workspace, held):
    same_user = server.client(workspace / "logs")
    places = [
        ana.post("/v1/checks?wait=0", json={"claim": "It is up.", "sources": [source]}).headers["location"]
        for source in ({"path": "notes.txt"}, {"path": "logs/app.log"}, text(LEASE))
    ]
    assert same_user.get(places[0]).status_code == 404
    held.set()
    until(lambda: not server.office.jobs.all_live())
    assert [same_user.get(f"{place}/export").status_code for place in places] == [404, 200, 200]
    assert len(same_user.get("/v1/runs").json()["runs"]) == 2


def test_a_revision_does_not_hand_over_the_sources_of_a_persons_premise(server, workspace, tmp_path):
    (outside := tmp_path / "lease.md").write_text(LEASE)
    arguments = "do", "delete a.csv", "-C", workspace, "--premise", CHECK["claim"], "--source", outside, "--json"
    bo, run = server.client(workspace, user="bo"), json.loads(cli(*arguments).stdout)
    run = bo.post(f"/v1/runs/{run['run_id']}/modify", json={"revision": "delete b.csv"}).json()
    assert bo.get(f"/v1/runs/{run['preview']['premises'][0]['run_id']}/export").status_code == 404


def test_a_run_in_a_folder_within_is_not_revised_past_the_workspaces_policy(ana, workspace):
    fill(workspace, {"iris.toml": '[actions]\ndenied_paths = ["logs/b.csv"]', "logs/a.csv": "1", "logs/b.csv": "2"})
    run = json.loads(cli("do", "delete a.csv", "-C", workspace / "logs", "--json").stdout)
    refused = ana.post(f"/v1/runs/{run['run_id']}/modify", json={"revision": "delete b.csv"})
    assert (refused.status_code, "folder within" in refused.text) == (409, True)


def test_a_secret_that_was_read_is_only_for_approvers(server, ana, workspace):
    fill(workspace, {".env": "KEY=hush"})
    run = ana.post("/v1/actions", json={"plan": plan(("read_file", {"path": ".env"}))}).json()
    assert "hush" in approve(ana, run).text
    reader, path = server.client(workspace, user="bo", can=["read"]), f"/v1/runs/{run['run_id']}"
    assert (
        "hush" in reader.get(path).text + reader.get(f"{path}/events").text,
        reader.get(f"{path}/export").status_code,
    ) == (False, 403)


@pytest.mark.parametrize("name", ["../outside/x.txt", "OUTSIDE/x.txt", "exit/x.txt", "exit", "~", ".env", "../*/x.txt"])
def test_no_source_lies_outside_the_workspace(ana, home, workspace, tmp_path, name):
    outside = fill(tmp_path / "outside", {"x.txt": "The vault is Quokka."})
    (fill(workspace, {".env": "The vault is Quokka."}) / "exit").symlink_to(outside)
    name = name.replace("OUTSIDE", str(outside))
    checked = ana.post("/v1/checks", json={"claim": "The vault is open.", "sources": [{"path": name}]})
    premises = [{"statement": "The vault is open.", "sources": [name]}]
    proposed = ana.post("/v1/actions", json=DELETE | {"premises": premises})
    assert (checked.status_code, proposed.json()["status"], holding(home, "Quokka")) == (422, "failed", [])


@pytest.mark.parametrize(
    ("config", "step", "rule"),
    [
        ("", ("read_file", {"path": "/etc/hostname"}), "outside_workspace"),
        ("", ("write_file", {"path": "iris.toml", "content": ""}), "iris_policy"),
        ("", ("run", {"command": "true"}), "capability"),
        (
            '[actions.capabilities]\nhttp = ["run", "write"]',
            ("run", {"command": "true", "on_host": True}),
            "on_host_forbidden",
        ),
    ],
)
def test_no_plan_reaches_the_machine(serve, workspace, config, step, rule):
    client = serve(config).client(workspace)
    run = client.post("/v1/actions", json={"plan": plan(step)}).json()
    assert (run["status"], rule in run["decision"]["rules"]) == ("denied", True)
    assert client.post("/v1/checks", json=CHECK | {"domain": "/etc/pack.toml"}).status_code == 422


def test_a_channel_that_may_not_read_cannot_ask_about_the_workspace(ana, workspace):
    fill(workspace, {"iris.toml": "[actions.capabilities]\nhttp = []"})
    bodies = {"workspace": "work"}, {"sources": [{"path": "notes.txt"}]}, {"sources": [text(LEASE)]}
    assert [ana.post("/v1/checks", json={"claim": "It is."} | body).status_code for body in bodies] == [403, 403, 200]


def test_policy_can_need_a_second_person_and_a_reviser_is_none(serve, workspace):
    server = serve("[actions]\nsecond_person = true")
    ana, phone, bo, cy = (server.client(workspace, user=user) for user in ("ana", "ana", "bo", "cy"))
    run = ana.post("/v1/actions", json={"request": "delete a.csv"}).json()
    run = bo.post(f"/v1/runs/{run['run_id']}/modify", json={"revision": "delete b.csv"}).json()
    assert [approve(client, run).status_code for client in (ana, phone, bo, cy)] == [403, 403, 403, 200]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 421),
        ({"Host": "localhost.rebound.example:80"}, 421),
        ({"Host": "iris.example", "Origin": "http://iris.example"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "https://iris.example"}, 403),  # Behind a proxy that replaces Host, the cookie would not be Secure.
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "iris.example", "Origin": "https://iris.example"}, 200),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
    ],
)
def test_foreign_hosts_and_sites_are_refused(serve, workspace, headers, status):
    response = (
        serve('[server]\nurl = "https://IRIS.example:443/"')
        .client(workspace)
        .post("/v1/checks", json=CHECK, headers=headers)
    )
    assert (response.status_code, response.headers["content-security-policy"][:19]) == (status, "default-src 'none';")


def test_a_cookie_changes_nothing_without_its_own_origin(server, home, workspace):
    browser, cookie = server.using(None), {"Cookie": f"iris-{server.url.rpartition(':')[2]}={token(home, workspace)}"}
    assert browser.get("/v1/runs", headers=cookie).status_code == 200
    assert browser.post("/v1/actions", json=DELETE, headers=cookie).status_code == 403
    assert browser.post("/v1/actions", json=DELETE, headers=cookie | {"Origin": server.url}).status_code == 200


def test_a_body_past_the_limit_is_refused_with_or_without_a_length(serve, workspace):
    client, body = serve("[server]\nupload_megabytes = 1").client(workspace), b" " * 1_100_000
    for content in (body, iter([body])):
        assert (
            client.post("/v1/checks", content=content, headers={"Content-Type": "application/json"}).status_code == 413
        )


def part(name, value, more=""):
    return f'--b\r\nContent-Disposition: form-data; name="{name}"{more}\r\n\r\n{value}\r\n'


def test_no_part_of_a_body_is_passed_over(ana):
    def answer(content, media="multipart/form-data; boundary=b"):
        response = ana.post("/v1/checks", content=content, headers={"Content-Type": media})
        return response.status_code, response.json().get("error", "")[:22]

    form = part("claim", CHECK["claim"]) + part("files", LEASE, '; filename="a.txt"')
    assert answer(f"{form}--b--") == (200, "")
    assert answer(form + part("files", "The rent is 5.", '; filename="b.txt"')) == (400, "The form breaks off be")
    assert answer(part("claim", "No.") + f"{form}--b--") == (422, '"claim" is given more ')
    assert answer(part("file", "No.", '; filename="b.txt"') + f"{form}--b--") == (422, '"file" must be a text.')
    assert answer('{"claim": "No.", ' + json.dumps(CHECK)[1:], "application/json") == (422, '"claim" is given more ')


def test_a_caller_who_waits_holds_no_document_in_memory(serve, workspace, held):
    def is_held():
        return any(type(one) is orders.File and one.name == "waits.txt" for one in gc.get_objects())

    server = serve("[server]\nworkers = 1")
    client = server.client(workspace)
    client.post("/v1/checks?wait=0", json=CHECK)
    with ThreadPoolExecutor() as threads:
        posted = threads.submit(
            client.post, "/v1/checks", data={"claim": "It is."}, files={"files": ("waits.txt", "A")}
        )
        try:
            until(lambda: len(server.office.jobs.all_live()) == 2 and not is_held(), 20)
        finally:
            held.set()
    assert posted.result().status_code == 200


def test_a_key_makes_a_repeat_the_same_run(server, ana, workspace):
    key = {"Idempotency-Key": "one"}
    with ThreadPoolExecutor(8) as threads:
        runs = list(threads.map(lambda _: ana.post("/v1/actions", json=DELETE, headers=key).json(), range(8)))
    assert (len({run["run_id"] for run in runs}), len(ana.get("/v1/runs").json()["runs"])) == (1, 1)
    reordered = {"plan": {"steps": [dict(reversed(DELETE["plan"]["steps"][0].items()))]}}
    assert ana.post("/v1/actions", json=reordered, headers=key).json() == runs[0]
    assert ana.post("/v1/checks", json=CHECK, headers=key).status_code == 422
    assert server.client(workspace, user="bo").post("/v1/checks", json=CHECK, headers=key).status_code == 200
    assert [approve(ana, runs[0], headers={"Idempotency-Key": "two"}).json()["status"] for _ in range(2)] == [
        "executed"
    ] * 2
    undos = [ana.post(f"/v1/runs/{runs[0]['run_id']}/undo", headers={"Idempotency-Key": "3"}).json() for _ in range(2)]
    assert undos[0] == undos[1]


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


def test_events_come_as_they_happen_and_end_with_the_result(ana, held):
    place, events = ana.post("/v1/checks?wait=0", json=CHECK).headers["location"], []
    with ana.stream("GET", f"{place}/events", headers={"Last-Event-ID": "1"}) as response:
        for line in response.iter_lines():
            if line.startswith("data: "):
                events.append(json.loads(line[6:]))
                if events[-1].get("detail") == "call":
                    held.set()
    *progress, result = events
    stages = [
        event["worker"] for event in progress if event["parent"] == event["root"] and event["kind"] == "step_started"
    ]
    assert (stages[:2], stages[-1], result) == (["verify", "challenge"], "lock", ana.get(place).json())
    assert ana.get(f"{place}/events").text.startswith("event: result\n")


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


def test_tokens_are_stored_hashed_and_a_pairing_code_works_once(home, workspace):
    made = json.loads(cli("token", "add", "ana", "--can", "approve", "-C", f"docs={workspace}", "--json").stdout)
    assert (made["capabilities"], made["workspaces"]) == (["read", "approve"], {"docs": str(workspace)})
    code = json.loads(cli("token", "pair", "bo", "--json").stdout)["pairing"].partition("#")[2]
    assert holding(home, made["token"]) == holding(home, code) == []
    assert ((home / "server.db").stat().st_mode & 0o777, made["token"] in cli("token").stdout) == (0o600, False)
    assert (access.pair(home, code)[0].user, access.pair(home, code)) == ("bo", None)
    withdrawn = access.offer_pairing(home, access.terms("cy", [], []))
    cli("token", "revoke", "cy")
    assert access.pair(home, withdrawn) is None


def test_the_accounts_own_name_is_always_a_users(monkeypatch):
    monkeypatch.setenv("LOGNAME", "ana lopez@corp.example")
    assert json.loads(cli("token", "add", getpass.getuser(), "--json").stdout)["user"] == "ana lopez@corp.example"


def test_a_pairing_code_expires(home, monkeypatch):
    monkeypatch.setattr(access, "PAIRING_MINUTES", -1)
    assert access.pair(home, access.offer_pairing(home, access.terms("cy", [], []))) is None


@pytest.mark.parametrize(
    "arguments",
    [
        ["token", "add"],
        ["token", "add", "a@b"],
        ["token", "add", "ana", "--can", "all"],
        ["token", "add", "ana", "--can", "approve"],
        ["token", "add", "ana", "-C", "/no/such/folder"],
        ["token", "revoke", "nobody"],
        ["serve", "--host", "0.0.0.0"],
    ],
)
def test_wrong_usage(arguments):
    assert cli(*arguments).exit_code == 2
