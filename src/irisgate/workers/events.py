"""What workers and stages say about their progress.

Invariants:
- One worker's events are in order. A stage's own events have the stage as their worker and the run as their parent.
- An event holds no text from a user or a model.
"""

from dataclasses import dataclass
from typing import Literal

EventKind = Literal[
    "spawned",
    "step_started",
    "decision",
    "step_completed",
    "heartbeat",
    "failure",
    "escalated",
    "cancelled",
    "completed",
]


@dataclass(frozen=True)
class Event:
    """`detail` is the step that began, the kind of a failure, or the reason for completing."""

    kind: EventKind
    worker: str
    parent: str
    root: str
    time: float
    turn: int = 0
    context_hash: str = ""
    detail: str = ""
    format: int = 1
