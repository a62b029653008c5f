"""Waiting for queued runs. Results come from the ledger; Temporal is asked only whether it is still trying."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from irisgate.cluster.connection import Cluster, ClusterUnavailable
from irisgate.deliberation.report import Report
from irisgate.engine import queueing
from irisgate.engine.core import Engine
from irisgate.errors import Cancelled, LedgerUnavailable

_T = TypeVar("_T")

_POLL_SECONDS = 0.1
_LOOK_SECONDS = 2


@dataclass
class Watched:
    """Runs that share a workflow. `name` is None until Temporal has taken them."""

    run_ids: Sequence[str]
    urgent: bool = False
    name: str | None = None


class Waiter:
    """It waits out a Temporal or a ledger that is down, and says so once each time."""

    def __init__(self, engine: Engine, cluster: Cluster, cancel: threading.Event) -> None:
        self._engine = engine
        self._cluster = cluster
        self._cancel = cancel
        self._told: set[type[Exception]] = set()

    def start(self, page: Watched) -> None:
        """If Temporal is down, `result` starts it later."""
        if page.run_ids and page.name is None:
            page.name = self._trying(lambda: self._cluster.start(page.run_ids, urgent=page.urgent))

    def result(self, page: Watched, run_id: str, is_late: Callable[[], bool] = lambda: False) -> Report | str | None:
        """None only if it `is_late`."""
        looked = time.monotonic()
        while (found := self.patiently(lambda: queueing.result(self._engine, run_id))) is None and not is_late():
            self._pause(_POLL_SECONDS)
            if time.monotonic() - looked > _LOOK_SECONDS:
                self._trying(lambda: self._look(page, run_id))
                looked = time.monotonic()
        return found

    def patiently(self, call: Callable[[], _T]) -> _T:
        while True:
            try:
                found = call()
            except LedgerUnavailable as error:
                self._tell(error)
                self._pause(_LOOK_SECONDS)
            else:
                self._told.discard(LedgerUnavailable)
                return found

    def _look(self, page: Watched, run_id: str) -> None:
        over = self._cluster.is_over(page.name) if page.name else None
        if over is None:
            page.name = self._cluster.start(page.run_ids, urgent=page.urgent)
        elif over:
            self.patiently(lambda: queueing.give_up(self._engine, run_id))

    def _trying(self, call: Callable[[], _T]) -> _T | None:
        try:
            found = call()
        except ClusterUnavailable as error:
            self._tell(error)
            return None
        self._told.discard(ClusterUnavailable)
        return found

    def _tell(self, error: Exception) -> None:
        if type(error) not in self._told:
            self._told.add(type(error))
            self._engine.tell(f"{str(error).splitlines()[0]} Waiting for it.")

    def _pause(self, seconds: float) -> None:
        if self._cancel.wait(seconds):
            raise Cancelled("Cancelled.")
