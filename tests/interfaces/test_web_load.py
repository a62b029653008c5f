"""The server as a process: under many clients, killed in the middle, and under generated requests."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import httpx2
from interfaces.web_support import Running, client, process, token
from servers import until
from support import cli, plan, sql, text, write_home

CLIENTS, EACH = 50, 2


def request(number):
    """Every third is an action."""
    if number % 3 == 0:
        return "/v1/actions", {"plan": plan(("write_file", {"path": f"{number}.txt", "content": "x"}))}
    return "/v1/checks", {"claim": f"The fee is {number} euros.", "sources": [text(f"The fee is {number} euros.")]}


def until_answered(send):
    """As a client should: again, with the same key, until the server gives a result."""
    for _ in range(300):
        with suppress(httpx2.TransportError):
            if (response := send()).status_code != 429:
                assert response.status_code in {200, 202}, response.text
                return response.json()
        time.sleep(0.4)
    raise AssertionError("the server never came back")


def queued(home):
    with closing(sqlite3.connect(home / "server.db", timeout=60)) as database:
        return database.execute("SELECT count(*) FROM jobs").fetchone()[0]


def test_fifty_clients_lose_no_run_to_a_crash_or_a_stop(home, workspace):
    secret = token(write_home(home), workspace)
    server, port = process()
    accepted = []

    def carried_through(own, number):
        """What was accepted is only asked after, and never sent again."""
        path, body = request(number)
        key = {"Idempotency-Key": str(number)}
        accepted.append(run_id := until_answered(lambda: own.post(f"{path}?wait=0", json=body, headers=key))["run_id"])
        while (run := until_answered(lambda: own.get(f"/v1/runs/{run_id}"))).get("status") == "running":
            time.sleep(1)
        return run

    def work(first):
        with client(f"http://127.0.0.1:{port}", secret) as own:
            return [carried_through(own, number) for number in range(first, first + EACH)]

    try:
        refused = cli("serve", "--port", "0")
        assert (refused.exit_code, "running for" in refused.stderr) == (2, True)
        with ThreadPoolExecutor(CLIENTS) as threads:
            working = threads.map(work, range(0, CLIENTS * EACH, EACH))
            ends, left = [], []
            for stop, after in ((signal.SIGKILL, CLIENTS // 2), (signal.SIGTERM, CLIENTS + 5)):
                until(lambda after=after: len(accepted) >= after)
                server.send_signal(stop)
                ends.append(server.wait())
                left.append(queued(home))
                server, _ = process(port)
            results = [run for some in working for run in some]
    finally:
        server.terminate()
        server.wait()
    assert (ends, any(left), queued(home)) == ([-signal.SIGKILL, 0], True, 0)
    for number, run in enumerate(results):
        if claim := request(number)[1].get("claim"):
            assert (run["conclusion"]["status"], run["conclusion"]["text"]) == ("supported", claim)
        else:
            assert (run["status"], run["preview"]["changes"][0]["path"]) == ("awaiting_approval", f"{number}.txt")
    outcomes = sql(home, "SELECT run_id FROM entries WHERE kind LIKE 'outcome.%'")
    assert sorted(run_id for (run_id,) in outcomes) == sorted(accepted)
    verified = json.loads(cli("verify", "--json").stdout)
    assert (verified["intact"], verified["runs"], len(results)) == (True, CLIENTS * EACH, CLIENTS * EACH)


def test_schemathesis_finds_no_server_error_and_no_answer_outside_the_schema(home, workspace, tmp_path):
    secret = token(write_home(home, [{"reply": plan(("make_dir", {"path": "new"}))}]), workspace)
    checks = (
        "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,ignored_auth"
    )
    with Running(home) as server:
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{server.url}/openapi.json",
            "--checks",
            checks,
        ]
        command += ["-H", f"Authorization: Bearer {secret}", "--seed", "1", "--generation-database", "none"]
        command += ["--max-examples", os.environ.get("IRIS_TEST_EXAMPLES", "15"), "--request-timeout", "60"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-6000:]
    assert sql(home, "SELECT count(*) FROM entries WHERE kind = 'outcome.awaiting_approval'")[0][0]
