"""The live display of stages and downloads, fed by the workers' events."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, Group, RenderableType
from rich.filesize import decimal
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from irisgate.render.stages import STAGES
from irisgate.render.text import name
from irisgate.workers.bus import Bus, Subscription
from irisgate.workers.events import Event

_REPORT_SECONDS = 10


class Display:
    """Without a terminal it says only when a download starts, and now and then how far a batch has come."""

    def __init__(self, console: Console) -> None:
        self._progress: tuple[str, float] | None = None
        self._reported = time.monotonic()
        self._live: Live | None = None
        self._console = console
        self._spinner = Spinner("dots")
        self._run = ""
        self._stages: dict[str, tuple[float, float | None]] = {}
        self._workers: dict[str, str] = {}
        self._download: tuple[str, int, int] | None = None
        self._lock = threading.Lock()

    def on_download(self, model: str, done: int, total: int) -> None:
        if self._download is None and done < total:
            self._console.print(f"Downloading {name(model)} ({decimal(total)}). This happens once.", soft_wrap=True)
        self._download = (model, done, total) if done < total else None

    def report(self, progress: str, share: float) -> None:
        self._progress = progress, share
        if not self._console.is_terminal and time.monotonic() - self._reported >= _REPORT_SECONDS:
            self._reported = time.monotonic()
            self._console.print(f"{progress}.")

    @contextmanager
    def following(self, bus: Bus) -> Iterator[None]:
        if not self._console.is_terminal:
            yield
            return
        self._stages, self._workers = {}, {}
        with (
            bus.subscribe() as events,
            Live(
                console=self._console, get_renderable=lambda: self.draw(events), transient=True, redirect_stdout=False
            ) as self._live,
        ):
            yield

    @contextmanager
    def making_room(self) -> Iterator[None]:
        """Step aside while a result is printed to the same screen."""
        live = self._live if sys.stdout.isatty() else None
        if live:
            live.stop()
        yield
        if live:
            live.start(refresh=True)

    def draw(self, events: Subscription) -> RenderableType:
        with self._lock:
            for event in events.drain()[0]:
                self._take(event)
            grid = Table.grid(padding=(0, 1))
            for stage, (start, end) in self._stages.items():
                busy = "" if end else ", ".join(f"{worker}{state}" for worker, state in self._workers.items())
                seconds = Text(f"{(end or time.time()) - start:.1f} s  {busy}", "dim")
                grid.add_row(Text("✓", "green") if end else self._spinner, STAGES.get(stage, stage), seconds)
        return Group(*self._bars(), grid)

    def _bars(self) -> Iterator[RenderableType]:
        bars = [self._progress] if self._progress else []
        if download := self._download:
            _, done, total = download
            bars.append((f"{decimal(done)} of {decimal(total)}", done / total))
        for label, share in bars:
            row = Table.grid(padding=(0, 1))
            row.add_row(ProgressBar(1, share, width=30), label)
            yield row

    def _take(self, event: Event) -> None:
        if event.root != self._run:
            self._run, self._stages, self._workers = event.root, {}, {}
        if event.parent == event.root:
            start = self._stages.get(event.worker, (event.time, None))[0]
            self._stages[event.worker] = (start, event.time if event.kind == "step_completed" else None)
        elif event.kind == "step_started":
            retry = f" (attempt {event.turn})" if event.turn > 1 else ""
            self._workers[event.worker] = " (loading its model)" if event.detail == "load" else retry
        elif event.kind in {"completed", "cancelled"}:
            self._workers.pop(event.worker, None)
