"""A run's state, as a fold of its entries.

Invariants:
- The fold reads envelopes only, so it gives the same state whether or not the content is at hand.
- A run is a series of segments. Each opens with `request.VERB`, and closes with `outcome.STATUS` or `fault.STATUS`.
- A run whose last segment is open is `running`, also when its process has died.
- An `erasure` is a run's last entry, and leaves its status as it was.
"""

from collections.abc import Sequence

from irisgate.frozen import Frozen, omitted
from irisgate.ledger.chain import ERASURE, Envelope


class RunState(Frozen):
    """Where a run stands."""

    run_id: str
    command: str
    status: str
    actor: str
    started_at: str
    entries: int
    erased: bool = omitted(False)


def fold(envelopes: Sequence[Envelope]) -> RunState:
    """The state after all of a run's entries."""
    first, status = envelopes[0], "running"
    for envelope in envelopes:
        family, _, name = envelope.kind.partition(".")
        if family == "request":
            status = "running"
        elif family in {"outcome", "fault"}:
            status = name
    return RunState(
        run_id=first.run_id,
        command=first.kind.removeprefix("request."),
        status=status,
        actor=first.actor,
        started_at=first.time,
        entries=len(envelopes),
        erased=envelopes[-1].kind == ERASURE,
    )


def closes(kind: str) -> bool:
    """Whether an entry of this kind ends its segment."""
    return kind.startswith(("outcome.", "fault."))


def may_follow(last: str, kind: str) -> bool:
    """A segment that is closed stays closed, even to a late entry whose sequence number happens to fit."""
    return last != ERASURE and (not closes(last) or kind == ERASURE or kind.startswith("request."))


def segments(envelopes: Sequence[Envelope]) -> list[slice]:
    """Where each segment lies among a run's entries."""
    starts = [index for index, envelope in enumerate(envelopes) if envelope.kind.startswith("request.")]
    return [slice(start, end) for start, end in zip(starts, [*starts[1:], len(envelopes)], strict=True)]
