"""`check --batch` beside the stock use of its judge, and what 8-bit weights change."""

import json

from benchmarks.harness import Bench, download_models, made_by


def run(bench: Bench) -> None:
    if bench.options.claims is None:
        return bench.report("check --batch", "not run: give --claims FILE")
    batch = bench.scratch / "claims.jsonl"
    lines = bench.options.claims.read_bytes().splitlines()[: bench.options.lines]
    batch.write_bytes(b"\n".join(lines))
    download_models()
    ours = bench.iris("check", "--batch", batch)
    gigabytes = bench.gigabytes(ours)
    bench.iris("unload")
    reports = [json.loads(line) for line in ours.output.splitlines()]
    bench.ratio(
        f"{len(lines)} lines, cold", ours.seconds, "stock", bench.python("-m", "benchmarks.stock", batch).seconds, 5
    )
    bench.under("peak memory", gigabytes, 2, "GB")
    bench.iris("verify")

    from benchmarks.stock import Judge

    stock, scored = Judge(), {}
    for report in reports:
        for asked, reply in (call for (call,) in bench.calls(report["run_id"]) if made_by("judge", call[1])):
            for pair, scores in zip(asked["pairs"], json.loads(reply["text"])["scores"], strict=True):
                if scores:
                    scored[pair["evidence"], pair["claim"]] = _verdict(scores["supported"], scores["contradicted"])
    exact = {pair: stock.score(*pair) for pair in scored}
    changed = sum(scored[pair] != _verdict(s["entailment"], s["contradiction"]) for pair, s in exact.items())
    figure = f"{changed} of {len(scored)} pairs ({changed / len(scored):.1%}) differ from stock float32"
    return bench.report("verdicts", figure, "at most 2%", changed <= 0.02 * len(scored))


def _verdict(supported: float, contradicted: float) -> str:
    return "supported" if supported >= 0.5 else "contradicted" if contradicted >= 0.5 else "neither"
