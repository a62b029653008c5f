"""The one call through which a pipeline gets outside values. It records them, or serves them back in a replay."""

import json
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from pydantic import ValidationError

from irisgate.frozen import Frozen, first_problem
from irisgate.ledger.entry import Draft, Entry, now
from irisgate.ledger.ledger import Ledger
from irisgate.ledger.run import closes
from irisgate.masking import Mask

T = TypeVar("T", bound=Frozen)


class Tape(Protocol):
    """Keys and kinds enter the chain, so they name stages, roles and attempts, and never hold a user's text."""

    run_id: str
    # A replay must rest on its record alone, so it uses no cache.
    replaying: bool

    def value(self, key: str, kind: type[T], fetch: Callable[[], T], *, shared: bool = False) -> T:
        """Something from outside: a model's reply, a document, a listing, the time."""

    def note(self, kind: str, content: Frozen, *, decisive: bool = False) -> None:
        """Something that the pipeline worked out. If it is `decisive`, nothing may follow until the store has it."""


class _Moment(Frozen):
    time: str


def clock(tape: Tape) -> str:
    """The time, as an outside value."""
    return tape.value("clock", _Moment, lambda: _Moment(time=now())).time


class Recorder:
    """Writes a run as it happens. A credential in an outside value is masked before the pipeline sees it."""

    replaying = False

    def __init__(self, ledger: Ledger, mask: Mask, run_id: str, actor: str, written: int = 0) -> None:
        self.run_id = run_id
        self._ledger = ledger
        self._mask = mask
        self._actor = actor
        self._written = written

    def request(self, verb: str, content: Frozen) -> None:
        """Open a segment."""
        self._mask.refuse(content.model_dump_json().encode())
        self.note(f"request.{verb}", content, decisive=self._written > 0)

    def value(self, key: str, kind: type[T], fetch: Callable[[], T], *, shared: bool = False) -> T:
        value = fetch()
        body = value.model_dump_json().encode()
        masked = self._mask.over(body)
        self._append(f"value.{key}", masked, shared=shared)
        return value if masked == body else kind.model_validate_json(masked)

    def note(self, kind: str, content: Frozen, *, decisive: bool = False) -> None:
        self._append(kind, self._mask.over(content.model_dump_json().encode()), decisive=decisive)

    def fault(self, status: str, content: Frozen) -> None:
        """End the segment. An interrupt may have come during an append, so the ledger says where it stands."""
        last = self._ledger.last(self.run_id)
        if last is None or not closes(last.kind):
            self._written = max(self._written, last.sequence if last else 0)
            self.note(f"fault.{status}", content)

    def _append(self, kind: str, body: bytes, *, shared: bool = False, decisive: bool = False) -> None:
        self._ledger.append(Draft(self.run_id, self._written + 1, kind, self._actor, body, shared), decisive=decisive)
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
        entry = self._next(f"value.{key}")
        try:
            return kind.model_validate_json(entry.body)
        except ValidationError as error:
            raise Diverged(entry, f"its content cannot be read ({first_problem(error)})") from error

    def note(self, kind: str, content: Frozen, *, decisive: bool = False) -> None:
        entry = self._next(kind)
        if detail := _first_difference(entry.content, json.loads(content.model_dump_json()), "content"):
            raise Diverged(entry, detail)

    def finish(self) -> None:
        """The record must end where the replay does."""
        if entry := next(self._entries, None):
            raise Diverged(entry, "the replay had ended before it")

    def _next(self, kind: str) -> Entry:
        entry = next(self._entries, None)
        if entry is None or entry.envelope.kind.startswith("fault."):
            self.finish()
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
