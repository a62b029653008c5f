"""Reading runs back."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import JsonValue

from irisgate.actions.standing import Scope
from irisgate.deliberation.report import Report
from irisgate.engine.core import Engine
from irisgate.frozen import Frozen
from irisgate.ledger.chain import ERASURE
from irisgate.ledger.run import RunState

_SUMMARY = 200


class RunSummary(RunState):
    """`request` is the start of what was asked."""

    request: str


class LoggedEntry(Frozen):
    position: int
    sequence: int
    kind: str
    actor: str
    time: str
    hash: str
    content: JsonValue


class RunLog(RunState):
    """One run in full. `result` is its last outcome."""

    result: dict[str, JsonValue] | None
    log: tuple[LoggedEntry, ...]


class Record(Frozen):
    """What a deliberation read: the draft, if it had one, and each source's text by its id."""

    draft: str
    texts: dict[str, str]


def summaries(engine: Engine, run_ids: Iterable[str]) -> list[RunSummary]:
    found = []
    for run_id in run_ids:
        state = engine.state(run_id)
        request = {} if state.erased else engine.runs.read(run_id, f"request.{state.command}")[0].content
        found.append(RunSummary(**state.model_dump(), request=asked(request)[:_SUMMARY]))
    return found


def asked(request: Mapping[str, Any]) -> str:
    """The words of a request."""
    if "scope" in request:
        return str(Scope.model_validate(request["scope"]))
    return next(filter(None, map(request.get, ("draft", "question", "words", "command", "undoes", "plan"))), "")


def log(engine: Engine, run_id: str) -> RunLog:
    state = engine.state(run_id)
    read = engine.runs.read(state.run_id, *[ERASURE] * state.erased)
    contents = {entry.envelope.sequence: entry.content for entry in read}
    entries = [
        LoggedEntry(
            position=envelope.position,
            sequence=envelope.sequence,
            kind=envelope.kind,
            actor=envelope.actor,
            time=envelope.time,
            hash=envelope.digest(),
            content=contents.get(envelope.sequence),
        )
        for envelope in engine.runs.envelopes(state.run_id)[: state.entries]
    ]
    last = entries[-1]
    result = last.content if last.kind.startswith("outcome.") and isinstance(last.content, dict) else None
    return RunLog(**state.model_dump(), result=result, log=tuple(entries))


def record_of(engine: Engine, report: Report) -> Record:
    """From the ledger, so that it is what the run saw, whatever has become of the files."""
    request, *rest = engine.runs.read(report.run_id, "request.check", "request.ask", "value.source")
    documents = [entry for entry in rest if entry.envelope.kind == "value.source"]
    texts = {(read["name"], read["sha256"]): read["text"] for read in (entry.content for entry in documents)}
    return Record(
        draft=request.content["draft"],
        texts={source.source_id: texts.get((source.name, source.sha256), "") for source in report.sources},
    )
