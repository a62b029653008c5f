"""The process that holds models. It keeps nothing of a request, drops each idle model, and exits with the last."""

import gc
import math
import os
import socket
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any

from irisgate.errors import IrisError
from irisgate.frozen import printable
from irisgate.models.embedded.kinds import load
from irisgate.models.embedded.memory import return_free_memory, reuse_free_memory
from irisgate.models.protocols import Deadline
from irisgate.models.resident.messages import STOP, Reply, Request

_POLL_SECONDS = 0.2


class _HangUp(threading.Event):
    """A client sends nothing after its request, so a connection that can be read has been closed."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection = connection

    def is_set(self) -> bool:
        return self._connection.poll()


@dataclass
class _Held:
    model: Any
    until: float = math.inf


class Server:
    """Answers each connection in a thread. Each model takes its calls one at a time."""

    def __init__(self) -> None:
        self._held: dict[str, _Held] = {}
        self._loading = threading.Lock()
        self._stopping: list[Connection] = []

    def serve(self, listener: socket.socket) -> None:
        threads: list[threading.Thread] = []
        while True:
            if wait([listener], _POLL_SECONDS):
                threads.append(threading.Thread(target=self._answer, args=[Connection(listener.accept()[0].detach())]))
                threads[-1].start()
            if threads:
                threads = [thread for thread in threads if thread.is_alive()]
                continue
            wanted = {name: held for name, held in self._held.items() if held.until > time.monotonic()}
            if self._stopping or not wanted:
                return
            if len(wanted) < len(self._held):
                self._held = wanted
                gc.collect()
                return_free_memory()

    def _answer(self, connection: Connection) -> None:
        with suppress(EOFError, OSError):
            message = connection.recv_bytes()
            if message == STOP:
                self._stopping.append(connection)  # It closes as the process ends, which tells the client.
                connection.send_bytes(str(len(self._held)).encode())
                return
            request = Request.model_validate_json(message)
            reply = self._reply(request, _HangUp(connection))
            if held := self._held.get(request.name):
                held.until = time.monotonic() + request.idle_seconds
            connection.send_bytes(reply.model_dump_json().encode())
        connection.close()

    def _load(self, request: Request) -> _Held | None:
        if request.folder and request.name not in self._held:
            with self._loading:
                if request.name not in self._held:
                    self._held[request.name] = _Held(load(request.kind, request.spec, request.folder, None))
        return self._held.get(request.name)

    def _reply(self, request: Request, cancel: threading.Event) -> Reply:
        try:
            if (held := self._load(request)) is None:
                return Reply()
        except IrisError as error:
            return Reply(error=printable(str(error)))
        model, deadline = held.model, Deadline(math.inf, cancel)
        try:
            return Reply(
                info=model.info,
                identity=model.identity,
                scores=model.score(request.pairs, deadline) if request.pairs else (),
                completions=model.generate(request.prompts, deadline, request.cache) if request.prompts else (),
                vectors=model.embed(request.texts, deadline) if request.texts else (),
            )
        except Exception as error:  # The client names it as a failure of that one call.
            return Reply(info=model.info, error=printable(str(error)) or type(error).__name__)


def main() -> None:
    os.chdir("/")  # The folder that the command ran in must stay free to be removed or unmounted.
    listener = socket.socket(fileno=int(sys.argv[1]))
    reuse_free_memory()
    server = Server()
    server.serve(listener)
    with suppress(OSError):
        os.unlink(listener.getsockname())
    os._exit(0)  # Taking torch down in order would hold the memory for seconds more.


if __name__ == "__main__":
    main()
