"""`--batch`: one result a line on standard output, and progress on standard error."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path

from irisgate.engine.batch import LineResult, read_lines, run_batch
from irisgate.engine.deliberating import Command, Deliberation
from irisgate.errors import UsageError
from irisgate.extras import require_extra
from irisgate.interfaces.cli import reports
from irisgate.interfaces.cli.inputs import read_document
from irisgate.interfaces.cli.terminal import EXIT_CODES, Terminal, print_json
from irisgate.render.junit import Case, case_of, junit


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
    def share_done(self) -> float:
        return self.statuses.total() / self.total

    @property
    def released(self) -> int:
        return sum(number for status, number in self.statuses.items() if EXIT_CODES[status] == 0)

    def __str__(self) -> str:
        counts = ", ".join(f"{number:,} {status}" for status, number in self.statuses.most_common())
        resumed = f" {self.resumed:,} of the results are from before the interruption." if self.resumed else ""
        return f"{self.released:,} of {self.total:,} released: {counts}.{resumed}"


def run(
    session: Terminal,
    command: Command,
    path: str,
    min_released: float | None,
    given: Deliberation,
    xml: Path | None,
    cluster: bool,
) -> None:
    """`given` holds the options that all lines share. `xml` is the file for JUnit."""
    if xml and xml.suffix.lower() != ".xml":
        raise UsageError(f"The JUnit file {xml} must end in .xml. Rename it.")
    if xml:
        reports.check_output(xml, [path])
    session.as_json = False  # Standard output holds one result for each line, and nothing else.
    session.after_interrupt = "Run the same command again to resume: finished lines are not redone."
    lines = read_document(path).text.split("\n")
    tally = Tally(sum(bool(line.strip()) for line in lines))
    name = path if path == "-" else os.path.abspath(path)
    results = _runner(cluster)(session.engine, command, name, read_lines(command, lines, given), session.caller)
    cases, last = list[Case](), time.monotonic()
    try:
        with session.working():
            for result in results:
                with session.display.making_room():
                    print_json(result.as_json())
                if xml:
                    cases.append(case_of(result, time.monotonic() - last))
                last = time.monotonic()
                session.display.report(tally.add(result, last), tally.share_done)
    finally:
        # Neither a batch that was cut off nor the file of an earlier one may look like a pass.
        if xml and (left := tally.total - len(cases)):
            cases.append(Case("the rest", 0, "error", "cut_off", f"The batch ended with {left:,} lines unchecked."))
        if xml:
            reports.save(xml, junit(os.path.basename(path), cases))
    session.say(str(tally))
    codes = {EXIT_CODES[status] for status in tally.statuses}
    session.exit_code = exit_code(codes, tally.released / tally.total, min_released)


def _runner(cluster: bool) -> Callable[..., Iterator[LineResult]]:
    if not cluster:
        return run_batch
    require_extra("cluster")
    from irisgate.cluster import batch

    return batch.run_batch


def exit_code(codes: set[int], released: float, min_released: float | None) -> int:
    """A fault comes first. Otherwise it is the worst code, unless the share that was released is enough."""
    return 1 if 1 in codes else 0 if min_released is not None and released >= min_released else max(codes)
