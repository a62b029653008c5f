"""A real Temporal server on loopback, and workers as processes with homes of their own."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

import psycopg
from servers import free_port, program, until
from support import text, write_home

IRIS = [sys.executable, "-m", "irisgate"]


class Temporal:
    def __init__(self, folder):
        self.folder, self.address = folder, f"127.0.0.1:{free_port()}"
        folder.mkdir(parents=True, exist_ok=True)
        self.start()

    def start(self):
        options = [
            "--headless",
            "--port",
            self.address.rpartition(":")[2],
            "--db-filename",
            self.folder / "temporal.db",
        ]
        with (self.folder / "log").open("a") as log:
            command = [program("temporal"), "server", "start-dev", *options, "--log-level", "error"]
            self._process = subprocess.Popen(command, stdout=log, stderr=log)
        until(
            lambda: self._process.poll() is not None or self.run("operator", "namespace", "describe", "-n", "default")
        )
        assert self._process.poll() is None, (self.folder / "log").read_text()[-2000:]

    def kill(self, *, forget=False):
        self._process.kill()
        self._process.wait()
        for path in self.folder.glob("temporal.db*") if forget else ():
            path.unlink()

    def run(self, *arguments):
        command = [program("temporal"), *arguments, "--address", self.address, "--output", "json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        return None if done.returncode else json.loads(done.stdout or "{}")


class Fleet:
    """The ledger is the one in IRIS_LEDGER_URL. Each fleet has a task queue of its own."""

    def __init__(self, folder, temporal, settings=""):
        self.folder, self.temporal, self.workers = folder, temporal, []
        self.settings = f'[cluster]\naddress = "{temporal.address}"\ntask_queue = "{folder.name}"\n{settings}\n'

    def home(self, name, *script, seconds=0, config=""):
        home = write_home(self.folder / name, *script, config=f"{config}\n{self.settings}")
        (home / "judge.json").write_text(
            json.dumps(json.loads((home / "judge.json").read_text()) | {"seconds": seconds})
        )
        return home

    def start(self, count, *script, seconds=0):
        homes = [self.home(f"worker-{len(self.workers) + n}", *script, seconds=seconds) for n in range(count)]
        return self.start_in(homes)

    def start_in(self, homes):
        started = [self.spawn(home, "worker", "--json") for home in homes]
        self.workers += started
        for worker in started:
            with worker.stdout:
                assert worker.stdout.readline(), "the worker did not start"
        return started

    def spawn(self, home, *arguments):
        with (home / "stderr").open("a") as log:
            command, environment = [*IRIS, *map(str, arguments)], os.environ | {"IRIS_HOME": str(home)}
            return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, env=environment, text=True)

    def stop(self):
        for worker in self.workers:
            with suppress(ProcessLookupError):
                worker.send_signal(signal.SIGKILL)
            worker.wait()


def fees(path, count):
    """A batch in which each line has a claim of its own."""
    lines = (
        {"id": n, "claim": f"The fee is {n} euros.", "sources": [text(f"The fee is {n} euros.")]} for n in range(count)
    )
    path.write_text("\n".join(map(json.dumps, lines)))
    return path


def rows(query):
    with psycopg.connect(os.environ["IRIS_LEDGER_URL"]) as connection:
        return connection.execute(query).fetchall()


def results_by_run():
    """How many results each run has in the ledger, and how many tries."""
    ended = "kind LIKE 'outcome.%' AND kind <> 'outcome.queued'"
    counts = f"count(*) FILTER (WHERE {ended}), count(*) FILTER (WHERE kind LIKE 'request.%') - 1"
    return {
        run_id: (results, tries) for run_id, results, tries in rows(f"SELECT run_id, {counts} FROM entries GROUP BY 1")
    }


def drill(fleet, count, mishaps):
    """Run a batch, and let each mishap strike in turn. It gives the results, and the number of runs tried twice."""
    home = fleet.home("client")
    batch, results = fleet.spawn(home, "check", "--batch", fees(fleet.folder / "batch.jsonl", count), "--cluster"), []
    strikes = {count * (place + 1) // (len(mishaps) + 3): mishap for place, mishap in enumerate(mishaps)}
    with batch:
        for line in batch.stdout:
            results.append(json.loads(line))
            strikes.get(len(results), lambda: None)()
    assert batch.returncode == 0, (home / "stderr").read_text()
    assert [(one["id"], one["conclusion"]["text"]) for one in results] == [
        (n, f"The fee is {n} euros.") for n in range(count)
    ]
    kept = results_by_run()
    assert {run_id: ends for run_id, (ends, _) in kept.items()} == {one["run_id"]: 1 for one in results}
    assert len(kept) == count
    with fleet.spawn(home, "verify", "--json") as verify:
        assert json.load(verify.stdout)["intact"]
    return results, sum(tries > 1 for _, tries in kept.values())


def kill_at_work(fleet):
    """A worker that holds a run. It is frozen first, so that this is sure."""
    worker, last = (
        fleet.workers[0],
        "SELECT DISTINCT ON (run_id) run_id, kind FROM entries ORDER BY run_id, sequence DESC",
    )
    others = [other for other in fleet.workers[1:] if other.poll() is None]

    def all_at_work():
        for one in (worker, *others):
            one.send_signal(signal.SIGSTOP)
        busy = sum(not kind.startswith(("outcome.", "fault.")) for _, kind in rows(last)) > len(others)
        worker.send_signal(signal.SIGKILL if busy else signal.SIGCONT)
        for other in others:
            other.send_signal(signal.SIGCONT)
        return busy

    until(all_at_work)
