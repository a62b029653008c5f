"""`--batch`: one result a line on standard output, and progress on standard error."""

import os
import time
from collections import Counter
from datetime import timedelta

from irisgate.engine.batch import Command, LineResult, run_batch
from irisgate.engine.deliberating import Deliberation
from irisgate.interfaces.cli.inputs import read_document
from irisgate.interfaces.cli.terminal import EXIT_CODES, Terminal, print_json


class Tally:
    """How far a batch has come. The first line that is run pays for loading the models, so it sets no pace."""

    def __init__(self, total: int, noun: str = "lines") -> None:
        self.noun = noun
        self.total = total
        self.statuses: Counter[str] = Counter()
        self.resumed = 0
        self._paced_from: tuple[float, int] | None = None

    def add(self, result: LineResult, now: float) -> str:
        """Count a line, and word the progress."""
        self.statuses[result.status] += 1
        self.resumed += result.resumed
        done = self.statuses.total()
        progress = f"{done:,} of {self.total:,} {self.noun} done"
        if self._paced_from is None:
            if not result.resumed and result.status != "error":
                self._paced_from = now, done
            return progress
        since, done_then = self._paced_from
        left = (now - since) / (done - done_then) * (self.total - done)
        return f"{progress}, about {timedelta(seconds=round(left))} left"

    @property
    def released(self) -> int:
        return sum(number for status, number in self.statuses.items() if EXIT_CODES[status] == 0)

    def __str__(self) -> str:
        counts = ", ".join(f"{number:,} {status}" for status, number in self.statuses.most_common())
        resumed = f" {self.resumed:,} of the results are from before the interruption." if self.resumed else ""
        return f"{self.released:,} of {self.total:,} released: {counts}.{resumed}"


def run(session: Terminal, command: Command, path: str, min_released: float | None, given: Deliberation) -> None:
    """`given` holds the options that all lines share."""
    session.as_json = False  # Standard output holds one result for each line, and nothing else.
    session.after_interrupt = "Run the same command again to resume: finished lines are not redone."
    lines = read_document(path).text.split("\n")
    tally = Tally(sum(bool(line.strip()) for line in lines))
    name = path if path == "-" else os.path.abspath(path)
    results = run_batch(
        session.engine,
        command,
        name,
        lines,
        session.caller,
        allow_unread=given.allow_unread,
        domain=given.domain,
        effort=given.effort,
    )
    with session.display.following(session.engine.bus):
        for result in results:
            with session.display.making_room():
                print_json(result.as_json())
            session.display.report(tally.add(result, time.monotonic()), tally.statuses.total() / tally.total)
    session.say(str(tally))
    codes = {EXIT_CODES[status] for status in tally.statuses}
    session.exit_code = exit_code(codes, tally.released / tally.total, min_released)


def exit_code(codes: set[int], released: float, min_released: float | None) -> int:
    """A fault comes first. Otherwise it is the worst code, unless the share that was released is enough."""
    return 1 if 1 in codes else 0 if min_released is not None and released >= min_released else max(codes)
