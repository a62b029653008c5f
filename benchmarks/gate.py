"""The action gate's own time, with no model: in a small workspace and a large one, and around a shell command."""

import subprocess
from pathlib import Path
from statistics import median

from benchmarks.harness import Bench, timed
from irisgate import Iris

_TURNS = 31
_PLAN = {
    "steps": [
        {"action": "append_file", "args": {"path": "0/0.txt", "content": "more"}},
        {"action": "move", "args": {"source": "0/1.txt", "destination": "moved/"}},
        {"action": "delete", "args": {"path": "0/2.txt"}},
    ]
}


def run(bench: Bench) -> None:
    small, large = (_workspace(bench.scratch / str(files), files) for files in (100, 100_000))
    with Iris(home=bench.home) as iris:
        turns = [[_turn(iris, workspace) for workspace in (small, large)] for _ in range(_TURNS)]
    few, many = ([1000 * median(turn[size][part] for turn in turns) for part in range(3)] for size in (0, 1))
    bench.under("three steps, to the preview", few[0], 50, "ms")
    bench.report("  and their commit", f"{few[1]:.0f} ms")
    bench.under("100,000 files against 100", (many[0] + many[1]) / (few[0] + few[1]), 2, "times")
    bench.under("added to a command", few[2], 50, "ms")
    bench.report("  among 100,000 files", f"{many[2]:.0f} ms")


def _workspace(folder: Path, files: int) -> Path:
    for number in range(files):
        (folder / str(number // 100)).mkdir(parents=True, exist_ok=True)
        (folder / str(number // 100) / f"{number % 100}.txt").write_text(f"{number}\n")
    return folder


def _turn(iris: Iris, workspace: Path) -> tuple[float, float, float]:
    """Seconds to the preview, for the commit, and that `run` adds to a plain `bash -c true`."""
    runs = []
    preview = timed(lambda: runs.append(iris.propose(plan=_PLAN, workspace=workspace)))
    commit = timed(lambda: runs.append(iris.approve(runs[0].run_id, runs[0].preview.digest)))
    undo = iris.undo()
    runs.append(iris.approve(undo.run_id, undo.preview.digest))
    sandboxed = timed(lambda: runs.append(iris.run("true", workspace)))
    if failed := [run.message for run in runs[1:] if run.status != "executed"]:
        raise RuntimeError(failed[0])
    return preview, commit, sandboxed - timed(subprocess.run, ["bash", "-c", "true"])
