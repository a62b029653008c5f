"""How fast a server is asked: how many requests at once, how many a minute, and how long to back off."""

import asyncio
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from irisgate.config.models import CONCURRENCY

FIRST_WAIT = 1.0
_LONGEST, _LONGEST_IF_LIMITED = 8, 30


class Pace:
    """All workers of a process that use one model share it, so one's 429 holds back the others."""

    def __init__(self, concurrency: int | None, per_minute: float | None) -> None:
        self._slots = asyncio.Semaphore(concurrency or CONCURRENCY)
        self._queue = asyncio.Lock()
        self._interval = 60 / per_minute if per_minute else 0
        self._not_before = 0.0
        self._failed_at = 0.0
        self._failures = 0

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[float]:
        """It yields the time at which the request may start."""
        async with self._slots:
            async with self._queue:
                while (wait := self._not_before - time.monotonic()) > 0:
                    await asyncio.sleep(wait)
                self._not_before = (started := time.monotonic()) + self._interval
            yield started

    def succeeded(self) -> None:
        self._failures = 0

    def failed(self, started: float, asked: float, *, limited: bool) -> None:
        """The wait doubles with each failure in a row. Requests that were under way together count as one."""
        self._failures += started >= self._failed_at or not self._failures
        self._failed_at = time.monotonic()
        doubled = (4 if limited and not asked else 1) * 2 ** min(self._failures - 1, 5)
        own = FIRST_WAIT * min(doubled, _LONGEST_IF_LIMITED if limited else _LONGEST)
        self._not_before = max(self._not_before, self._failed_at + max(asked, own * random.uniform(1, 1.25)))
