"""Many checks or questions from JSON Lines. A bad line gets an error of its own, and the rest go on."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from irisgate.cache import key
from irisgate.deliberation.report import Report
from irisgate.documents.document import Source
from irisgate.engine import deliberating
from irisgate.engine.bookmark import Bookmark
from irisgate.engine.core import Caller, Engine, new_run_id
from irisgate.engine.deliberating import Command, Deliberation, Reader
from irisgate.errors import UsageError
from irisgate.frozen import Frozen, first_problem


@dataclass(frozen=True)
class Line:
    """`request` is a text if the line is bad, and then says why."""

    id: Any
    number: int
    request: Deliberation | str


@dataclass(frozen=True)
class LineResult:
    """`id` is the line's own, or else its number. A `resumed` result is from before an interruption."""

    id: Any
    outcome: Report | str
    resumed: bool = False

    @property
    def status(self) -> str:
        if isinstance(self.outcome, str):
            return "error"
        return "no_claims" if self.outcome.no_claims else self.outcome.conclusion.status

    def as_json(self) -> dict[str, Any]:
        if isinstance(self.outcome, str):
            return {"id": self.id, "schema": 1, "status": "error", "error": self.outcome}
        return {"id": self.id, **self.outcome.model_dump(mode="json")}


class Series:
    """Many runs under one `name`. Until it is closed, the next series with that name and these settings resumes it."""

    def __init__(self, engine: Engine, command: Command, name: object, caller: Caller) -> None:
        self._engine = engine
        self._command = command
        self._caller = caller
        settings = engine.config.model_dump(mode="json", exclude={"resident"})
        self._bookmark = Bookmark(engine.cache.folder / "batches" / key(command, name, settings))

    def run(self, request: Deliberation, read: Reader) -> tuple[Report, bool]:
        """The result, and whether it is from before an interruption."""
        mark, earlier = self._bookmark.advance(json.dumps(dict(request), default=_plain))
        if earlier and (report := deliberating.finished(self._engine, earlier, read)):
            return report, True
        self._bookmark.start(mark, run_id := new_run_id())
        return deliberating.deliberate(self._engine, self._command, request, self._caller, run_id, read), False

    def close(self) -> None:
        self._bookmark.remove()


def read_lines(command: Command, lines: Iterable[str], shared: Deliberation | None = None) -> Iterator[Line]:
    """`shared` holds the options that apply to every line."""
    options = {name: getattr(shared, name) for name in ("allow_unread", "domain", "effort")} if shared else {}
    for number, text in enumerate(lines, 1):
        if not text.strip():
            continue
        line_id: Any = number
        try:
            row = _parse(text)
            line_id = row.get("id", number)
            line = Line(line_id, number, _request(command, row).model_copy(update=options))
        except UsageError as error:
            line = Line(line_id, number, str(error))
        yield line


def run_batch(
    engine: Engine, command: Command, name: str, lines: Iterable[Line], caller: Caller
) -> Iterator[LineResult]:
    """A fault that is not the line's own, such as a failed download, ends the batch.

    Until a batch has run to its end, the next one with the same `name` and settings resumes it.
    """
    series = Series(engine, command, name, caller)
    for line in lines:
        try:
            if isinstance(line.request, str):
                raise UsageError(line.request)
            result = LineResult(line.id, *series.run(line.request, deliberating.reader(engine, line.request)))
        except UsageError as error:
            result = LineResult(line.id, f"Line {line.number}: {error}")
        yield result
    series.close()


def _plain(part: object) -> object:
    """Unlike the ledger's form of a request, this keeps the texts of its sources."""
    return dict(part) if isinstance(part, Frozen) else str(part)


def _parse(line: str) -> dict[str, Any]:
    try:
        row = json.loads(line, parse_constant=lambda _: None, parse_float=_finite)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"It is not valid JSON: {error}. Put one whole object on each line.") from error
    if not isinstance(row, dict):
        raise UsageError("It is not a JSON object. Put one object on each line.")
    return row


def _finite(number: str) -> float | str:
    """JSON has no way to write infinity back."""
    return float(number) if math.isfinite(float(number)) else number


def _request(command: Command, row: dict[str, Any]) -> Deliberation:
    """Other keys, such as labels, never reach the gate."""
    needed = "claim" if command == "check" else "question"
    if not isinstance(row.get(needed), str) or not isinstance(row.get("sources"), list):
        raise UsageError(f'It needs a "{needed}" that is a text, and a list of "sources".')
    try:
        return Deliberation(
            draft=row["claim"] if command == "check" else "",
            question=row.get("question") or "",
            title=row.get("title") or "",
            context=row.get("context") or "",
            sources=tuple(_source(source) for source in row["sources"]),
            supersedes=row.get("supersedes") or {},
        )
    except ValidationError as error:
        raise UsageError(f"{first_problem(error)}. Correct it.") from error


def _source(given: Any) -> Source:
    if not isinstance(given, dict):
        return Source(path=given)
    known = {name: given[name] for name in Source.model_fields if given.get(name) is not None}
    return Source.model_validate(known | ({"id": str(known["id"])} if "id" in known else {}))
