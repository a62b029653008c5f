"""Passing events to displays. A slow display loses old events; it never holds up a worker."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from irisgate.workers.events import Event

BUFFER = 1000


class Subscription:
    """One consumer's buffer."""

    def __init__(self) -> None:
        self._events: deque[Event] = deque(maxlen=BUFFER)
        self._dropped = 0
        self._lock = threading.Lock()

    def put(self, event: Event) -> None:
        with self._lock:
            self._dropped += len(self._events) == BUFFER
            self._events.append(event)

    def drain(self) -> tuple[list[Event], int]:
        """The waiting events, and how many were dropped before them."""
        with self._lock:
            drained = list(self._events), self._dropped
            self._events.clear()
            self._dropped = 0
        return drained


class Bus:
    """Hands each event to every subscription."""

    def __init__(self) -> None:
        self._subscriptions: list[Subscription] = []

    def publish(self, event: Event) -> None:
        for subscription in tuple(self._subscriptions):
            subscription.put(event)

    @contextmanager
    def subscribe(self) -> Iterator[Subscription]:
        subscription = Subscription()
        self._subscriptions.append(subscription)
        try:
            yield subscription
        finally:
            self._subscriptions.remove(subscription)
