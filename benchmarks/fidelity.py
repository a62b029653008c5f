"""Whether preview and commit do what a shell command does on a plain copy, and whether undo takes it back.

Both runs are in the sandbox, on a throwaway tree. Each command that departs is listed with its cause.
"""

import argparse
import json
import os
import re
import shutil
import stat
import tempfile
import threading
from collections import Counter
from pathlib import Path

from benchmarks import trees
from irisgate import ActionRun, Iris
from irisgate.actions.sandbox import overlay
from irisgate.actions.sandbox.bubblewrap import Cell
from irisgate.actions.workspace import Workspace
from irisgate.config import Sandbox

_SECONDS = 3
Tree = dict[str, tuple[int, str | bytes | None]]


class _WithoutOverlay(Cell):
    def _start(self, bwrap: str) -> list[str]:
        return [bwrap, *self._arguments(["--bind", *[str(self._workspace.root)] * 2])]


def snapshot(root: Path) -> Tree:
    """Each path with its type and mode, and its bytes or its target."""
    found: Tree = {}
    for path in [root, *(Path(folder, name) for folder, *listed in os.walk(root) for name in sum(listed, []))]:  # noqa: RUF017
        mode = path.lstat().st_mode
        content = os.readlink(path) if stat.S_ISLNK(mode) else path.read_bytes() if stat.S_ISREG(mode) else None
        found[str(path.relative_to(root))] = mode, content
    return found


def compare(iris: Iris, scratch: Path, command: str) -> tuple[str, str]:
    """The outcome, and its cause if it departs."""
    root, original = scratch / "work", scratch / "original"
    for folder in (root, original):
        overlay.remove(folder)
    trees.build(original, command)

    def fresh() -> Tree:
        overlay.remove(root)
        return snapshot(shutil.copytree(original, root, symlinks=True))

    def plainly() -> Tree:
        fresh()
        _WithoutOverlay(Workspace(root), scratch / "cell", Sandbox(seconds=_SECONDS)).run(command, threading.Event())
        overlay.remove(scratch / "cell")
        return snapshot(root)

    expected, before = plainly(), fresh()
    run = iris.run(command, root)
    if failed := run.message.startswith("The command exited") and expected != before:
        run = iris.run(f"({command}\n); true", root)
    if snapshot(root) != before:
        return "the dry run changed the tree", ""
    applied = run.status == "awaiting_approval" and _approved(iris, run)
    got = snapshot(root)
    if applied and not (_approved(iris, iris.undo(run.run_id)) and snapshot(root) == before):
        return "undo did not restore the tree", ""
    if got == expected:
        return ("same change" + ", once its exit code is ignored" * failed if applied else "no change in either"), ""
    if not applied:
        return "refused", run.message
    differing = ", ".join(sorted(path for path in got | expected if got.get(path) != expected.get(path))[:3])
    return ("two plain runs differ too" if plainly() != expected else "different"), differing


def _approved(iris: Iris, run: ActionRun) -> bool:
    return run.preview is not None and iris.approve(run.run_id, run.preview.digest).status == "executed"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fidelity", description=__doc__)
    parser.add_argument("commands", type=Path, help="JSON Lines, each with an id and a command")
    outcomes = Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        (scratch / "config.toml").write_text(f"[actions.sandbox]\nseconds = {_SECONDS}")
        with Iris(scratch / "config.toml", home=scratch / "home") as iris:
            for row in map(json.loads, parser.parse_args().commands.read_bytes().splitlines()):
                outcome, cause = compare(iris, scratch, row["command"])
                outcomes[outcome] += 1
                if not re.match("same|no change", outcome):
                    print(f"{row['id']}: {outcome}: {cause}\n    {row['command']}", flush=True)
    for outcome, count in outcomes.most_common():
        print(f"{count:5}  {outcome}")


if __name__ == "__main__":
    main()
