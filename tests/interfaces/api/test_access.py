"""Who may do and see what over HTTP: tokens, workspaces, policy, hosts and origins."""

import getpass
import json

import pytest
from interfaces.api.asking import CHECK, DELETE, UNKNOWN, approve
from interfaces.web_support import token
from servers import until
from support import LEASE, cli, fill, holding, plan, text, texts

from irisgate.engine.remote import access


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
