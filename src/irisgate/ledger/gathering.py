"""Taking the reads that passed into the chain, once, as one run."""

import json
import shutil
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError
from ulid import ULID

from irisgate.frozen import Frozen
from irisgate.ledger.entry import SYSTEM, Draft, stamp
from irisgate.ledger.passed import folder_in
from irisgate.ledger.store import Store


class _Read(Frozen):
    time_ns: int
    actor: str
    tool: str
    detail: str


class _Passed(Frozen):
    """A file that a crash left empty or in part counts as `unreadable`."""

    reads: int
    unreadable: int


def gather(store: Store, home: Path) -> None:
    """The files first move to a folder that is named after their run, so that a crash loses and doubles none."""
    folder = folder_in(home)
    if not folder.is_dir() or not any(path.suffix != ".partial" for path in folder.iterdir()):
        return
    with store.explained(), suppress(Timeout), FileLock(home / "locks" / "passed", blocking=False):
        (batch := folder / str(ULID())).mkdir()
        for path in folder.glob("*.json"):
            path.rename(batch / path.name)
        for batch in sorted(path for path in folder.iterdir() if path.is_dir()):
            if (files := sorted(batch.iterdir())) and not store.envelopes(batch.name):
                _record(store, batch.name, files)
            shutil.rmtree(batch)


def _record(store: Store, run_id: str, files: list[Path]) -> None:
    with store.writing() as writer:
        words = f"{len(files):,} read{'s' * (len(files) > 1)} that passed"
        writer.add(Draft(run_id, 1, "request.read", SYSTEM, json.dumps({"words": words}).encode()))
        reads = 0
        for path in files:
            with suppress(ValidationError):
                read = _Read.model_validate_json(path.read_bytes())
                body = read.model_dump_json(include={"tool", "detail"}).encode()
                time = stamp(datetime.fromtimestamp(read.time_ns / 1e9, UTC))
                writer.add(Draft(run_id, reads + 2, "passed", read.actor, body, time=time))
                reads += 1
        totals = _Passed(reads=reads, unreadable=len(files) - reads)
        writer.add(Draft(run_id, reads + 2, "outcome.passed", SYSTEM, totals.model_dump_json().encode()))
