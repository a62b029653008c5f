"""A PDF of 100 pages beside one of 1,000."""

import json
import random
import tracemalloc
from pathlib import Path
from statistics import mean, median

from support import pdf

from benchmarks.harness import Bench, timed
from irisgate.documents.material import Material
from irisgate.documents.read import read_file

_SIZES = (100, 1000)
_LINES_A_PAGE = 40
_CLAIMS = 40
_ROUNDS = 7
_WHO = ["tenant", "landlord", "contractor", "supplier", "auditor", "carrier", "insurer", "agent"]
_DOES = ["inspect", "repair", "replace", "clean", "insure", "deliver", "test", "store"]
_WHAT = ["boiler", "lift", "roof", "meter", "pump", "gate", "alarm", "generator", "crane", "tank"]


def run(bench: Bench) -> None:
    written = [_write(bench.scratch / f"{pages}.pdf", pages) for pages in _SIZES]
    figures = {"indexing, s": _indexing_seconds([path for path, _ in written])}
    for path, claims in written:
        tracemalloc.start()
        _index(path)
        measured = {"indexing, MB": tracemalloc.get_traced_memory()[1] / 1e6}
        tracemalloc.stop()
        _, *warm = (bench.iris("check", "--claim", claim, path) for claim in claims[_CLAIMS:])
        measured["one claim, a warm command, s"] = median(command.seconds for command in warm)
        batch = bench.scratch / "claims.jsonl"
        batch.write_text("\n".join(json.dumps({"claim": c, "sources": [str(path)]}) for c in claims[:_CLAIMS]))
        measured["each claim of a batch, s"] = bench.iris("check", "--batch", batch).seconds / _CLAIMS
        for name, value in measured.items():
            figures.setdefault(name, []).append(value)
    for name, (small, large) in figures.items():
        limit = _SIZES[1] / _SIZES[0] if name.startswith("indexing") else 2
        figure = f"{large:.2f} at {_SIZES[1]:,} pages; {small:.2f} at {_SIZES[0]}; {large / small:.1f} times"
        bench.report(name, figure, f"at most {limit:g}", round(large / small, 1) <= limit)


def _write(path: Path, pages: int) -> tuple[Path, list[str]]:
    """A PDF, and claims that it supports."""
    rng = random.Random(pages)
    content = [[_sentence(rng) for _ in range(_LINES_A_PAGE)] for _ in range(pages)]
    path.write_bytes(pdf(*content))
    return path, [rng.choice(page).replace(" shall ", " must ") for page in rng.sample(content, _CLAIMS + 6)]


def _indexing_seconds(paths: list[Path]) -> list[float]:
    """The sizes take turns, and each turn reads as many pages, so that a busy spell slows both alike."""
    rounds = [
        [mean(timed(_index, path) for _ in range(_SIZES[-1] // n)) for path, n in zip(paths, _SIZES, strict=True)]
        for _ in range(_ROUNDS)
    ]
    return [median(times) for times in zip(*rounds, strict=True)]


def _sentence(rng: random.Random) -> str:
    site = "".join(rng.choice("bdgklmnprstv") + rng.choice("aeiou") for _ in range(3)).title()
    duty = f"{rng.choice(_WHO)} shall {rng.choice(_DOES)} the {rng.choice(_WHAT)}"
    return f"The {duty} at the {site} site within {rng.randint(2, 90)} days of notice."


def _index(path: Path) -> Material:
    return Material([read_file(str(path))])
