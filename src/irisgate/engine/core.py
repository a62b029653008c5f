"""What all runs share, and the recording of one segment of a run."""

import getpass
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from ulid import ULID

from irisgate.cache import Cache
from irisgate.config import Config, default_home, load_config
from irisgate.errors import Cancelled, IrisError, UsageError
from irisgate.frozen import Frozen, printable
from irisgate.ledger.run import RunState
from irisgate.ledger.store import Overtaken, Store
from irisgate.ledger.tape import Recorder, Tape
from irisgate.models.download import OnDownload
from irisgate.models.pool import ModelPool
from irisgate.version import VERSION
from irisgate.workers.bus import Bus
from irisgate.workers.coordinator import Coordinator

Request = TypeVar("Request", bound=Frozen)
Result = TypeVar("Result", bound=Frozen)


def new_run_id() -> str:
    return str(ULID())


def _local_user() -> str:
    try:
        return printable(getpass.getuser())
    except (KeyError, OSError):  # A container may run as a user who has no name.
        return "unknown"


@dataclass(frozen=True)
class Caller:
    """Who asks, over which channel, and how they can call it off."""

    channel: str
    user: str = field(default_factory=_local_user)
    cancel: threading.Event = field(default_factory=threading.Event)


@dataclass(frozen=True)
class Verb(Generic[Request, Result]):
    """One kind of segment. `script` gets every outside value from the tape, so the same function serves a replay."""

    name: str
    request: type[Request]
    script: Callable[["Engine", Request, Coordinator], Result]
    status: Callable[[Result], str]


class Settings(Frozen):
    version: str
    config: Config


class _Fault(Frozen):
    message: str


class Engine:
    """One home and one configuration. It is thread safe. With `resident`, its models may outlast the process."""

    def __init__(
        self,
        config: Path | None = None,
        home: Path | None = None,
        on_download: OnDownload | None = None,
        *,
        resident: bool = False,
    ) -> None:
        self.home = home.expanduser().resolve() if home else default_home()
        self.config = load_config(config, self.home)
        self.own_paths = (self.home, *([config.resolve()] if config else []))
        self.bus = Bus()
        self.tools: Mapping[str, Any] = {}
        self.cache = Cache(self.home / "cache")
        self.pool = ModelPool(self.cache, on_download, self.config.resident.idle_seconds if resident else 0)
        self.store = Store(self.home / "ledger.db")

    def state(self, run_id: str) -> RunState:
        state = self.store.state(printable(run_id).strip().upper())
        if state is None:
            raise UsageError(f"There is no run {printable(run_id)} in {self.home}. `iris log` lists the runs.")
        return state

    def record(
        self,
        verb: Verb[Request, Result],
        request: Request,
        caller: Caller,
        after: RunState | None = None,
        run_id: str | None = None,
    ) -> Result:
        """Start a run, or go on with one from the state `after`. However it ends, the ledger says so."""
        run_id = after.run_id if after else run_id or new_run_id()
        tape = Recorder(self.store, run_id, f"{caller.user}@{caller.channel}", after.entries if after else 0)
        tape.note(f"request.{verb.name}", request)
        try:
            return self.play(verb, request, tape, caller.cancel)
        except Overtaken:
            raise
        except BaseException as error:
            status = "cancelled" if isinstance(error, Cancelled | KeyboardInterrupt) else "failed"
            with suppress(IrisError):  # If the ledger itself is at fault, the first error says more.
                tape.fault(status, _Fault(message=printable(str(error)) or type(error).__name__))
            raise

    def play(self, verb: Verb[Request, Result], request: Request, tape: Tape, cancel: threading.Event) -> Result:
        settings = tape.value("settings", Settings, lambda: Settings(version=VERSION, config=self.config), shared=True)
        result = verb.script(self, request, Coordinator(settings.config, tape, self.pool, self.bus, cancel))
        tape.note(f"outcome.{verb.status(result)}", result)
        return result
