"""Finding runs by what their envelopes say."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from irisgate.ledger.chain import ERASURE
from irisgate.ledger.store import Store
from irisgate.ledger.tables import entries

_PAGE = 500
_other = entries.alias()
_SAME_RUN = _other.c.run_id == entries.c.run_id


@dataclass(frozen=True)
class Filter:
    """`actor` is a user or `user@channel` who made any request of the run. The times are the ledger's.

    A run began from `since` and before `until`, and has had no entry from `idle_since` on.
    """

    command: str | None = None
    status: str | None = None
    actor: str | None = None
    since: str | None = None
    until: str | None = None
    idle_since: str | None = None
    with_erased: bool = True


def newest(store: Store, wanted: Filter) -> Iterator[str]:
    """The ids of the runs that fit, newest first. They are fetched a page at a time, as they are asked for."""
    query = sa.select(entries.c.run_id, entries.c.position).where(entries.c.sequence == 1, *_conditions(wanted))
    page = query = query.order_by(entries.c.position.desc()).limit(_PAGE)
    while True:
        rows = store.rows(page)
        yield from (row.run_id for row in rows)
        if len(rows) < _PAGE:
            return
        page = query.where(entries.c.position < rows[-1].position)


def ending_in(store: Store, kind: str) -> list[str]:
    """The ids of the runs whose last entry is of this kind, oldest first."""
    goes_on = sa.exists().where(_SAME_RUN, _other.c.sequence > entries.c.sequence)
    query = sa.select(entries.c.run_id).where(entries.c.kind == kind, ~goes_on).order_by(entries.c.position)
    return [row.run_id for row in store.rows(query)]


def touched(store: Store, after: int, until: int, kinds: Sequence[str], most: int) -> list[tuple[int, str]]:
    """The position and run of the first entries of these kinds between two positions."""
    # Joined to a text, the kind is no longer indexed, so that only the new entries are looked at.
    fits = entries.c.position.between(after + 1, until), (entries.c.kind + "").in_(kinds)
    query = sa.select(entries.c.position, entries.c.run_id).where(*fits).order_by(entries.c.position).limit(most)
    return [tuple(row) for row in store.rows(query)]


def not_erased() -> sa.ColumnElement[bool]:
    """The condition that an entry's run does not end in an erasure."""
    return _last(_other.c.kind) != ERASURE


def _conditions(wanted: Filter) -> Iterator[sa.ColumnElement[bool]]:
    if wanted.command:
        # Joined to a text, the kind is no longer indexed, so that the newest runs are walked in order and not sorted.
        yield entries.c.kind + "" == f"request.{wanted.command}"
    if wanted.since:
        yield entries.c.time >= wanted.since
    if until := min(filter(None, (wanted.until, wanted.idle_since)), default=None):
        yield entries.c.time < until
    if not wanted.with_erased:
        yield not_erased()
    if wanted.idle_since:
        yield _last(_other.c.time) < wanted.idle_since
    if wanted.status:
        last = _last(_other.c.kind, _other.c.kind != ERASURE)
        ended = last.in_([f"outcome.{wanted.status}", f"fault.{wanted.status}"])
        yield ~(last.startswith("outcome.") | last.startswith("fault.")) if wanted.status == "running" else ended
    if actor := wanted.actor:
        by = (_other.c.actor == actor) | _other.c.actor.startswith(f"{actor}@", autoescape=True)
        yield sa.exists().where(_SAME_RUN, _other.c.kind.startswith("request."), by)


def _last(column: sa.ColumnElement[str], *conditions: sa.ColumnElement[bool]) -> sa.ScalarSelect[str]:
    query = sa.select(column).where(_SAME_RUN, *conditions)
    return query.order_by(_other.c.sequence.desc()).limit(1).scalar_subquery()
