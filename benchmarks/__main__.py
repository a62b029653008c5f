"""Runs each part in a process of its own, so that none inherits another's memory or threads."""

import argparse
import importlib
import multiprocessing
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Bench

PARTS = ("commands", "judge", "generator", "planner", "scale", "gate", "hook", "ledger", "server", "cluster")


def run_part(name: str, options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options)
        try:
            importlib.import_module(f"benchmarks.{name}").run(bench)
        finally:
            bench.iris("unload")
    sys.exit(bench.missed)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Exits 1 if a target is missed.")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--claims", type=Path, help="claims and sources, as for `iris check --batch`")
    parser.add_argument("--lines", type=int, default=100, help="how many of its first lines to take")
    parser.add_argument("--gguf", type=Path, help="the default generator in Q4_K_M")
    parser.add_argument("--requests", type=Path, default=Path(__file__).with_name("requests.jsonl"))
    options = parser.parse_args()
    for path in (options.claims, options.gguf, options.requests):
        if path and not path.is_file():
            parser.error(f"{path} is not a file")
    failed = False
    for name in options.only:
        print(f"\n{name}", flush=True)
        process = multiprocessing.get_context("fork").Process(target=run_part, args=(name, options))
        process.start()
        process.join()
        failed = failed or process.exitcode != 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
