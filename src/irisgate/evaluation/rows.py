"""Labelled rows, and the results of an earlier run of them."""

import hashlib
import json
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import ValidationError

from irisgate.deliberation.report import Report
from irisgate.errors import UsageError
from irisgate.frozen import first_problem, printable

_LABELS = {
    **dict.fromkeys(("supported", "true", "1"), True),
    **dict.fromkeys(("contradicted", "insufficient", "unsupported", "false", "0"), False),
}


@dataclass(frozen=True)
class Row:
    """A batch line with its labels. One that cannot be scored has a `problem`, and no `command`.

    `good` says that the claim is supported, or that the question has an answer. `texts` holds the sources that the
    line gives in full, by their SHA-256, and `paths` the others.
    """

    line: int
    id: Any
    command: Literal["check", "ask"] | None = None
    problem: str = ""
    text: str = ""
    good: bool = False
    answers: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    group: str | None = None
    texts: Mapping[str, str] = field(default_factory=dict)
    paths: tuple[str, ...] = ()


def read_rows(lines: Iterable[str]) -> list[Row]:
    rows = []
    for number, line in _numbered(lines):
        row_id: Any = number
        try:
            given = _object(line)
            row_id = given.get("id", number)
            rows.append(_row(number, row_id, given))
        except UsageError as error:
            rows.append(Row(number, row_id, problem=f"Line {number}: {error}"))
    return rows


def match_results(rows: Sequence[Row], lines: Iterable[str]) -> list[Report | str]:
    """Each row's result, or why it has none. Results are found by id; those that share one are taken in order."""
    found: defaultdict[str, deque[Report | str]] = defaultdict(deque)
    for number, line in _numbered(lines):
        try:
            given = _object(line)
            found[json.dumps(given.pop("id", None))].append(_result(given))
        except UsageError as error:
            raise UsageError(f"Line {number} of the results: {error}") from error
    if not any(json.dumps(row.id) in found for row in rows):
        raise UsageError("No result has the id of a row. Name the results of this same file.")
    return [_take(row, found[json.dumps(row.id)]) for row in rows]


def _numbered(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def _object(line: str) -> dict[str, Any]:
    try:
        given = json.loads(line, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise UsageError("It is not a JSON object. Put one whole object on each line.")
    return given


def _row(number: int, row_id: Any, given: dict[str, Any]) -> Row:
    sources = given["sources"] if isinstance(given.get("sources"), list) else []
    texts = [source["text"] for source in sources if isinstance(source, dict) and isinstance(source.get("text"), str)]
    paths = [source.get("path") if isinstance(source, dict) else source for source in sources]
    shared: dict[str, Any] = {
        "evidence": _texts(given, "evidence"),
        "group": None if given.get("group") in (None, "") else str(given["group"]),
        "texts": {hashlib.sha256(printable(text).encode()).hexdigest(): text for text in texts},
        "paths": tuple(path for path in paths if isinstance(path, str) and "\0" not in path),
    }
    if isinstance(given.get("claim"), str):
        good = _LABELS.get(str(given.get("label")).strip().lower())
        if good is None:
            raise UsageError('Give it a "label": supported, contradicted, insufficient, unsupported, true or false.')
        return Row(number, row_id, "check", text=given["claim"], good=good, **shared)
    if isinstance(given.get("question"), str) and given.get("answers") is not None:
        answers = _texts(given, "answers")
        return Row(number, row_id, "ask", text=given["question"], good=bool(answers), answers=answers, **shared)
    raise UsageError('Give it a "claim" and a "label", or a "question" and "answers".')


def _texts(given: dict[str, Any], key: str) -> tuple[str, ...]:
    """A list, or one value on its own."""
    values = given[key] if isinstance(given.get(key), list) else [given.get(key)]
    if any(isinstance(value, list | dict) for value in values):
        raise UsageError(f'Its "{key}" is not a list of texts. Correct it.')
    worded = (("yes" if v else "no") if isinstance(v, bool) else str(v).strip() for v in values if v is not None)
    return tuple(filter(None, worded))


def _result(given: dict[str, Any]) -> Report | str:
    if given.get("status") == "error":
        return str(given.get("error"))
    try:
        return Report.model_validate(given)
    except ValidationError as error:
        cause = f"It is not a result ({first_problem(error)})."
        raise UsageError(f"{cause} Name a file that --batch or --output wrote.") from error


def _take(row: Row, results: deque[Report | str]) -> Report | str:
    result = results.popleft() if results else f"Line {row.line}: It has no result. Run it."
    if row.problem:
        return row.problem
    if isinstance(result, Report) and not _is_of(result, row):
        return f"Line {row.line}: The result with its id is of another text or other sources. Run it again."
    return result


def _is_of(report: Report, row: Row) -> bool:
    """Ids are often just line numbers, so they do not show that a result belongs to a row."""
    if not row.texts.keys() <= {source.sha256 for source in report.sources}:
        return False
    drafted = [claim.statement for claim in report.claims if claim.start is not None]
    if row.command == "ask":
        return not drafted and (report.question or "").split() == row.text.split()
    return report.no_claims or (bool(drafted) and all(statement in row.text for statement in drafted))
