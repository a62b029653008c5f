"""Reading runs back, and replaying them."""

import threading
from typing import Any

from pydantic import JsonValue

from irisgate.deliberation.report import Report
from irisgate.engine.core import Engine, Settings, Verb
from irisgate.errors import UsageError
from irisgate.frozen import Frozen
from irisgate.ledger.run import RunState, segments
from irisgate.ledger.tape import Difference, Diverged, EndOfRecord, Player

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


class Replay(Frozen):
    """`complete` is false for a run that was cut off; it is then replayed as far as it went."""

    run_id: str
    identical: bool
    complete: bool
    entries: int
    recorded_by_version: str | None
    difference: Difference | None = None


class Record(Frozen):
    """What a deliberation read: the draft, if it had one, and each source's text by its id."""

    draft: str
    texts: dict[str, str]


def latest(engine: Engine, limit: int) -> list[RunSummary]:
    summaries = []
    for run_id in engine.store.latest(limit):
        state = engine.state(run_id)
        request = engine.store.read(run_id, f"request.{state.command}")[0].content
        text = next(filter(None, map(request.get, ("draft", "question", "words", "command", "undoes", "plan"))), "")
        summaries.append(RunSummary(**state.model_dump(), request=text[:_SUMMARY]))
    return summaries


def log(engine: Engine, run_id: str) -> RunLog:
    state = engine.state(run_id)
    entries = [
        LoggedEntry(
            position=(envelope := entry.envelope).position,
            sequence=envelope.sequence,
            kind=envelope.kind,
            actor=envelope.actor,
            time=envelope.time,
            hash=envelope.digest(),
            content=entry.content,
        )
        for entry in engine.store.read(state.run_id)
    ]
    last = entries[-1]
    result = last.content if last.kind.startswith("outcome.") and isinstance(last.content, dict) else None
    return RunLog(**state.model_dump(), result=result, log=tuple(entries))


def record_of(engine: Engine, report: Report) -> Record:
    """From the ledger, so that it is what the run saw, whatever has become of the files."""
    request, *documents = engine.store.read(report.run_id, "request.check", "request.ask", "value.source")
    texts = {(read["name"], read["sha256"]): read["text"] for read in (entry.content for entry in documents)}
    return Record(
        draft=request.content["draft"],
        texts={source.source_id: texts.get((source.name, source.sha256), "") for source in report.sources},
    )


def replay(engine: Engine, run_id: str) -> Replay:
    """Run the same code on the recorded values. No model is loaded, no source is read and nothing is written."""
    run_id = engine.state(run_id).run_id
    entries = engine.store.read(run_id)
    complete, difference = True, None
    for part in segments([entry.envelope for entry in entries]):
        opening, *rest = entries[part]
        verb = _verb(opening.envelope.kind.removeprefix("request."))
        try:
            engine.play(verb, verb.request.model_validate_json(opening.body), Player(run_id, rest), threading.Event())
        except EndOfRecord:
            complete = False
        except UsageError as error:
            if not (rest[-1].envelope.kind == "fault.failed" and rest[-1].content["message"] == str(error)):
                raise
            complete = False
        except Diverged as error:
            difference = error.difference
            break
    settings = next(
        (Settings.model_validate_json(e.body) for e in entries if e.envelope.kind == "value.settings"), None
    )
    return Replay(
        run_id=run_id,
        identical=difference is None,
        complete=complete,
        entries=len(entries),
        recorded_by_version=settings and settings.version,
        difference=difference,
    )


def _verb(name: str) -> Verb[Any, Any]:
    from irisgate.engine.acting import DO, MODIFY, RUN, UNDO
    from irisgate.engine.approving import APPROVE, EXPIRE, RECOVER, REJECT
    from irisgate.engine.deliberating import ASK, CHECK
    from irisgate.engine.killing import KILL

    verbs: tuple[Verb[Any, Any], ...] = (CHECK, ASK, DO, RUN, MODIFY, UNDO, APPROVE, REJECT, KILL, EXPIRE, RECOVER)
    for verb in verbs:
        if verb.name == name:
            return verb
    raise UsageError(f"This version of IRIS cannot replay a run of `{name}`. Upgrade IRIS.")
