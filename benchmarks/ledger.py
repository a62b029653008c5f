"""A ledger of a million entries against one of a thousand, in SQLite and, if it is installed, in PostgreSQL."""

import json
import os
import random
import shutil
from collections.abc import Iterator
from itertools import count, islice
from statistics import median
from typing import Any

import sqlalchemy as sa
from servers import ROOT, Postgres
from ulid import ULID

from benchmarks.harness import EXAMPLES, Bench, timed
from irisgate import Iris
from irisgate.config.ledger import URL_VARIABLE, LedgerSettings
from irisgate.ledger import chain, tables
from irisgate.ledger.entry import Draft, Entry
from irisgate.ledger.ledger import Ledger

_SIZES = (1000, 1_000_000)
_AT_ONCE = 10_000
_APPENDS = 500
_LOGS = {
    "iris log": [],
    "iris log RUN": None,
    "  --status, with no match": ["--status", "blocked"],
    "  --actor, with no match": ["--actor", "nobody"],
    "  --before, with no match": ["--before", "2020-01-01"],
}


def run(bench: Bench) -> None:
    pattern = _pattern(bench)
    print("  SQLite")
    _compare(bench, pattern, [None, None])
    if not any(ROOT.glob(".servers/*/bin/pg_ctl")):
        return print("  PostgreSQL: not measured. .ci/run installs it.")
    print("  PostgreSQL")
    server = Postgres(bench.scratch / "postgres")
    try:
        _compare(bench, pattern, [server.url(server.empty_database(), "iris_owner") for _ in _SIZES])
    finally:
        server.stop()
        os.environ.pop(URL_VARIABLE, None)
    return None


def _compare(bench: Bench, pattern: list[Entry], urls: list[str | None]) -> None:
    few, many = (_measure(bench, pattern, size, url) for size, url in zip(_SIZES, urls, strict=True))
    rate = _SIZES[1] / many.pop("verify")
    bench.report("verify", f"{rate:,.0f} entries a second", "at least 20,000", rate >= 20_000)
    for what, large in many.items():
        unit = {"memory of verify": "MB", "append": "ms"}.get(what, "s")
        bench.report(what, f"{large:.2f} {unit} against {few[what]:.2f}", "within 2 times", large < 2 * few[what])


def _measure(bench: Bench, pattern: list[Entry], size: int, url: str | None) -> dict[str, float]:
    """Commands are whole processes. The ledger is read from the page cache."""
    shutil.rmtree(bench.home, ignore_errors=True)
    os.environ[URL_VARIABLE] = url or ""
    ledger = Ledger(bench.home, LedgerSettings(), print)
    run_id = _fill(ledger, pattern, size)
    verified = bench.iris("verify", "--json")
    if json.loads(verified.output)["entries"] != size:
        raise RuntimeError(verified.output)
    figures = {"verify": verified.seconds, "memory of verify": _peak_megabytes(bench)}
    for what, filters in _LOGS.items():
        figures[what] = median(bench.iris("log", *([run_id] if filters is None else filters)).seconds for _ in range(5))
    drafts = (Draft(str(ULID()), 1, "request.do", "user@cli", pattern[0].body) for _ in range(_APPENDS))
    figures["append"] = 1000 * median(timed(ledger.append, draft) for draft in drafts)
    ledger.close()
    return figures


def _peak_megabytes(bench: Bench) -> float:
    """The usage that a child reports includes what its parent held, so the process reads its own."""
    script = "from irisgate import Iris; assert Iris().verify().intact; print(open('/proc/self/status').read())"
    return int(bench.python("-c", script).output.partition("VmHWM:")[2].split()[0]) / 1000


def _pattern(bench: Bench) -> list[Entry]:
    """The entries of a real action, from its plan to its commit."""
    workspace = shutil.copytree(EXAMPLES / "workspace", bench.scratch / "workspace")
    with Iris(home=bench.scratch / "pattern") as iris:
        proposed = iris.propose(plan=json.loads((EXAMPLES / "plan.json").read_text()), workspace=workspace)
        iris.approve(proposed.run_id, proposed.preview.digest if proposed.preview else "")
        return iris._engine.store.read(proposed.run_id)


def _fill(ledger: Ledger, pattern: list[Entry], size: int) -> str:
    """In bulk, since a million durable appends would take most of an hour. It returns the last run's id."""
    rows = islice(_rows(pattern), size)
    while batch := list(islice(rows, _AT_ONCE)):
        with ledger.store.writing() as writer:
            writer.connection.execute(tables.entries.insert(), [entry for entry, _ in batch])
            writer.connection.execute(tables.contents.insert(), [content for _, content in batch])
        run_id = str(batch[-1][0]["run_id"])
    if ledger.database.engine.name == "postgresql":  # As autovacuum would have done while a ledger grew.
        with ledger.database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.execute(sa.text("VACUUM ANALYZE entries, contents"))
    ledger.sign()
    return run_id


def _rows(pattern: list[Entry]) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    previous, salts, positions = chain.GENESIS, random.Random(0), count(1)
    while run_id := str(ULID()):
        for entry in pattern:
            digest = chain.content_digest(salt := salts.randbytes(chain.SALT_BYTES), entry.body)
            envelope = entry.envelope._replace(
                position=next(positions), previous=previous, run_id=run_id, content=digest
            )
            previous = envelope.digest()
            yield envelope._asdict() | {"hash": previous}, {"digest": digest, "salt": salt, "body": entry.body}
