"""Experience and calibration, from the index that follows the ledger."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import Field

from irisgate.actions.result import ActionRun, Experience
from irisgate.actions.signature import Act, Signature, acts
from irisgate.engine.core import AGENT_CHANNELS, Engine
from irisgate.errors import IrisError
from irisgate.frozen import Frozen
from irisgate.ledger.entry import now
from irisgate.memory import calibration
from irisgate.memory.calibration import Router, Suggestion, Tally
from irisgate.memory.experience import assess
from irisgate.memory.index import Index, opened

_SHOWN = 12


class Calibration(Frozen):
    """`standing_rules` are tallied by their ids."""

    schema_version: int = Field(default=1, alias="schema")
    rules: tuple[Tally, ...]
    standing_rules: tuple[Tally, ...]
    router: Router
    suggestions: tuple[Suggestion, ...]


class Rebuilt(Frozen):
    """`same` says that what had been kept along the way was what the ledger gives."""

    schema_version: int = Field(default=1, alias="schema")
    runs: int
    digest: str
    same: bool


def before(engine: Engine, run: ActionRun) -> tuple[Experience, ...]:
    """What came of changes like these here. It waits neither for a ledger that is down nor for a rebuild."""
    if engine.ledger.spool.waiting or not (cases := acts(run)[:_SHOWN]):
        return ()
    with suppress(IrisError), _index(engine) as index:
        if index.follow(pages=1):
            found = (assess(case, index.past(run.workspace, case.signature, case.folder), now()) for case in cases)
            return tuple(one for one in found if one.applied or one.failed or one.rejected)
    return ()


def experience(engine: Engine, workspace: str | None) -> dict[str, list[Experience]]:
    """For each workspace, or for one: each signature as its latest case stands now, the most used first."""
    found: dict[str, list[Experience]] = {}
    with _current(engine) as index:
        for (place, _), case in _latest_cases(index).items():
            if workspace in {None, place}:
                found.setdefault(place, []).append(assess(case, index.past(place, case.signature, case.folder), now()))
    known = {place: [one for one in some if one.applied or one.failed or one.rejected] for place, some in found.items()}
    return {place: sorted(some, key=lambda one: -one.applied) for place, some in known.items() if some}


def mishap_since(engine: Engine, workspace: str, signature: Signature, time: str) -> str | None:
    """A run with this signature whose commit failed, or that was undone, after that time."""
    with _current(engine) as index:
        past = index.past(workspace, signature, "")
        for one in past.mishaps:
            if one.proposals and (index.undone_at(one.run_id) or one.time) >= time:
                return one.run_id
    return None


def calibrate(engine: Engine) -> Calibration:
    suggestions = []
    with _current(engine) as index:
        undone = {one.undoes for one in index.episodes() if one.undoes and index.undone_at(one.undoes)}
        rules, standing = calibration.tallies(index.episodes(), undone)
        for (place, signature), case in _latest_cases(index).items():
            past = index.past(place, signature, case.folder)
            channels = sorted({one.channel for one in past.episodes})
            suggestions += [found for channel in channels if (found := calibration.suggestion(past, channel, now()))]
        router = calibration.router(list(index.routings()))
    return Calibration(
        rules=tuple(rules), standing_rules=tuple(standing), router=router, suggestions=tuple(suggestions)
    )


def rebuild(engine: Engine) -> Rebuilt:
    with _current(engine) as index:
        kept = index.digest()
        index.clear()
    with _current(engine) as index:
        runs, digest = index.digest()
    return Rebuilt(runs=runs, digest=digest, same=(runs, digest) == kept)


def drop_erased(engine: Engine) -> None:
    """An index that cannot be brought up to date goes as a whole."""
    if _path(engine).exists():
        try:
            with _current(engine):
                return
        except IrisError:
            for path in engine.cache.folder.glob(f"{_path(engine).name}*"):
                path.unlink(missing_ok=True)


def _latest_cases(index: Index) -> dict[tuple[str, Signature], Act]:
    return {(one.workspace, act.signature): act for one in index.episodes() for act in one.acts}


def _path(engine: Engine) -> Path:
    return engine.cache.folder / "memory.db"


@contextmanager
def _current(engine: Engine) -> Iterator[Index]:
    with _index(engine) as index:
        index.follow()
        yield index


@contextmanager
def _index(engine: Engine) -> Iterator[Index]:
    store = engine.store
    try:
        with opened(_path(engine), store, AGENT_CHANNELS) as index:
            yield index
    except (OSError, sqlite3.Error) as error:
        raise IrisError(
            f"Cannot use {_path(engine)}: {error}.\nIt can be deleted, and is rebuilt. Try again."
        ) from error
