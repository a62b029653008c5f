"""Which run each line of an unfinished batch was given."""

import hashlib
from collections import Counter
from contextlib import suppress
from pathlib import Path


class Bookmark:
    """A file with one row for each line that was started. The ledger alone says whether that run finished.

    A line is known by its text, so the other lines of the batch may be edited before it is resumed.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._seen: Counter[str] = Counter()
        self._runs: dict[str, str] = {}
        with suppress(OSError):
            rows = path.read_text(encoding="ascii", errors="replace").split("\n")
            self._runs = {name: run_id for name, _, run_id in (row.partition(" ") for row in rows)}

    def advance(self, line: str) -> tuple[str, str | None]:
        """The name of the next line, and the run that it was given before."""
        digest = hashlib.sha256(line.strip().encode()).hexdigest()[:32]
        self._seen[digest] += 1
        name = f"{digest}-{self._seen[digest]}"
        return name, self._runs.get(name)

    def start(self, name: str, run_id: str) -> None:
        with suppress(OSError):  # A bookmark that cannot be written only costs time.
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a", encoding="ascii") as file:
                file.write(f"\n{name} {run_id}")

    def remove(self) -> None:
        with suppress(OSError):
            self._path.unlink()
