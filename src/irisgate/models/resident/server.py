"""The process that holds one model. It keeps nothing of a request, and exits when it has been idle."""

import math
import os
import socket
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any

from irisgate.errors import IrisError
from irisgate.frozen import printable
from irisgate.models.embedded.kinds import load
from irisgate.models.protocols import Deadline
from irisgate.models.resident.messages import STOP, Reply, Request, Start

_POLL_SECONDS = 0.2


class _HangUp(threading.Event):
    """A client sends nothing after its request, so a connection that can be read has been closed."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection = connection

    def is_set(self) -> bool:
        return self._connection.poll()


class Server:
    """Answers each connection in a thread. The model takes them one at a time."""

    def __init__(self, start: Start) -> None:
        self._idle_seconds = start.idle_seconds
        self._stopping: list[Connection] = []
        self._model: Any = None
        self._fault = ""
        try:
            self._model = load(start.kind, start.spec, start.folder, None)
        except IrisError as error:
            self._fault = printable(str(error))

    def serve(self, listener: socket.socket) -> None:
        threads: list[threading.Thread] = []
        last_used = time.monotonic()
        while True:
            if wait([listener], _POLL_SECONDS):
                threads.append(threading.Thread(target=self._answer, args=[Connection(listener.accept()[0].detach())]))
                threads[-1].start()
            if threads:
                threads, last_used = [thread for thread in threads if thread.is_alive()], time.monotonic()
            elif self._fault or self._stopping or time.monotonic() - last_used > self._idle_seconds:
                return

    def _answer(self, connection: Connection) -> None:
        with suppress(EOFError, OSError):
            message = connection.recv_bytes()
            if message == STOP:
                self._stopping.append(connection)  # It closes as the process ends, which tells the client.
                return
            request = Request.model_validate_json(message)
            self._idle_seconds = request.idle_seconds
            connection.send_bytes(self._reply(request, _HangUp(connection)).model_dump_json().encode())
        connection.close()

    def _reply(self, request: Request, cancel: threading.Event) -> Reply:
        if self._fault:
            return Reply(error=self._fault)
        model, deadline = self._model, Deadline(math.inf, cancel)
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
    start = Start.model_validate_json(sys.argv[1])
    os.chdir("/")  # The folder that the command ran in must stay free to be removed or unmounted.
    listener = socket.socket(fileno=start.listener)
    server = Server(start)
    server.serve(listener)
    with suppress(OSError):
        os.unlink(listener.getsockname())
    os._exit(0)  # Taking torch down in order would hold the memory for seconds more.


if __name__ == "__main__":
    main()
