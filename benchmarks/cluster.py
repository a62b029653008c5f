"""A cluster on one machine: its scaling with a stand-in of fixed latency, its faults, and the real judge's verdicts."""

import json
import os
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cluster.fleet import Fleet, Temporal, drill, fees, kill_at_work, rows
from servers import Postgres

from benchmarks.harness import Bench, download_models
from benchmarks.server import request
from irisgate.config.ledger import URL_VARIABLE

LATENCY, LINES_FOR_EACH = 1.0, 30
FAULTY_LINES, REAL_LINES = 1000, 16


def run(bench: Bench) -> None:
    postgres, temporal = Postgres(bench.scratch / "postgres"), Temporal(bench.scratch / "temporal")

    @contextmanager
    def fleet(name: str) -> Iterator[Fleet]:
        os.environ[URL_VARIABLE] = postgres.url(postgres.empty_database(), "iris_owner")
        made = Fleet(bench.scratch / name, temporal)
        try:
            yield made
        finally:
            made.stop()
            del os.environ[URL_VARIABLE]

    try:
        rates = []
        for workers, seconds, lines in ((1, LATENCY, LINES_FOR_EACH), (4, LATENCY, 4 * LINES_FOR_EACH), (4, 0, 400)):
            with fleet(f"scale-{workers}-{lines}") as made:
                rates.append(rate := _rate(made, workers, seconds, lines))
                entries = rows("SELECT count(*) FROM entries")[0][0] / lines
                bench.report(
                    f"{workers} at {seconds:g} s a call", f"{rate:.2f} lines a second, {entries:.0f} entries each"
                )
        bench.report("four against one", f"{rates[1] / rates[0]:.2f} times", "at least 3.2", rates[1] / rates[0] >= 3.2)
        page = max(temporal.run("workflow", "list"), key=lambda one: int(one.get("historyLength", 0)))
        bench.report("the largest history", f"{page['historyLength']} events, {int(page['historySizeBytes']):,} bytes")
        for name in ("kill", "restart"):
            with fleet(name) as made:
                made.start(3, seconds=0.02)
                _, again = drill(made, FAULTY_LINES, [lambda name=name, made=made: _strike(name, made)])
                bench.report(f"{name}, {FAULTY_LINES:,} lines", f"one result each, ledger intact, {again} tried again")
        with fleet("real") as made:
            _real_judge(bench, made)
    finally:
        temporal.kill()
        postgres.stop()


def _rate(fleet: Fleet, workers: int, seconds: float, lines: int) -> float:
    """Of the whole command, its start included."""
    fleet.start(workers, seconds=seconds)
    home, path = fleet.home("client"), fees(fleet.folder / "batch.jsonl", lines)
    started = time.perf_counter()
    with fleet.spawn(home, "check", "--batch", path, "--cluster") as batch:
        assert len(batch.stdout.readlines()) == lines
    assert batch.returncode == 0
    return lines / (time.perf_counter() - started)


def _strike(name: str, fleet: Fleet) -> None:
    if name == "kill":
        kill_at_work(fleet)
    else:
        fleet.temporal.kill()
        fleet.temporal.start()


def _real_judge(bench: Bench, fleet: Fleet) -> None:
    download_models()
    rng, homes = random.Random(1), [fleet.folder / name for name in ("one", "two", "client", "alone")]
    for home in homes:
        home.mkdir(parents=True)
        (home / "config.toml").write_text(fleet.settings)
    (path := fleet.folder / "batch.jsonl").write_text("\n".join(json.dumps(request(rng)) for _ in range(REAL_LINES)))
    fleet.start_in(homes[:2])
    verdicts: list[list[Any]] = []
    for home, options in ((homes[2], ["--cluster"]), (homes[3], [])):
        with fleet.spawn(home, "check", "--batch", path, *options) as batch:
            reports = [json.loads(line) for line in batch.stdout]
        verdicts.append(
            [(one["conclusion"], [(c["verdict"], c["confidence"]) for c in one["claims"]]) for one in reports]
        )
    same, kinds = sum(a == b for a, b in zip(*verdicts, strict=True)), sorted({one[0]["status"] for one in verdicts[0]})
    bench.report("real judge, same as alone", f"{same} of {REAL_LINES}; {', '.join(kinds)}", "all", same == REAL_LINES)
