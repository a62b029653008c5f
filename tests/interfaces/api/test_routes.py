"""What the routes take and give, on a real server with scripted models."""

import gc
import json
from concurrent.futures import ThreadPoolExecutor

from interfaces.api.asking import CHECK, DELETE, approve
from servers import until
from support import LEASE, cli, fill, holding, pdf, texts

from irisgate.engine.remote import orders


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
        """`gc.get_objects` would hold tuples that another thread is still building, which makes that thread fail."""
        return any(type(one) is orders.File and one.name == "waits.txt" for one in gc.get_referrers(orders.File))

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
