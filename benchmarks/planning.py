"""How often a request in words has the right effect, and what retries, slot 2 and grounding each change.

A case has `files`, a `request` and what to `expect`: "asks", or the new text of each changed file, with null for one
that is gone. The output of a read must hold all that the case `shows`, and nothing that it `hides`.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from irisgate import ActionRun, Iris

Case = dict[str, Any]


def attempt(iris: Iris, case: Case, propose: Callable[[Path], ActionRun]) -> tuple[str, ActionRun]:
    """What came of a proposal on the case's files, with any change approved."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path, text in case["files"].items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8")
        before, run = _texts(folder), propose(folder)
        offered = run.status == "awaiting_approval"
        result = iris.approve(run.run_id, run.preview.digest) if offered and run.preview else run
        after = _texts(folder)
    if case["expect"] == "asks" and run.status in {"cannot_plan", "conflict", "denied"}:
        return "right", run
    if result.status != "executed":
        return result.status, run
    if case["expect"] != "asks":
        expected = {path: text.rstrip("\n") for path, text in (before | case["expect"]).items() if text is not None}
        shown = "\n".join(output.text for output in result.outputs)
        fits = all(text in shown for text in case.get("shows", ())) and not any(
            t in shown for t in case.get("hides", ())
        )
        if after == expected and fits:
            return "right", run
    return "wrong change" if offered else "wrong read", run


def in_words(iris: Iris, case: Case) -> tuple[str, ActionRun]:
    return attempt(iris, case, lambda folder: iris.propose(case["request"], folder))


def guards(iris: Iris, case: Case, outcome: str, run: ActionRun) -> list[str]:
    """What made a difference. A plan that was stopped is carried out anyway, to see what it would have done."""
    entries = iris._engine.store.read(run.run_id)
    found = [f"a retry, then {outcome}"] * any(entry.envelope.kind.startswith("failure.") for entry in entries)
    if run.plan and run.status in {"conflict", "cannot_plan"}:
        plan = run.plan.model_dump()
        anyway, _ = attempt(iris, case, lambda folder: iris.propose(plan=plan, workspace=folder))
        stopped = "a right plan" if anyway == "right" else "a wrong change" if anyway == "wrong change" else "another"
        found.append(f"{'slot 2' if run.status == 'conflict' else 'grounding'} stopped {stopped}")
    return found


def _texts(folder: Path) -> dict[str, str]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8").rstrip("\n") for path in files}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.planning", description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--errors", action="store_true", help="show each case that is not right; only for tuning")
    options, counts = parser.parse_args(), Counter[str]()
    with tempfile.TemporaryDirectory() as home, Iris(home=home) as iris:
        for case in map(json.loads, options.cases.read_bytes().splitlines()):
            outcome, run = in_words(iris, case)
            counts.update(["cases", outcome, *guards(iris, case, outcome, run)])
            counts["clear requests"] += case["expect"] != "asks"
            if options.errors and outcome != "right":
                plans = [
                    [(step.action, step.args) for step in plan.steps] for plan in (run.plan, run.second_plan) if plan
                ]
                print(f"{outcome}: {case['request']}\n    {run.message}\n    {plans}", flush=True)
    for name, count in counts.most_common():
        print(f"{count:5}  {name}")


if __name__ == "__main__":
    main()
