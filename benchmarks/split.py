"""Divides a labelled file by its groups, into rows to tune on and rows to report."""

import argparse
import hashlib
import json
from collections import Counter
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.split", description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("rows", type=int, help="the least number of rows to report")
    parser.add_argument("folder", type=Path, help="gets the folders tune and report")
    options = parser.parse_args()
    lines = [(str(json.loads(line)["group"]), line) for line in options.file.read_bytes().splitlines(keepends=True)]
    sizes, reported = Counter(group for group, _ in lines), set()
    for group in sorted(sizes, key=lambda group: hashlib.sha256(group.encode()).hexdigest()):
        if sum(sizes[chosen] for chosen in reported) < options.rows:
            reported.add(group)
    for part in ("tune", "report"):
        (options.folder / part).mkdir(parents=True, exist_ok=True)
        chosen = [line for group, line in lines if (group in reported) == (part == "report")]
        (options.folder / part / options.file.name).write_bytes(b"".join(chosen))


if __name__ == "__main__":
    main()
