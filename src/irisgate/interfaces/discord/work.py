"""Running the synchronous engine beside the event loop, within bounds."""

import asyncio
import threading
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from irisgate.engine.conversing import Conversation
from irisgate.errors import Cancelled, UsageError
from irisgate.interfaces.discord.access import Visitor

MAX_WAITING = 50
MAX_CONVERSATIONS = 1000
_SPARE_THREADS = 4

_Result = TypeVar("_Result")


@dataclass
class Seat:
    """One user in one channel. `cancels` has an event for each of their requests that waits or is at work."""

    talk: Conversation | None = None
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    cancels: set[threading.Event] = field(default_factory=set)


class Work:
    """`workers` requests may use models at once. Spare threads keep a press from waiting behind them."""

    def __init__(self, workers: int) -> None:
        self._workers = asyncio.Semaphore(workers)
        self._threads = ThreadPoolExecutor(workers + _SPARE_THREADS, "iris-discord")
        self._seats: OrderedDict[tuple[int, int], Seat] = OrderedDict()
        self._waiting = 0

    async def call(self, function: Callable[[], _Result]) -> _Result:
        return await asyncio.get_running_loop().run_in_executor(self._threads, function)

    @asynccontextmanager
    async def turn(self, visitor: Visitor) -> AsyncIterator[tuple[Seat, threading.Event]]:
        """A seat's turns come one at a time, in order."""
        if self._waiting >= MAX_WAITING:
            raise UsageError(f"{MAX_WAITING} requests are waiting already. Send yours again in a few minutes.")
        seat, cancel = self._seat(visitor), threading.Event()
        seat.cancels.add(cancel)
        self._waiting += 1
        try:
            async with seat.lock, self._workers:
                if cancel.is_set():
                    raise Cancelled
                yield seat, cancel
        finally:
            cancel.set()  # If the task was cancelled, its thread is still at work.
            seat.cancels.discard(cancel)
            self._waiting -= 1

    def stop(self, visitor: Visitor) -> int:
        """Call off a seat's requests, and count them."""
        cancels = self._seats.get((visitor.user, visitor.channel), Seat()).cancels
        for cancel in cancels:
            cancel.set()
        return len(cancels)

    def stop_all(self) -> None:
        for seat in list(self._seats.values()):
            for cancel in list(seat.cancels):
                cancel.set()

    def close(self) -> None:
        self.stop_all()
        self._threads.shutdown(cancel_futures=True)

    def _seat(self, visitor: Visitor) -> Seat:
        key = visitor.user, visitor.channel
        if key not in self._seats and len(self._seats) >= MAX_CONVERSATIONS:
            self._seats.pop(next((old for old, seat in self._seats.items() if not seat.cancels), key), None)
        seat = self._seats.setdefault(key, Seat())
        self._seats.move_to_end(key)
        return seat
