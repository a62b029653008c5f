"""A check, two questions and an action, with the real models, on a copy of this folder."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

IRIS = [sys.executable, "-m", "irisgate"]


def show(title: str, expected: set[int], *arguments: str) -> None:
    """Run one command, and stop the demo if it ends in another way than the title says."""
    print(f"\n{'─' * 79}\n{title}\n$ iris {shlex.join(arguments)}\n", flush=True)
    code = subprocess.run([*IRIS, *arguments], check=False).returncode
    if code not in expected:
        sys.exit(f"The demo stops here: that command exited with {code}.")


def change_files() -> None:
    title, request = "A change is previewed, and waits for approval.", "Move the CSV files into a folder called data"
    if sys.stdin.isatty() and sys.stderr.isatty():
        show(title, {0, 4}, "do", request, "-C", "workspace")
    else:
        show(title, {5}, "do", request, "-C", "workspace")
        (run,) = json.loads(subprocess.check_output([*IRIS, "pending", "--json"]))["runs"]
        title = "Nobody is at a terminal, so the demo approves the change to its own copy, by the digest."
        show(title, {0}, "approve", run["run_id"], "--digest", run["preview"]["digest"])
    files = sorted(path.relative_to("workspace").as_posix() for path in Path("workspace").rglob("*.csv"))
    print(f"\nThe CSV files are now: {', '.join(files)}")


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="iris-demo-") as scratch:
        os.environ["IRIS_HOME"] = str(Path(scratch, "home"))
        os.chdir(shutil.copytree(Path(__file__).parent, Path(scratch, "examples")))
        show("A false statement is blocked.", {4}, "check", "--claim", "The monthly rent is 590 euros.", "documents")
        show("An answer is released with its quotes.", {0}, "ask", "Who pays for repairs to the boiler?", "documents")
        show("A question that they do not answer is withheld.", {3}, "ask", "How much is parking?", "documents")
        change_files()
        show("Every run is in the ledger.", {0}, "log")
        show("The ledger verifies.", {0}, "verify")
        show("The models stayed loaded between these commands. This frees their memory.", {0}, "unload")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
