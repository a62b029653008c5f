"""`iris mcp`, driven by the official client."""

import json
import re
import signal
import subprocess
import threading

import anyio
import httpx2
import pytest
from interfaces.mcp_support import (
    ALWAYS,
    IRIS,
    LEGACY,
    MODERN,
    Person,
    answered,
    approve_at_a_terminal,
    asked,
    connected,
    in_both_eras,
    listening,
    over_http,
    over_stdio,
    run_in,
    said,
)
from mcp import MCPError
from support import LEASE, PETS, claims, cli, fill, plan, sql, text, tree, write_home

from irisgate.engine import tickets
from irisgate.engine.core import Engine
from irisgate.models.scripted import Scripted

pytestmark = pytest.mark.anyio

TENANT = "The tenant pays for electricity."
APPEND = {"plan": plan(("append_file", {"path": "notes.txt", "content": "buy milk"}))}
MOVE = plan(("move", {"source": "*.csv", "destination": "data/"}))


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def _scripted(home, workspace):
    replies = [{"when": "CSV", "reply": MOVE}, {"reply": claims(TENANT, answer="The tenant.")}]
    write_home(home, replies, [PETS, {"evidence": "electricity", "supported": 0.95, "answer": "The tenant"}])
    fill(workspace, {"lease.txt": LEASE, ".env": "KEY=hunter2\n", "../outside.txt": LEASE})


def appended(workspace):
    return (workspace / "notes.txt").read_text().count("buy milk")


def status(result):
    return result.structured_content["status"]


async def both_gates(client, workspace):
    before = appended(workspace)
    assert [tool.name for tool in (await client.list_tools()).tools] == ["check", "ask", "propose", "run", "status"]
    checked = await client.call_tool("check", {"text": TENANT, "sources": ["lease.txt"]})
    assert checked.structured_content["claims"][0]["evidence"][0]["quote"] in said(checked)
    assert status(await client.call_tool("propose", APPEND)) == "executed"
    assert appended(workspace) == before + 1


@in_both_eras
async def test_over_stdio(workspace, mode):
    async with over_stdio("-C", workspace, mode=mode, elicitation_callback=Person()) as client:
        assert (client.protocol_version == "2026-07-28") == (mode == MODERN)
        await both_gates(client, workspace)


async def test_over_http_it_wants_the_token_that_it_printed_and_its_own_host_and_origin(workspace, tmp_path):
    with listening(tmp_path / "log", "-C", workspace) as url:
        token = re.findall(r"Bearer (\S+)", (tmp_path / "log").read_text())[0]
        for mode in (MODERN, LEGACY):
            async with over_http(url, token, mode=mode, elicitation_callback=Person()) as client:
                await both_gates(client, workspace)
        right = {"Authorization": f"Bearer {token}"}
        wrong = [{}, {"Authorization": "Bearer no"}, right | {"Origin": "http://a.test"}, right | {"Host": "a.test"}]
        for version in ("2025-11-25", "2026-07-28"):
            with httpx2.Client(headers={"MCP-Protocol-Version": version}, trust_env=False) as http:
                assert [http.post(url, json={}, headers=h).status_code for h in wrong] == [401, 401, 403, 421]
    assert url.startswith("http://127.0.0.1:")


def test_standard_output_holds_only_protocol_and_a_signal_stops_it(workspace):
    hello = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "old", "version": "1"}}
    requests = [("initialize", hello), ("tools/call", {"name": "run", "arguments": {"command": "echo hi"}})]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*IRIS, "--json", "-C", workspace], text=True, **pipes) as process:
        try:
            print("not JSON", file=process.stdin)
            for number, (method, params) in enumerate(requests):
                request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
                print(json.dumps(request), file=process.stdin, flush=True)
                while (reply := json.loads(process.stdout.readline()))["id"] != number:
                    pass
            assert reply["result"]["content"][0]["text"].startswith("hi\n")
            process.send_signal(signal.SIGTERM)
            process.wait(10)
            assert (process.stdout.read(), "Traceback" in process.stderr.read()) == ("", False)
        finally:
            process.kill()


async def test_check_and_ask_give_the_json_of_the_command_line(workspace):
    async with connected(workspace) as client:
        blocked = await client.call_tool("check", {"text": "Pets are allowed.", "sources": [text(LEASE)]})
        answer = await client.call_tool(
            "ask", {"question": "Who pays for electricity?", "sources": [{"path": "lease.*"}]}
        )
    printed = json.loads(cli("check", "--claim", "Pets are allowed.", workspace / "lease.txt", "--json").stdout)
    assert blocked.structured_content.keys() == printed.keys()
    assert (blocked.structured_content["conclusion"], blocked.is_error) == (printed["conclusion"], False)
    assert said(blocked).startswith("BLOCKED")
    assert answer.structured_content["claims"][0]["statement"] == TENANT


async def test_no_tool_reaches_outside_the_workspace_or_reads_a_secret(home, workspace, tmp_path):
    (workspace / "link.txt").symlink_to(tmp_path / "outside.txt")
    foreign = json.loads(cli("run", "-c", "cat notes.txt", "-C", workspace, "--json").stdout)["run_id"]
    async with connected(workspace / "logs") as client:
        elsewhere = (await client.call_tool("run", {"command": "ls"})).structured_content["run_id"]
    names = ("../outside.txt", str(tmp_path / "outside.txt"), "link.txt", ".env", str(home / "config.toml"), "../*")
    calls = [("check", {"text": TENANT, "sources": [name]}) for name in names]
    calls += [("propose", APPEND | {"premises": [{"statement": TENANT, "sources": ["../outside.txt"]}]})]
    calls += [("propose", {"plan": plan(("read_file", {"path": "../outside.txt"}))})]
    calls += [("propose", {"plan": plan(("run", {"command": "ls", "on_host": True}))})]
    calls += [("run", {"command": "ls", "on_host": True}), ("status", {"run_id": foreign})]
    async with connected(workspace) as client:
        for tool, arguments in [*calls, ("status", {"run_id": elsewhere})]:
            assert (await client.call_tool(tool, arguments)).is_error, arguments
        secret = await client.call_tool("propose", {"plan": plan(("read_file", {"path": ".env"}))})
    assert (status(secret), "hunter2" in secret.model_dump_json()) == ("awaiting_approval", False)


async def test_a_channel_that_may_not_read_can_check_only_its_own_texts(workspace):
    fill(workspace, {"iris.toml": "[actions]\ncapabilities.mcp = []"})
    async with connected(workspace) as client:
        refused = await client.call_tool("check", {"text": TENANT, "sources": ["lease.txt"]})
        own = await client.call_tool("check", {"text": TENANT, "sources": [text(LEASE)]})
    assert (refused.is_error, "may not read" in said(refused), own.is_error) == (True, True, False)


async def test_bad_arguments_are_explained_and_there_is_no_tool_that_approves(workspace):
    async with connected(workspace) as client:
        for tool, arguments, message in [
            ("check", {"text": TENANT}, "sources: Field required"),
            ("check", {"text": TENANT, "sources": [{"id": "a"}]}, "sources.0.text: Field required"),
            ("ask", {"question": " ", "sources": ["lease.txt"]}, "empty"),
            ("propose", {}, "either `request` or `plan`"),
            ("propose", APPEND | {"approve": True}, "approve: unknown name"),
            ("propose", APPEND | {"premises": [{"statement": "", "sources": ["a"]}]}, "Bad premise"),
            ("status", {"run_id": "nope"}, "There is no run"),
        ]:
            result = await client.call_tool(tool, arguments)
            assert result.is_error
            assert message in said(result)
        with pytest.raises(MCPError, match="no such tool"):
            await client.call_tool("approve", {})
        assert not re.search(r'"\$ref"|"null"', json.dumps([t.input_schema for t in (await client.list_tools()).tools]))


@in_both_eras
async def test_a_person_sees_the_preview_and_is_recorded_as_the_approver(home, workspace, mode):
    async with connected(workspace, mode, person := Person()) as client:
        moved = await client.call_tool("propose", {"request": "Move the CSV files into data"})
        ran = await client.call_tool("run", {"command": "echo buy milk >> notes.txt"})
    assert (status(moved), status(ran), appended(workspace)) == ("executed", "executed", 1)
    assert "a.csv → data/a.csv" in person.asked[0].message
    assert "+buy milk" in person.asked[1].message
    approvers = sql(home, "SELECT actor FROM entries WHERE kind = 'request.approve'")
    assert [actor.rpartition("@")[2] for (actor,) in approvers] == ["elicitation"] * 2


@in_both_eras
async def test_only_an_explicit_yes_approves(workspace, mode):
    before = tree(workspace)
    async with connected(workspace, mode, person := Person()) as client:
        for other, expected in [
            (Person(action="cancel"), "awaiting_approval"),
            (Person(None), "awaiting_approval"),
            (Person("yes"), "awaiting_approval"),
            (Person(action="decline"), "rejected"),
            (Person("Reject"), "rejected"),
        ]:
            person.answer = other.answer
            assert status(await client.call_tool("propose", APPEND)) == expected
    assert (len(person.asked), tree(workspace)) == (5, before)


async def test_what_cannot_be_asked_waits_for_the_terminal(home, workspace):
    long = {"plan": plan(("write_file", {"path": "long.txt", "content": "line\n" * 500}))}
    person = Person()
    for options, arguments in [
        ({}, APPEND),
        ({"person": person, "may_elicit": False}, APPEND),
        ({"person": person}, long),
    ]:
        async with connected(workspace, **options) as client:
            waiting = await client.call_tool("propose", arguments)
            run = {"run_id": waiting.structured_content["run_id"]}
            assert f"iris approve {run['run_id']}" in said(waiting)
            assert f"iris approve {run['run_id']}" in waiting.structured_content["message"]
            assert status(await client.call_tool("status", run)) == "awaiting_approval"
            approve_at_a_terminal(home, run["run_id"])
            assert status(await client.call_tool("status", run)) == "executed"
    assert (person.asked, appended(workspace)) == ([], 2)


async def test_a_call_waits_while_a_person_watches_at_a_terminal(home, workspace):
    async def approve(_progress, _total, message):
        if message.startswith("Waiting"):
            approve_at_a_terminal(home, run_in(message))

    with tickets.watching(Engine()):
        async with connected(workspace) as client:
            assert status(await client.call_tool("propose", APPEND, progress_callback=approve)) == "executed"


async def test_an_answer_that_is_sent_again_or_in_parallel_applies_once(workspace):
    results = []

    async def retry():
        results.append(await answered(client, "propose", APPEND, state))

    async with connected(workspace, person=Person()) as client:
        state = await asked(client, "propose", APPEND)
        async with anyio.create_task_group() as tasks:
            for _ in range(4):
                tasks.start_soon(retry)
        newer = await asked(client, "propose", APPEND)
        await retry()
        assert ([status(result) for result in results], appended(workspace)) == (["executed"] * 5, 1)
        assert status(await answered(client, "propose", APPEND, newer, "Reject")) == "rejected"
        assert status(await answered(client, "propose", APPEND, newer)) == "rejected"


async def test_an_answer_counts_only_with_the_state_of_its_own_call_and_process(workspace):
    delete = {"plan": plan(("delete", {"path": "logs"}))}
    async with connected(workspace, person=Person()) as client:
        state, before = await asked(client, "propose", APPEND), tree(workspace)
        for arguments, given in [(delete, state), (APPEND, state[:-4]), (APPEND, '{"run_id": "1", "digest": "2"}')]:
            with pytest.raises(MCPError, match="requestState"):
                await answered(client, "propose", arguments, given)
    async with connected(workspace) as client:
        with pytest.raises(MCPError, match="requestState"):
            await answered(client, "propose", APPEND, state)
        assert status(await answered(client, "propose", APPEND, None)) == "awaiting_approval"
    assert tree(workspace) == before
    assert len(json.loads(cli("pending", "--json").stdout)["runs"]) == 1


@in_both_eras
async def test_an_answer_after_the_terminals_changes_nothing_more(home, workspace, mode):
    person = Person(meanwhile=lambda form: approve_at_a_terminal(home, run_in(form.message)))
    async with connected(workspace, mode, person) as client:
        assert (status(await client.call_tool("propose", APPEND)), appended(workspace)) == ("executed", 1)


async def test_an_answer_does_not_approve_a_preview_that_was_revised_meanwhile(home, workspace):
    def revise(form):
        assert cli("modify", run_in(form.message), "only a.csv").exit_code == 5

    one = plan(("move", {"source": "a.csv", "destination": "data/"}))
    write_home(home, [{"when": "only a.csv", "reply": one}, {"reply": MOVE}])
    async with connected(workspace, person=Person(meanwhile=revise)) as client:
        result = await client.call_tool("propose", {"request": "Move the CSV files into data"})
    assert (status(result), (workspace / "data").exists()) == ("awaiting_approval", False)


async def test_a_repeated_call_finds_its_run_after_a_restart_until_it_is_told_the_end(home, workspace):
    async with connected(workspace) as client:
        first, second = [(await client.call_tool("propose", APPEND)).structured_content["run_id"] for _ in range(2)]
    approve_at_a_terminal(home, first)
    async with connected(workspace) as client:
        told, new = [await client.call_tool("propose", APPEND) for _ in range(2)]
    assert first == second == told.structured_content["run_id"] != new.structured_content["run_id"]
    assert "Nothing was done again" in said(told)
    assert (status(told), status(new), appended(workspace)) == ("executed", "awaiting_approval", 1)


async def test_under_a_standing_rule_a_request_id_keeps_a_lost_response_from_acting_twice(workspace):
    async with connected(workspace, person=(person := Person(ALWAYS))) as client:
        for request_id in ("a", "a", "b", "b", "a"):
            assert status(await client.call_tool("propose", APPEND | {"request_id": request_id})) == "executed"
        assert (len(person.asked), appended(workspace)) == (1, 2)
        assert "edits of files" in person.asked[0].message
        deleting = await client.call_tool("propose", {"plan": plan(("delete", {"path": "a.csv"}))})
    assert ALWAYS not in person.asked[1].requested_schema["properties"]["decision"]["enum"]
    assert status(deleting) == "awaiting_approval"


async def test_a_premise_is_shown_with_its_quote_or_stops_the_change(workspace):
    async with connected(workspace, person=(person := Person())) as client:
        for statement, expected in [("Pets are allowed.", "denied"), (TENANT, "executed")]:
            premises = [{"statement": statement, "sources": ["lease.txt"]}]
            assert status(await client.call_tool("propose", APPEND | {"premises": premises})) == expected
    assert [f'"{TENANT}"' in form.message for form in person.asked] == [True]


@in_both_eras
async def test_a_slow_model_reports_progress_blocks_nothing_and_can_be_cancelled(home, workspace, monkeypatch, mode):
    def stall(_self, _pairs, deadline):
        while not threading.Event().wait(0.02):
            deadline.check()

    async def note(*_):
        heard.set()

    async def check():
        await client.call_tool("check", {"text": TENANT, "sources": ["lease.txt"]}, progress_callback=note)

    monkeypatch.setattr(Scripted, "score", stall)
    heard = anyio.Event()
    with anyio.fail_after(30):
        async with connected(workspace, mode) as client:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(check)
                await heard.wait()
                assert status(await client.call_tool("propose", APPEND)) == "awaiting_approval"
                tasks.cancel_scope.cancel()
            while not sql(home, "SELECT 1 FROM entries WHERE kind = 'fault.cancelled'"):
                await anyio.sleep(0.05)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--wrap"], "give both --wrap and its command"),
        (["--", "cat"], "give both --wrap and its command"),
        (["--draft"], "give both --wrap and its command"),
        (["--port", "1"], "needs --http"),
        (["-C", "nowhere"], "is not a folder"),
        (["--http", "--port", "0"], "IRIS_MCP_TOKEN has fewer than 16"),
    ],
)
def test_wrong_usage_names_its_remedy(monkeypatch, arguments, message):
    monkeypatch.setenv("IRIS_MCP_TOKEN", "short")
    result = cli("mcp", *arguments)
    assert (result.exit_code, result.stdout, message in result.stderr) == (2, "", True)


def test_a_missing_package_names_the_extra(monkeypatch):
    monkeypatch.setattr("irisgate.extras.find_spec", lambda _: None)
    assert "pip install '.[mcp]'" in cli("mcp").stderr
