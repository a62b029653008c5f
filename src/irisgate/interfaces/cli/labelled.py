"""A labelled file, run through the gate or matched with earlier results."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from irisgate.deliberation.report import Report
from irisgate.engine.auditing import record_of
from irisgate.engine.batch import LineResult, read_lines, run_batch
from irisgate.errors import UsageError
from irisgate.evaluation.observation import Observation, observe
from irisgate.evaluation.rows import Row, match_results, read_rows
from irisgate.interfaces.cli import reports
from irisgate.interfaces.cli.batch import Tally
from irisgate.interfaces.cli.inputs import read_document
from irisgate.interfaces.cli.terminal import Terminal
from irisgate.ledger.entry import state_of


class Labelled:
    """Making one refuses what is wrong with the arguments, before any model runs."""

    def __init__(self, session: Terminal, path: str, results: str | None, output: Path | None) -> None:
        if results is not None and output:
            raise UsageError("With --results nothing is run, so there is nothing for --output. Leave one out.")
        if output and output.suffix.lower() != ".jsonl":
            raise UsageError(f"The output {output} must end in .jsonl. Rename it.")
        if path == results == "-":
            raise UsageError("Standard input can be read only once. Name a file for the other `-`.")
        self._session, self._path, self._results, self._output = session, path, results, output
        self._lines = read_document(path).text.split("\n")
        self.rows = read_rows(self._lines)
        if all(row.problem for row in self.rows):
            raise UsageError(f"No row can be scored. {self.rows[0].problem}")
        self.inputs = [path, *filter(None, [results]), *{source for row in self.rows for source in row.paths}]
        if output:
            reports.check_output(output, self.inputs)

    def observe(self) -> list[Observation]:
        if self._results is None:
            return sorted(self._run(), key=lambda one: one.row.line)
        results = match_results(self.rows, read_document(self._results).text.split("\n"))
        return [self._observe(row, result) for row, result in zip(self.rows, results, strict=True)]

    def _run(self) -> Iterator[Observation]:
        session, tally, kept = self._session, Tally(len(self.rows)), None
        session.after_interrupt = "Run the same command again to resume: finished lines are not redone."
        with ExitStack() as stack, session.working():
            for row, result in self._results_of_gate():
                if self._output:  # Opened late, so that a run which cannot start leaves earlier results alone.
                    kept = kept or stack.enter_context(self._output.open("w", encoding="ascii"))
                    print(json.dumps(result.as_json()), file=kept, flush=True)
                session.display.report(tally.add(result, time.monotonic()), tally.share_done)
                yield self._observe(row, result.outcome)

    def _results_of_gate(self) -> Iterator[tuple[Row, LineResult]]:
        """Claims, then questions. Other lines are blank for each batch, so that all keep their numbers."""
        session, name = self._session, os.path.abspath(self._path)
        for command in ("check", "ask"):
            rows = {row.line: row for row in self.rows if row.command == command}
            lines = [line if number in rows else "" for number, line in enumerate(self._lines, 1)]
            results = run_batch(session.engine, command, name, read_lines(command, lines), session.caller)
            yield from zip(rows.values(), results, strict=True)
        yield from ((row, LineResult(row.id, row.problem)) for row in self.rows if row.problem)

    def _observe(self, row: Row, result: Report | str) -> Observation:
        """The text of a source that is given by its path is known only if the run is in this ledger."""
        if row.paths and isinstance(result, Report) and self._is_at_hand(result.run_id):
            return observe(row, result, record_of(self._session.engine, result).texts)
        return observe(row, result)

    def _is_at_hand(self, run_id: str) -> bool:
        state = state_of(self._session.engine.runs, run_id)
        return state is not None and not state.erased
