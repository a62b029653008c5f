"""`erase`, and the expiry of content under `keep_days`."""

import json
import re
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from filelock import FileLock, Timeout

from irisgate.engine import learning, searching
from irisgate.engine.approving import journal_path, recover
from irisgate.engine.core import Caller, Engine
from irisgate.engine.remote import database
from irisgate.engine.searching import Search, When, moment
from irisgate.errors import IrisError, LedgerError, UsageError
from irisgate.frozen import Frozen
from irisgate.ledger import erasure
from irisgate.ledger.chain import Envelope
from irisgate.ledger.entry import state_of
from irisgate.ledger.finding import Filter, newest
from irisgate.ledger.run import fold
from irisgate.ledger.scanning import runs_with

_DAY = 86_400
# An undo, a tool's own run, a rule and the import of displaced entries each name the run that they echo. A turn of a
# conversation and the run that it led to name each other.
_ECHOES = (
    "displaced",
    *(f"request.{verb}" for verb in ("undo", "ask", "check", "do", "chat", "remember", "respond", "adopt")),
)
_PARENT = re.compile(rb'"(?:parent|undoes)": ?"(\w+)"')


@dataclass(frozen=True)
class Choice:
    """`reason` is recorded, so it never holds the name or text that was looked for."""

    runs: tuple[str, ...]
    reason: str


class Erasure(Frozen):
    """`kept` names documents that other runs still refer to. `remains` says what could not be removed, and why."""

    runs: tuple[str, ...]
    kept: tuple[str, ...] = ()
    remains: tuple[str, ...] = ()


def choose(
    engine: Engine, run_ids: Sequence[str], sources: Sequence[str], texts: Sequence[str], before: When | None
) -> Choice:
    """With nothing named, the runs that are older than `keep_days`."""
    recover(engine)
    engine.ledger.gather()
    named = [name for name, given in (("source", sources), ("text", texts), ("age", before is not None)) if given]
    if run_ids and named:
        raise UsageError("Give either runs, or a source, a text or an age.")
    if not (run_ids or named):
        return _expired(engine)
    if (cutoff := moment(before)) and cutoff > str(moment(timedelta(days=-1))):
        raise UsageError(f"{cutoff[:10]} lies in the future. To erase every run, give the age 0d.")
    search = Search(Filter(idle_since=cutoff, with_erased=False), sources, texts)
    chosen = {engine.state(run).run_id for run in run_ids} if run_ids else set(searching.found(engine, search))
    chosen |= _resting_on(engine, chosen) if before is None else set()
    fresh = chosen if before is None else set()
    while fresh:
        fresh = (runs_with(engine.store, partial(_echoes, fresh), *_ECHOES) | _repeated(engine, fresh)) - chosen
        chosen |= fresh
    return Choice(tuple(sorted(chosen, reverse=True)), "+".join(named) or "run")


def erase(engine: Engine, choice: Choice, caller: Caller) -> Erasure:
    """With no runs, it still finishes any erasure that was cut off."""
    store, busy = engine.store, list[str]()
    with store.explained():
        if (rights := store.database.rights()) is not None and "erase" not in rights:
            raise LedgerError("This role may not erase. Have the owner GRANT DELETE, MAINTAIN ON contents to it.")

    def is_busy(envelopes: Sequence[Envelope]) -> bool:
        if being_applied := _is_being_applied(engine, envelopes):
            busy.append(f"Run {envelopes[0].run_id} is being applied. Erase it once that ends, or after `iris kill`.")
        return being_applied

    queued = _in_the_queue(engine, choice)
    erased = erasure.erase(store, choice.runs, caller.actor, choice.reason, is_busy)
    remains = [*busy, *queued, *_clear_home(engine)]
    if obstacle := erasure.wipe(store):
        remains.append(f"The database's files may still hold the text: {obstacle}. Erase again to finish.")
    named = choice.runs if choice.reason == "run" else ()
    kept = {json.loads(body)["name"] for run in named for body in erasure.still_shared(store, run, "value.source")}
    engine.ledger.sign()
    return Erasure(runs=tuple(erased), kept=tuple(sorted(kept)), remains=tuple(remains))


def retain(engine: Engine) -> None:
    """Once a day, erase what has expired. The run that sets it off goes on whatever happens.

    The marker holds what was left undone. The home is cleared in any case, since another machine may have erased.
    """
    marker = engine.home / "retention"
    with suppress(FileNotFoundError):
        if 0 <= time.time() - marker.stat().st_mtime < _DAY:
            return
    with suppress(Timeout, OSError, LedgerError), FileLock(marker.with_suffix(".lock"), blocking=False):
        choice, unfinished = _expired(engine), marker.exists() and marker.stat().st_size
        try:
            problems = (
                erase(engine, choice, Caller("system")).remains if choice.runs or unfinished else _clear_home(engine)
            )
        except LedgerError as error:
            problems = [str(error)]
        if choice.runs and not problems:
            engine.tell(f"Erased the content of the runs that were older than `keep_days`: {len(choice.runs):,}.")
        for problem in problems:
            engine.tell(f"Content older than `keep_days` is not all erased. {problem}")
        marker.write_text("\n".join(problems), encoding="utf-8", errors="replace")
        marker.touch()


def _expired(engine: Engine) -> Choice:
    if not (days := engine.config.ledger.keep_days):
        raise UsageError("Say what to erase: a run, a source, a text or an age. See `iris erase --help`.")
    return Choice(tuple(newest(engine.store, Filter(idle_since=moment(f"{days:f}d"), with_erased=False))), "retention")


def _resting_on(engine: Engine, runs: set[str]) -> set[str]:
    """The actions that quote one of these runs as the check of a premise."""

    def quotes(body: bytes) -> bool:
        return any(premise["run_id"] in runs for premise in json.loads(body)["checked"])

    return runs_with(engine.store, quotes, "value.premises") if runs else set()


def _repeated(engine: Engine, runs: set[str]) -> set[str]:
    """The runs whose words a note or a turn among these repeats, and those that recalled such a note or read it."""
    notes, turns = (
        runs.intersection(newest(engine.store, Filter(command=command, with_erased=False)))
        for command in ("remember", "chat")
    )
    parents = {
        engine.runs.read(run, "request.remember", "request.chat")[0].content.get("parent") for run in notes | turns
    }
    labels = [f"note {note}, ".encode() for note in notes]
    kinds = "value.source", "value.outputs"
    quoting = runs_with(engine.store, lambda body: any(one in body for one in labels), *kinds) if notes else set()
    return (parents - {None}) | quoting


def _echoes(runs: set[str], body: bytes) -> bool:
    return any(name.decode() in runs for name in _PARENT.findall(body))


def _is_being_applied(engine: Engine, envelopes: Sequence[Envelope]) -> bool:
    """Its recovery would need the record. Another machine's journal cannot be seen, so that is given a day."""
    asked = [envelope.kind for envelope in envelopes if envelope.kind.startswith("request.")]
    under_way = fold(envelopes).status == "running" and asked[-1:] in (["request.approve"], ["request.recover"])
    recent = time.time() - datetime.fromisoformat(envelopes[-1].time).timestamp() < _DAY
    return (under_way and recent) or journal_path(engine, envelopes[0].run_id).exists()


def _in_the_queue(engine: Engine, choice: Choice) -> list[str]:
    """A server's queue holds documents that are not read yet, so it cannot be searched."""
    try:
        queued = database.drop_ended_jobs(engine.home)
    except IrisError as error:
        return [f"The server's queue may hold the text. {error}"]
    if queued and {"source", "text"} & set(choice.reason.split("+")):
        return [f"Requests in the server's queue were not searched: {len(queued):,}. Erase again once they have run."]
    return [
        f"The server's queue holds a request for run {run_id}. It goes once `iris serve` has come to it."
        for run_id in queued
        if run_id in choice.runs
    ]


def _clear_home(engine: Engine) -> list[str]:
    """The cache does not know which run a value came from, so all of it goes."""
    remains = [f"The damaged spool {path} may hold the text. Delete it." for path in engine.ledger.spool.damaged()]
    try:
        engine.cache.clear()
        learning.drop_erased(engine)
        for folder in (*engine.home.glob("changes/*"), *engine.home.glob("undo/*")):
            if (state := state_of(engine.store, folder.name)) and state.erased:
                with suppress(FileNotFoundError):
                    shutil.rmtree(folder)
    except OSError as error:
        remains.append(f"{error.filename} cannot be removed: {error.strerror}. Mend that, and erase again.")
    return remains
