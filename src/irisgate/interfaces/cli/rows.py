"""`extract` and `--each`: fields at the terminal, as JSON, and as a spreadsheet."""

import fnmatch
import glob
import os
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from irisgate.deliberation.domains.result import Extraction
from irisgate.engine import extracting, units
from irisgate.engine.batch import LineResult, Series
from irisgate.engine.deliberating import Deliberation
from irisgate.engine.extracting import Row
from irisgate.errors import UsageError
from irisgate.interfaces.cli.batch import Tally, exit_code
from irisgate.interfaces.cli.reports import check_output, save
from irisgate.interfaces.cli.terminal import EXIT_CODES, Terminal
from irisgate.render import sheet
from irisgate.render.fields import render_extraction, render_rows
from irisgate.render.text import count

_FORMATS = {".csv": sheet.as_csv, ".xlsx": sheet.as_xlsx}
_EXIT_CODES = EXIT_CODES | {"complete": 0, "incomplete": 3}


def run(
    session: Terminal,
    request: Deliberation,
    *,
    each: bool,
    output: Path | None,
    pack_file: str | None,
    min_released: float | None,
) -> None:
    fields, paths = extracting.wanted(request), [source.path for source in request.sources if source.path]
    if output:
        _check(output, paths)
    requests = units.split(request, pack_file) if each else []
    session.after_interrupt = "Run the same command again to resume: finished fields are not redone."
    name = ["rows", each, request.question, request.domain and request.domain.name, *map(os.path.abspath, paths)]
    series = Series(session.engine, "ask", name, session.caller)
    tally = Tally(len(fields) * (len(requests) or 1), "questions")

    def on_run(result: LineResult) -> None:
        session.display.report(tally.add(result, time.monotonic()), tally.share_done)

    with session.working():
        if each:
            rows = []
            for row in extracting.rows(session.engine, requests, series, on_run):
                rows.append(row)
                # A row that ends in an error leaves its other questions unasked.
                tally.total = tally.statuses.total() + len(fields) * (len(requests) - len(rows))
        else:
            rows = [extracting.row(session.engine, ", ".join(paths) or "standard input", request, series, on_run)]
    if output:
        remedy = "Close it if it is open, and run the same command again: finished fields are not redone."
        save(output, _FORMATS[output.suffix.lower()](sheet.table(fields, rows)), remedy)
    if not each and isinstance(extraction := rows[0].outcome, Extraction):
        session.show(extraction, render_extraction(extraction))
    else:
        session.show({"schema": 1, "rows": [row.as_json() for row in rows]}, render_rows(fields, rows))
    resolved = sum(
        f.status == "resolved" for row in rows if not isinstance(row.outcome, str) for f in row.outcome.fields
    )
    if message := _summary(rows if each else (), resolved, len(rows) * len(fields), tally.resumed, output):
        session.say(message)
    codes = {_EXIT_CODES[row.status] for row in rows}
    session.exit_code = exit_code(codes, resolved / (len(rows) * len(fields)), min_released)
    if session.exit_code != 1:  # After a fault, the same command does only what was at fault.
        series.close()


def _summary(rows: Sequence[Row], resolved: int, wanted: int, resumed: int, output: Path | None) -> str:
    counts = ", ".join(f"{number:,} {status}" for status, number in Counter(row.status for row in rows).most_common())
    parts = [
        rows and f"{count(len(rows), 'row')}: {counts}. {resolved:,} of {count(wanted, 'value')} resolved.",
        resumed and f"{resumed:,} of the results are from an earlier run of this command.",
        f"Wrote {output}." if output else rows and "--output FILE.xlsx or --json gives the quotes and reasons.",
    ]
    return " ".join(str(part) for part in parts if part)


def _check(output: Path, inputs: Sequence[str]) -> None:
    """A sheet among the sources would be read as one the next time, and one row's values would reach another."""
    if output.suffix.lower() not in _FORMATS:
        raise UsageError(f"The output {output} must end in .csv or .xlsx. Rename it.")
    check_output(output, inputs)
    target = output.resolve()
    for given in inputs:
        pattern = glob.escape(given) if os.path.lexists(given) else os.path.expanduser(given)
        folder, last = os.path.split(pattern)
        beside = fnmatch.filter([target.name], last) and glob.glob(folder or os.curdir, recursive=True)
        above = glob.glob(pattern, recursive=True)
        if any(Path(p).resolve() == target.parent for p in beside) or any(
            Path(p).resolve() in target.parents for p in above
        ):
            raise UsageError(f"{output} would be read as a source ({given}) on the next run. Name a file elsewhere.")
