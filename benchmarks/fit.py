"""Fits the weights in `deliberation/support.py` to labelled files, and prints them.

It is a logistic regression. A draft counts as its weakest claim, and a question as its best answer. The good and the
bad rows of each file weigh the same, so that no file's share of either is learnt.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from irisgate.deliberation import produce, verify
from irisgate.deliberation.support import LEAST_TO_FOLLOW, Answering, Signals, answer_features, features
from irisgate.engine.batch import read_lines, run_batch
from irisgate.engine.core import Caller, Engine

# A file with fewer rows than this weighs less.
_FULL_WEIGHT = 70
_RIDGE = 0.005
# Answering a question that has no answer costs this many times as much as withholding one that has.
_WRONG_ANSWER = 2


@dataclass(frozen=True)
class Example:
    """`options` holds the features of each claim or answer of one row."""

    file: str
    good: bool
    options: list[list[float]]


def analyses(path: Path) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Each row, with the gate's analysis of it. No claim or answer is spared a closer look for seeming hopeless."""
    verify.HOPELESS, verify.SETTLED, produce.within_reach = 0, 0.9, lambda *_: True
    produce.Producers._ask = lambda *_: None  # The reader's answers are enough, and take a tenth of the time.
    engine = Engine()
    policy = engine.config.deliberation.model_copy(update={"effort": "standard"})
    engine.config = engine.config.model_copy(update={"deliberation": policy})
    lines = path.read_text(encoding="utf-8").strip().split("\n")
    command = "check" if "claim" in json.loads(lines[0]) else "ask"
    results = run_batch(engine, command, str(path), read_lines(command, lines), Caller("fit"))
    for line, result in zip(lines, results, strict=True):
        if not isinstance(result.outcome, str) and (found := engine.store.read(result.outcome.run_id, "analysis")):
            yield json.loads(line), found[-1].content


def examples(file: str, row: dict[str, Any], analysis: dict[str, Any]) -> Iterator[tuple[str, Example]]:
    """A draft of which code settled or refused a claim says nothing about the weights."""
    if "answers" in row:
        answers = [Answering(**given) for given in analysis["answering"] if given]
        if options := [answer_features(answer) for answer in answers if answer.follows >= LEAST_TO_FOLLOW]:
            yield "ANSWERING", Example(file, bool(row["answers"]), options)
        return
    pairs = list(zip(analysis["claims"], analysis["signals"], strict=True))
    if any(
        claim["terms"]["support"] == 0 or (given is None and claim["verdict"] != "supported") for claim, given in pairs
    ):
        return
    if signals := [Signals(**given) for _, given in pairs if given]:
        good = row["label"] == "supported"
        yield "ALONE", Example(file, good, [features(one.model_copy(update={"second": None})) for one in signals])
        if consulted := [features(one) for one in signals if one.second]:
            yield "CONSULTED", Example(file, good, consulted)


def fit(rows: Sequence[Example], sizes: Counter[tuple[str, bool]], *, weakest: bool) -> tuple[float, ...]:
    """`sizes` counts all the good and the bad rows of each file, with those that gave no example."""
    values = torch.tensor([option for row in rows for option in row.options], dtype=torch.float64)
    owners = torch.tensor([place for place, row in enumerate(rows) for _ in row.options])
    labels = torch.tensor([float(row.good) for row in rows], dtype=torch.float64)
    whole = {file: min(1, (sizes[file, True] + sizes[file, False]) / _FULL_WEIGHT) for file, _ in sizes}
    shares = torch.tensor([whole[row.file] / sizes[row.file, row.good] for row in rows], dtype=torch.float64)
    shares *= 1 if weakest else 1 + (_WRONG_ANSWER - 1) * (1 - labels)
    weights = torch.zeros(values.shape[1], dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.Adam([weights], lr=0.02)
    for _ in range(1500):
        optimiser.zero_grad()
        logits = labels.scatter_reduce(0, owners, values @ weights, "amin" if weakest else "amax", include_self=False)
        loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, labels, shares, reduction="sum")
        (loss + _RIDGE * weights[1:].square().sum()).backward()
        optimiser.step()
    return tuple(round(weight, 3) for weight in weights.tolist())


def weights_of(found: Sequence[tuple[str, dict[str, Any], dict[str, Any]]]) -> dict[str, tuple[float, ...]]:
    sizes = Counter((file, bool(row.get("answers")) or row.get("label") == "supported") for file, row, _ in found)
    named = [pair for entry in found for pair in examples(*entry)]
    return {
        name: fit([example for own, example in named if own == name], sizes, weakest=name != "ANSWERING")
        for name in dict.fromkeys(name for name, _ in named)
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fit", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="rows as for `iris eval`, none of which will be reported")
    found = [(str(path), *pair) for path in parser.parse_args().files for pair in analyses(path)]
    for name, weights in weights_of(found).items():
        print(f"{name} = {weights}")


if __name__ == "__main__":
    main()
