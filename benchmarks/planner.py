"""How often the planner is right with 8-bit weights, and with the float32 weights that they stand for."""

import json

from benchmarks.harness import Bench
from benchmarks.planning import in_words
from irisgate import Iris
from irisgate.config import Config


def run(bench: Bench) -> None:
    cases = [json.loads(line) for line in bench.options.requests.read_bytes().splitlines()]
    spec, right = Config().models["generator"], {}
    for quantise in ("true", "false"):
        config = bench.scratch / "config.toml"
        config.write_text(f'[models.generator]\nmodel="{spec.model}"\nrevision="{spec.revision}"\nquantise={quantise}')
        with Iris(config) as iris:
            wrong = [case["request"] for case in cases if in_words(iris, case)[0] != "right"]
        right[quantise] = len(cases) - len(wrong)
        for request in wrong:
            bench.report(f"wrong with quantise = {quantise}", request)
    figure = f"{right['true']} of {len(cases)}; float32 {right['false']}"
    bench.report("right", figure, "no fewer", right["true"] >= right["false"])
