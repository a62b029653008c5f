"""The one call through which a pipeline gets outside values. It records them, or serves them back in a replay."""

import json
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from irisgate.frozen import Frozen
from irisgate.ledger.store import Entry, Store, now

T = TypeVar("T", bound=Frozen)


class Tape(Protocol):
    """Keys and kinds enter the chain, so they name stages, roles and attempts, and never hold a user's text."""

    run_id: str
    # A replay must rest on its record alone, so it uses no cache.
    replaying: bool

    def value(self, key: str, kind: type[T], fetch: Callable[[], T], *, shared: bool = False) -> T:
        """Something from outside: a model's reply, a document, a listing, the time."""

    def note(self, kind: str, content: Frozen) -> None:
        """Something that the pipeline worked out."""


class _Moment(Frozen):
    time: str


def clock(tape: Tape) -> str:
    """The time, as an outside value."""
    return tape.value("clock", _Moment, lambda: _Moment(time=now())).time


class Recorder:
    """Writes a run as it happens."""

    replaying = False

    def __init__(self, store: Store, run_id: str, actor: str, written: int = 0) -> None:
        self.run_id = run_id
        self._store = store
        self._actor = actor
        self._written = written

    def value(self, key: str, kind: type[T], fetch: Callable[[], T], *, shared: bool = False) -> T:
        value = fetch()
        self._append(f"value.{key}", value, shared)
        return value

    def note(self, kind: str, content: Frozen) -> None:
        self._append(kind, content, shared=False)

    def fault(self, status: str, content: Frozen) -> None:
        """End the segment. An interrupt may have come in the middle of an append, so the store says where it stands."""
        state = self._store.state(self.run_id)
        if state and state.status == "running":
            self._written = state.entries
            self.note(f"fault.{status}", content)

    def _append(self, kind: str, content: Frozen, shared: bool) -> None:
        body = content.model_dump_json().encode()
        self._store.append(self.run_id, self._written + 1, kind, self._actor, body, shared=shared)
        self._written += 1


class Difference(Frozen):
    """The first place where a replay departs from its record."""

    sequence: int
    kind: str
    detail: str


class Diverged(Exception):
    """The replay did something that the record does not hold."""

    def __init__(self, entry: Entry, detail: str) -> None:
        self.difference = Difference(sequence=entry.envelope.sequence, kind=entry.envelope.kind, detail=detail)


class EndOfRecord(Exception):
    """The recorded run stopped here: it failed, was cancelled, or its process died."""


class Player:
    """Serves one segment of a run back, and holds each note against the recorded one. It fetches nothing."""

    replaying = True

    def __init__(self, run_id: str, entries: Sequence[Entry]) -> None:
        self.run_id = run_id
        self._entries = iter(entries)

    def value(self, key: str, kind: type[T], fetch: Callable[[], T], *, shared: bool = False) -> T:
        return kind.model_validate_json(self._next(f"value.{key}").body)

    def note(self, kind: str, content: Frozen) -> None:
        entry = self._next(kind)
        if detail := _first_difference(entry.content, json.loads(content.model_dump_json()), "content"):
            raise Diverged(entry, detail)

    def _next(self, kind: str) -> Entry:
        entry = next(self._entries, None)
        if entry is None or entry.envelope.kind.startswith("fault."):
            raise EndOfRecord
        if entry.envelope.kind != kind:
            raise Diverged(entry, f"the replay came to {kind} instead")
        return entry


def _first_difference(recorded: Any, replayed: Any, place: str) -> str | None:
    if recorded == replayed:
        return None
    if isinstance(recorded, list) and isinstance(replayed, list):
        recorded, replayed = dict(enumerate(recorded)), dict(enumerate(replayed))
    if isinstance(recorded, dict) and isinstance(replayed, dict):
        for key in recorded | replayed:
            if detail := _first_difference(recorded.get(key), replayed.get(key), f"{place}.{key}"):
                return detail
    return f"{place} was {str(recorded)[:80]!r} and is now {str(replayed)[:80]!r}"
