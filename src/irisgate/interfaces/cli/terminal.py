"""One command's dealings with the terminal: its output, its errors and its exit code."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from irisgate.errors import IrisError, UsageError

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

    from irisgate.engine.core import Caller, Engine
    from irisgate.interfaces.cli.progress import Display

_INTERRUPTED = 130
EXIT_CODES = {
    **dict.fromkeys(("supported", "supported_with_reservations", "executed", "approved"), 0),
    **dict.fromkeys(("unaudited", "failed", "error"), 1),
    **dict.fromkeys(("insufficient_support", "no_claims", "cannot_plan"), 3),
    **dict.fromkeys(("blocked", "denied", "conflict", "stale", "rejected", "killed"), 4),
    **dict.fromkeys(("awaiting_approval", "running"), 5),
}


class Terminal:
    """Results go to standard output. Progress, questions and messages go to standard error."""

    def __init__(self, config: Path | None, as_json: bool, closers: ExitStack) -> None:
        self.as_json = as_json
        self.exit_code = 0
        self.after_interrupt = "Run the command again to start over."
        self._config = config
        self._closers = closers

    @cached_property
    def engine(self) -> "Engine":
        from irisgate.engine.core import Engine

        engine = Engine(self._config, on_download=self.display.on_download, resident=True, tell=self.notice)
        self._closers.callback(engine.close)
        return engine

    @cached_property
    def caller(self) -> "Caller":
        from irisgate.engine.core import Caller

        return Caller("cli")

    @cached_property
    def display(self) -> "Display":
        from irisgate.interfaces.cli.progress import Display

        return Display(_console(stderr=True))

    @property
    def has_person(self) -> bool:
        return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()

    def working(self) -> AbstractContextManager[None]:
        """Show the stages of what runs meanwhile."""
        return self.display.following(self.engine.bus)

    def show(self, data: Any, parts: Iterable["RenderableType"]) -> None:
        """The result: `data` under `--json`, else its `parts`."""
        if self.as_json:
            print_json(data, indent=2)
        else:
            self.write(parts, stderr=False)

    def write(self, parts: Iterable["RenderableType"], *, stderr: bool) -> None:
        from rich.text import Text

        console = _console(stderr=stderr)
        with console:
            for part in parts:
                console.print(part, soft_wrap=isinstance(part, Text))

    def say(self, message: str) -> None:
        from irisgate.render.text import visible

        print(visible(message), file=sys.stderr, flush=True)

    def notice(self, message: str) -> None:
        self.say(f"iris: {message}")


def print_json(data: Any, indent: int | None = None) -> None:
    """In ASCII, so that no text in it can steer a terminal."""
    print(json.dumps(data, indent=indent, default=lambda model: model.model_dump(mode="json")), flush=True)


@contextmanager
def terminal(config: Path | None, as_json: bool) -> Iterator[Terminal]:
    """Any fault ends as a short message. IRIS_DEBUG=1 gives the traceback instead."""
    closers = ExitStack()
    session = Terminal(config, as_json, closers)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    message = None
    try:
        with closers:
            yield session
    except KeyboardInterrupt:
        message, session.exit_code = f"Interrupted. {session.after_interrupt}", _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        session.exit_code = 1
    except Exception as error:
        if os.environ.get("IRIS_DEBUG"):
            raise
        unforeseen = (
            f"{type(error).__name__}: {str(error)[:200]}\nRun it again with IRIS_DEBUG=1 to see where it arose."
        )
        message = str(error) if isinstance(error, IrisError) else unforeseen
        session.exit_code = 2 if isinstance(error, UsageError) else 1
    if message:
        session.notice(message)
        if session.as_json:
            print_json({"schema": 1, "status": "error", "error": message}, indent=2)
    raise typer.Exit(session.exit_code)


def _console(*, stderr: bool) -> "Console":
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    # Lines that go to a file or a pipe are not wrapped, so that a quote can be found with grep.
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=None if stream.isatty() else 10**6)
