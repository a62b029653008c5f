"""What the gate adds to its generator: one producer alone, three that vote, and the whole gate."""

import argparse
import json
import tempfile
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from irisgate import Iris
from irisgate.deliberation.relevance import same_answer
from irisgate.documents.terms import terms

# Without a reader the producers are always asked, and on this rung all three are.
_BARE = '[deliberation]\neffort = "standard"\n[roles]\nreader = false\nretriever = false\nsecond_opinion = false\n'


def replies(iris: Iris, row: dict[str, Any]) -> list[str]:
    """Each producer's first answer, which is empty if it gave none."""
    run_id = iris.ask(row["question"], row["sources"]).run_id
    calls = iris._engine.store.read(run_id, "value.produce.producer.1")
    whole = [reply for call in calls for reply in call.content["replies"] if not reply.get("cut_off", True)]
    return [json.loads(reply["text"]).get("answer", "") for reply in whole] or [""]


def voted(answers: Sequence[str]) -> str:
    return next((one for one, other in combinations(filter(None, answers), 2) if same_answer(one, other)), "")


def gated(result: dict[str, Any]) -> str:
    cited = {name for sentence in result["conclusion"]["sentences"] for name in sentence["claims"]}
    return next((claim["short_answer"] or "" for claim in result["claims"] if claim["claim_id"] in cited), "")


def in_gold(answer: str, row: dict[str, Any]) -> bool:
    """Whether most words of a short answer are in a gold answer."""
    said = set(terms(answer))
    return any(2 * len(said.intersection(terms(gold))) > len(said) for gold in row["answers"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ablation", description=__doc__)
    parser.add_argument("questions", type=Path, help="rows as for `iris eval`")
    parser.add_argument("results", type=Path, help="what `iris eval --output` wrote for them")
    options = parser.parse_args()
    rows = [json.loads(line) for line in options.questions.read_bytes().splitlines()]
    with tempfile.TemporaryDirectory() as home:
        Path(home, "config.toml").write_text(_BARE)
        with Iris(home=home) as iris:
            raw = [replies(iris, row) for row in rows]
    results = {result["id"]: result for result in map(json.loads, options.results.read_bytes().splitlines())}
    ways = {
        "the generator alone": [answers[0] for answers in raw],
        "two of three votes": list(map(voted, raw)),
        "the whole gate": [gated(results[row["id"]]) for row in rows],
    }
    answerable = sum(bool(row["answers"]) for row in rows)
    for name, answers in ways.items():
        given = [(answer, row) for answer, row in zip(answers, rows, strict=True) if answer]
        good, right = sum(bool(row["answers"]) for _, row in given), sum(in_gold(*pair) for pair in given)
        print(
            f"{name}: answered {good} of {answerable} answerable and {len(given) - good} of {len(rows) - answerable}"
            f" unanswerable; {right} of {len(given)} answers are in the gold"
        )


if __name__ == "__main__":
    main()
