"""Running a program within limits on its time and output."""

import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from irisgate.errors import Cancelled

_KEPT = 500_000
_MAX_OUTPUT = 200_000_000
_POLL_SECONDS = 0.1


@dataclass
class Stream:
    """The start and the end of what a program printed."""

    head: bytes = b""
    tail: bytes = b""
    size: int = 0

    def add(self, data: bytes) -> None:
        room = _KEPT - len(self.head)
        self.head, self.tail = self.head + data[:room], (self.tail + data[room:])[-_KEPT:]
        self.size += len(data)

    @property
    def missing(self) -> int:
        return self.size - len(self.head) - len(self.tail)

    @property
    def note(self) -> str | None:
        """How `text` departs from what was printed."""
        if self.missing:
            return f"{self.missing:,} bytes in the middle are left out."
        return None if self.text.encode() == self.head + self.tail else "Bytes that are not UTF-8 are spelled out."

    @property
    def text(self) -> str:
        return (self.head + b"\n[...]\n" * bool(self.missing) + self.tail).decode(errors="backslashreplace")


@dataclass(frozen=True)
class Ended:
    """`stopped` names the limit at which it was stopped."""

    code: int
    stdout: Stream
    stderr: Stream
    stopped: str


@dataclass(frozen=True)
class Limits:
    """`exceeded` names any further limit that has been passed."""

    seconds: float
    cancel: threading.Event
    exceeded: Callable[[], str] = str


def execute(
    arguments: Sequence[str], folder: Path, environment: Mapping[str, str], limits: Limits, keep: Sequence[int] = ()
) -> Ended:
    """It gets no input and no terminal. `keep` are descriptors that it inherits."""
    deadline, stopped = time.monotonic() + limits.seconds, ""
    streams = Stream(), Stream()
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with (
        subprocess.Popen(
            arguments, cwd=folder, env=environment, pass_fds=keep, start_new_session=True, **pipes
        ) as child,  # type: ignore[call-overload]
        selectors.DefaultSelector() as selector,
    ):
        try:
            for pipe, stream in zip((child.stdout, child.stderr), streams, strict=True):
                selector.register(pipe, selectors.EVENT_READ, stream)
            # What it leaves running in the background may hold the pipes open for good.
            while not stopped and (_read(selector, child) or child.poll() is None):
                if limits.cancel.is_set():
                    raise Cancelled("Cancelled.")
                if time.monotonic() > deadline:
                    stopped = f"{limits.seconds:g} seconds"
                elif sum(stream.size for stream in streams) > _MAX_OUTPUT:
                    stopped = f"{_MAX_OUTPUT // 10**6} MB of output"
                else:
                    stopped = limits.exceeded()
            while not stopped and selector.select(0) and _read(selector, child):
                pass
        finally:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)
    return Ended(child.returncode, *streams, stopped)


def _read(selector: selectors.BaseSelector, child: "subprocess.Popen[bytes]") -> bool:
    """Whether anything came."""
    if not selector.get_map():
        with suppress(subprocess.TimeoutExpired):
            child.wait(_POLL_SECONDS)
        return False
    ready = selector.select(_POLL_SECONDS)
    for key, _ in ready:
        if data := os.read(key.fd, 1 << 20):
            key.data.add(data)
        else:
            selector.unregister(key.fileobj)
    return bool(ready)
