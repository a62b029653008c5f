"""Running the server until it is signalled."""

import asyncio
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

import uvicorn
from filelock import FileLock, Timeout

from irisgate.engine import approving
from irisgate.engine.core import Engine
from irisgate.engine.remote.jobs import Jobs
from irisgate.engine.remote.office import Office
from irisgate.engine.remote.orders import HandOver
from irisgate.engine.remote.push import Notifier
from irisgate.errors import UsageError
from irisgate.extras import require_extra
from irisgate.interfaces.web.app import build
from irisgate.interfaces.web.metrics import Metrics


class Server(uvicorn.Server):
    """It stops the queue first, so that callers who wait are told where their run will be."""

    def __init__(self, engine: Engine) -> None:
        metrics = Metrics(engine)
        self.office = Office(engine, Jobs(engine, metrics.ended, _to_the_cluster(engine)))
        self.notifier = Notifier(engine)
        super().__init__(
            uvicorn.Config(
                build(self.office, metrics),
                log_config=None,
                log_level="critical",
                ws="none",
                proxy_headers=False,
                server_header=False,
                timeout_graceful_shutdown=5,
            )
        )

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        approving.recover(self.office.engine)
        self.notifier.start()
        self.office.jobs.start()
        await super().startup(sockets)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        stopping = map(asyncio.to_thread, (self.office.jobs.stop, self.notifier.stop))
        await asyncio.gather(*stopping, super().shutdown(sockets))


def _to_the_cluster(engine: Engine) -> HandOver | None:
    if engine.config.cluster.address is None:
        return None
    require_extra("cluster")
    from irisgate.cluster.connection import Cluster
    from irisgate.cluster.delegate import hand_over

    return partial(hand_over, Cluster(engine))


def serve(engine: Engine, host: str, port: int, on_listening: Callable[[int], None]) -> None:
    engine.ledger.open()
    with _alone(engine), listening(host, port) as listener:
        server = Server(engine)
        on_listening(listener.getsockname()[1])
        with suppress(KeyboardInterrupt):  # Once it has wound down, the server raises the signal again.
            server.run([listener])


def listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise UsageError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another with --host or --port."
        ) from error
    # A socket made this way has no protocol set, so asyncio would leave small writes to wait 40 ms for each other.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def _alone(engine: Engine) -> Iterator[None]:
    """Two servers would both take up the queue."""
    try:
        lock = FileLock(engine.home / "locks" / "serve").acquire(timeout=1)
    except Timeout as error:
        raise UsageError(
            f"A server is running for {engine.home} already. Stop it, or use another IRIS_HOME."
        ) from error
    with lock:
        yield
