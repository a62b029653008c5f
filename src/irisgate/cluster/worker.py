"""`iris worker`: taking runs from Temporal, and carrying them out with the same engine as on one machine."""

import asyncio
import logging
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import timedelta

from temporalio import activity
from temporalio.exceptions import ApplicationError
from temporalio.worker import Worker

from irisgate.cluster.connection import Cluster, connect
from irisgate.cluster.workflow import ACTIVITY, PageWorkflow
from irisgate.engine import queueing
from irisgate.engine.core import Engine
from irisgate.errors import IrisError, LedgerUnavailable

_BEAT_SECONDS = 0.5
_RETRY_SECONDS = 2
_GRACE = timedelta(seconds=20)


def work(engine: Engine, slots: int, on_ready: Callable[[], None]) -> None:
    """Until it is signalled. It then finishes what it holds, or after a short while gives that back."""
    with closing(Cluster(engine)) as cluster:
        engine.store.head()
        cluster.workers()  # A worker would meet a wrong namespace or key only after it had said that it is ready.
    with ThreadPoolExecutor(slots) as threads:
        asyncio.run(_work(engine, slots, threads, on_ready))


async def _work(engine: Engine, slots: int, threads: ThreadPoolExecutor, on_ready: Callable[[], None]) -> None:
    loop, stopped = asyncio.get_running_loop(), asyncio.Event()

    @activity.defn(name=ACTIVITY)
    async def run(run_id: str) -> None:
        cancel = threading.Event()
        working = loop.run_in_executor(threads, _carry_out, engine, run_id, cancel)
        try:
            while not (await asyncio.wait([working], timeout=_BEAT_SECONDS))[0]:
                activity.heartbeat()
        finally:
            cancel.set()
        if failure := working.result():
            raise ApplicationError(failure)

    settings, client = engine.config.cluster, await connect(engine, logging.getLogger("temporalio"))
    for number in (signal.SIGINT, signal.SIGTERM):
        with suppress(NotImplementedError):  # On Windows, Ctrl-C interrupts instead.
            loop.add_signal_handler(number, stopped.set)
    async with Worker(
        client,
        task_queue=settings.task_queue,
        workflows=[PageWorkflow],
        activities=[run],
        max_concurrent_activities=slots,
        graceful_shutdown_timeout=_GRACE,
        # Otherwise a page's first runs go to the worker that scheduled them, ahead of any that is more urgent.
        disable_eager_activity_execution=True,
    ):
        on_ready()
        await stopped.wait()


def _carry_out(engine: Engine, run_id: str, cancel: threading.Event) -> str | None:
    """The kind of fault, if it met one. Its message may quote a user's text, so Temporal is not given that."""
    while True:
        try:
            queueing.work_on(engine, run_id, cancel)
            return None
        except Exception as error:
            is_known = isinstance(error, IrisError)
            engine.tell(f"Run {run_id}: {error if is_known else repr(error)}")
            if not isinstance(error, LedgerUnavailable) or cancel.wait(_RETRY_SECONDS):
                return type(error).__name__
