"""What all runs share, and the recording of one segment of a run."""

import copy
import getpass
import logging
import re
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from ulid import ULID

from irisgate.cache import Cache
from irisgate.config import REMOTE_CHANNELS, Config, load_config
from irisgate.errors import Cancelled, IrisError, UsageError
from irisgate.frozen import Frozen, printable
from irisgate.home import default_home
from irisgate.ledger.entry import Overtaken, Runs, state_of
from irisgate.ledger.ledger import Ledger
from irisgate.ledger.run import RunState
from irisgate.ledger.store import Store
from irisgate.ledger.tape import Recorder, Tape
from irisgate.models.download import OnDownload
from irisgate.models.pool import ModelPool
from irisgate.version import VERSION
from irisgate.workers.bus import Bus
from irisgate.workers.coordinator import Coordinator

_LOG = logging.getLogger("irisgate")
# What comes over these is an agent's, which can neither approve it nor change the policy.
AGENT_CHANNELS = ("hook", "mcp")
# What comes over these names no source outside its workspace, and leaves the files of policy alone.
CONFINED_CHANNELS = (*AGENT_CHANNELS, *REMOTE_CHANNELS)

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
    """Who asks, over which channel, and how they can call it off. A tool's call is `within` the run of its plan.

    `trusted` counts only on Discord, where everyone else can only read.
    """

    channel: str
    user: str = field(default_factory=_local_user)
    cancel: threading.Event = field(default_factory=threading.Event)
    within: str | None = None
    trusted: bool = False

    @property
    def actor(self) -> str:
        return f"{self.user}@{self.channel}"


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
    """One home and one configuration. It is thread safe. With `resident`, its models may outlast the process.

    `tell` is given what the user should know beside a result, such as that the ledger is down.
    """

    def __init__(
        self,
        config: Path | None = None,
        home: Path | None = None,
        on_download: OnDownload | None = None,
        *,
        resident: bool = False,
        tell: Callable[[str], None] = _LOG.warning,
    ) -> None:
        self.home = home.expanduser().resolve() if home else default_home()
        self.config = load_config(config, self.home)
        self.tell = tell
        self.mask = self.config.mask()
        self.ledger = Ledger(self.home, self.config.ledger, tell)
        self.runs: Runs = self.ledger
        self.own_paths = (self.home, self.ledger.signing_key, *([config.resolve()] if config else []))
        self.bus = Bus()
        self.tools: Mapping[str, Any] = {}
        self.cache = Cache(self.home / "cache", self.mask)
        self.pool = ModelPool(self.cache, on_download, self.config.resident.idle_seconds if resident else 0)

    @property
    def store(self) -> Store:
        """For what cannot do without the ledger's database."""
        return self.ledger.store

    def close(self) -> None:
        self.pool.close()
        self.ledger.close()

    def reading(self, runs: Runs) -> "Engine":
        """The same engine over the runs of an export."""
        other = copy.copy(self)
        other.runs = runs
        return other

    def state(self, run_id: str) -> RunState:
        wanted = run_id.strip().upper()
        state = state_of(self.runs, wanted) if re.fullmatch("[0-9A-Z]+", wanted) else None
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
        if after is None and self.config.ledger.keep_days:
            from irisgate.engine.erasing import retain

            retain(self)
        if after is None:
            self.ledger.gather()
        tape = Recorder(self.ledger, self.mask, run_id, caller.actor, after.entries if after else 0)
        tape.request(verb.name, request)
        try:
            return self.play(verb, request, tape, caller.cancel)
        except Overtaken:
            raise
        except BaseException as error:
            status = "cancelled" if isinstance(error, Cancelled | KeyboardInterrupt) else "failed"
            with suppress(IrisError):  # If the ledger itself is at fault, the first error says more.
                tape.fault(status, _Fault(message=printable(str(error)) or type(error).__name__))
            raise
        finally:
            self.ledger.sign()

    def play(self, verb: Verb[Request, Result], request: Request, tape: Tape, cancel: threading.Event) -> Result:
        settings = tape.value("settings", Settings, lambda: Settings(version=VERSION, config=self.config), shared=True)
        result = verb.script(self, request, Coordinator(settings.config, tape, self.pool, self.bus, cancel))
        tape.note(f"outcome.{verb.status(result)}", result)
        return result
