"""How often the planner is right with 8-bit weights, and with the float32 weights that they stand for."""

import json
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.harness import Bench
from irisgate import Iris
from irisgate.config import Config


def run(bench: Bench) -> None:
    cases = [json.loads(line) for line in bench.options.requests.read_bytes().splitlines()]
    spec, right = Config().models["generator"], {}
    for quantise in ("true", "false"):
        config = bench.scratch / "config.toml"
        config.write_text(f'[models.generator]\nmodel="{spec.model}"\nrevision="{spec.revision}"\nquantise={quantise}')
        with Iris(config) as iris:
            wrong = [case["request"] for case in cases if not _is_right(iris, case, bench.scratch)]
        right[quantise] = len(cases) - len(wrong)
        for request in wrong:
            bench.report(f"wrong with quantise = {quantise}", request)
    figure = f"{right['true']} of {len(cases)}; float32 {right['false']}"
    bench.report("right", figure, "no fewer", right["true"] >= right["false"])


def _is_right(iris: Iris, case: dict[str, Any], scratch: Path) -> bool:
    """`expect` is "asks", or gives the new text of each changed file, with null for one that is gone."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    for name, text in case["files"].items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    before, result = _texts(folder), iris.propose(case["request"], folder)
    if case["expect"] == "asks":
        return result.status in {"cannot_plan", "conflict", "denied"}
    if result.status == "awaiting_approval" and result.preview:
        result = iris.approve(result.run_id, result.preview.digest)
    expected = {name: text.rstrip("\n") for name, text in (before | case["expect"]).items() if text is not None}
    return result.status == "executed" and _texts(folder) == expected


def _texts(folder: Path) -> dict[str, str]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8").rstrip("\n") for path in files}
