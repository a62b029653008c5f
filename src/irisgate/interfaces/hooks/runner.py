"""The hook's process. Agents go ahead when a hook crashes or is late, so every way out of here is an answer."""

import argparse
import json
import os
import signal
import sys
import threading
import time
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from irisgate.errors import IrisError
from irisgate.home import default_home
from irisgate.interfaces.hooks import screening
from irisgate.interfaces.hooks.calls import Agent, Malformed, Reply
from irisgate.ledger import passed

# Under the 60 seconds that an agent may allow a hook whose settings name no time-out.
DEFAULT_SECONDS = 50.0
_MAX_PAYLOAD_BYTES = 50_000_000


def from_arguments(name: str, arguments: Sequence[str]) -> NoReturn:
    """Wrong usage ends with 2 and a message, which blocks."""
    parser = argparse.ArgumentParser(f"iris hook {name}", add_help=False)
    parser.add_argument("--seconds", type=float, default=DEFAULT_SECONDS)
    parser.add_argument("--home", type=Path)
    parser.add_argument("--config", type=Path)
    parser.add_argument("--json", action="store_true")
    given = parser.parse_args(arguments)
    serve(name, given.seconds, given.home, given.config)


def serve(name: str, seconds: float, home: Path | None, config: Path | None) -> NoReturn:
    agent: Agent = import_module(f"irisgate.interfaces.hooks.{name}").AGENT
    once = threading.RLock()

    def end(reply: Reply) -> NoReturn:
        with once:
            try:
                for stream, text in ((sys.stdout, reply.stdout), (sys.stderr, reply.stderr)):
                    stream.buffer.write(text.encode(errors="replace"))
                    stream.flush()
            finally:
                os._exit(reply.code)

    def blocked(cause: str) -> Reply:
        return agent.blocked(f"IRIS blocked this call, because its hook could not decide on it. {cause}")

    try:
        if not 0 < seconds < 10**6:
            raise IrisError("--seconds must be a positive number.")
        late = blocked(f"It had no answer within {seconds:g} seconds. Send the call again to learn how it stands.")
        watchdog = threading.Timer(seconds, end, [late])
        watchdog.daemon = True
        watchdog.start()
        for signal_name in ("SIGTERM", "SIGHUP"):
            if hasattr(signal, signal_name):
                signal.signal(getattr(signal, signal_name), signal.default_int_handler)
        # Work stops somewhat earlier, so that the ledger has its end.
        deadline = time.monotonic() + seconds - min(5, seconds / 4)
        data = sys.stdin.buffer.read(_MAX_PAYLOAD_BYTES + 1)
        reply = answer(agent, data, home.expanduser().resolve() if home else default_home(), config, deadline)
    except (IrisError, Malformed) as error:
        reply = blocked(f"{error} Tell the user.")
    except BaseException as error:
        reply = blocked(f"It failed with {type(error).__name__}: {str(error)[:200]}. Tell the user.")
    end(reply)


def answer(agent: Agent, data: bytes, home: Path, config: Path | None, deadline: float) -> Reply:
    """A read passes without the engine."""
    if len(data) > _MAX_PAYLOAD_BYTES:
        raise Malformed(f"The payload is larger than the limit of {_MAX_PAYLOAD_BYTES // 10**6} MB.")
    try:
        payload = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise Malformed(f"The payload is not valid JSON ({error}).") from error
    call = agent.parse(payload, os.environ)
    found = screening.screen(agent, call, home, config)
    if found.passes:
        passed.log(home, f"{agent.name}@hook", call.tool, found.detail, found.mask)
        return agent.passed
    from irisgate.interfaces.hooks.holding import hold

    return hold(agent, call, found, home, config, deadline)
