"""Running and timing commands in a home of their own, and printing figures."""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from support import resident_processes

from irisgate.config import Config
from irisgate.models.download import locate

EXAMPLES = Path(__file__).parents[1] / "examples"
# Released, withheld, blocked or waiting. Any other code is a fault, and its time would mean nothing.
_FINISHED = {0, 3, 4, 5}


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_bytes: int
    output: str


def model_folder(entry: str) -> Path:
    return locate(Config().models[entry], None)


def download_models() -> None:
    for entry in Config().models:
        model_folder(entry)


def made_by(entry: str, reply: dict[str, Any]) -> bool:
    return bool(reply["model"] == Config().models[entry].model)


def timed(call: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


class Bench:
    """Its resident models are its own, so the user's are neither used nor stopped."""

    def __init__(self, scratch: Path, options: argparse.Namespace) -> None:
        self.scratch = scratch
        self.options = options
        self.home = scratch / "home"
        self.missed = False
        os.environ.pop("IRIS_RESIDENT", None)
        os.environ.update(IRIS_HOME=str(self.home), XDG_RUNTIME_DIR=str(scratch))

    def python(self, *arguments: object) -> Finished:
        output, errors = self.scratch / "stdout", self.scratch / "stderr"
        with output.open("w") as out, errors.open("w") as err:
            start = time.perf_counter()
            command = [sys.executable, *map(str, arguments)]
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in _FINISHED:
            raise RuntimeError(f"{command} exited with {process.returncode}: {errors.read_text()[-2000:]}")
        return Finished(seconds, usage.ru_maxrss * 1024, output.read_text())

    def iris(self, *arguments: object) -> Finished:
        return self.python("-m", "irisgate", *arguments)

    def gigabytes(self, command: Finished) -> float:
        """The peak of a command, and of each resident model that it left."""
        total = command.peak_bytes
        for process in resident_processes(self.scratch):
            total += 1024 * int(Path(f"/proc/{process}/status").read_text().partition("VmHWM:")[2].split()[0])
        return total / 1e9

    def calls(self, run_id: str) -> list[list[tuple[dict[str, Any], dict[str, Any]]]]:
        """Each batch that a run sent to a model, as the ledger has it: what each worker asked, and its reply.

        The reply has the name of its `model` added.
        """
        query = "SELECT kind, body FROM entries JOIN contents ON digest = content WHERE run_id = ? ORDER BY sequence"
        with closing(sqlite3.connect(self.home / "ledger.db")) as ledger:
            rows = [(kind, json.loads(body)) for kind, body in ledger.execute(query, [run_id])]
        return [
            [
                (asked, reply | {"model": answer["model"]["model"]})
                for asked, reply in zip(body["workers"].values(), answer["replies"], strict=True)
            ]
            for (kind, body), (_, answer) in pairwise(rows)
            if kind.startswith("call.")
        ]

    def report(self, what: str, figure: str, target: str = "", met: bool = True) -> None:
        self.missed = self.missed or not met
        verdict = f"  [{target}: {'met' if met else 'MISSED'}]" if target else ""
        print(f"  {what:34}{figure}{verdict}", flush=True)

    def ratio(self, what: str, ours: float, baseline: str, theirs: float, least: float) -> None:
        figure = f"{ours:.1f} s; {baseline} {theirs:.1f} s; {theirs / ours:.1f} times as fast"
        self.report(what, figure, f"at least {least:g}", theirs / ours >= least)

    def under(self, what: str, value: float, limit: float, unit: str) -> None:
        self.report(what, f"{value:.2f} {unit}", f"under {limit:g}", value < limit)
