"""Many checks or questions from JSON Lines. A bad line gets an error of its own, and the rest go on."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import ValidationError

from irisgate.cache import key
from irisgate.deliberation.report import Report
from irisgate.documents.document import Source
from irisgate.engine import deliberating
from irisgate.engine.bookmark import Bookmark
from irisgate.engine.core import Caller, Engine, new_run_id
from irisgate.engine.deliberating import Deliberation
from irisgate.errors import UsageError
from irisgate.frozen import first_problem

Command = Literal["check", "ask"]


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


def run_batch(
    engine: Engine, command: Command, name: str, lines: Iterable[str], caller: Caller, *, allow_unread: bool
) -> Iterator[LineResult]:
    """A fault that is not the line's own, such as a failed download, ends the batch.

    Until a batch has run to its end, the next one with the same `name` and settings resumes it.
    """
    run = deliberating.check if command == "check" else deliberating.ask
    settings = engine.config.model_dump(mode="json", exclude={"resident"})
    bookmark = Bookmark(engine.cache.folder / "batches" / key(command, name, allow_unread, settings))
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        line_id: Any = number
        mark, earlier = bookmark.advance(line)
        try:
            row = _parse(line)
            line_id = row.get("id", number)
            request = _request(command, row, allow_unread)
            if earlier and (report := deliberating.finished(engine, request, earlier)):
                result = LineResult(line_id, report, resumed=True)
            else:
                bookmark.start(mark, run_id := new_run_id())
                result = LineResult(line_id, run(engine, request, caller, run_id))
        except UsageError as error:
            result = LineResult(line_id, f"Line {number}: {error}")
        yield result
    bookmark.remove()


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


def _request(command: Command, row: dict[str, Any], allow_unread: bool) -> Deliberation:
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
            allow_unread=allow_unread,
        )
    except ValidationError as error:
        raise UsageError(f"{first_problem(error)}. Correct it.") from error


def _source(given: Any) -> Source:
    if not isinstance(given, dict):
        return Source(path=given)
    known = {name: given[name] for name in Source.model_fields if given.get(name) is not None}
    return Source.model_validate(known | ({"id": str(known["id"])} if "id" in known else {}))
