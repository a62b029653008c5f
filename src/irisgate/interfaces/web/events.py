"""A run's progress as server-sent events."""

import asyncio
import dataclasses
import json
import time
from collections.abc import AsyncIterator

from starlette.concurrency import run_in_threadpool

from irisgate.engine.remote import access
from irisgate.engine.remote.access import Token
from irisgate.engine.remote.office import Office, Result
from irisgate.errors import IrisError

_POLL_SECONDS = 0.1
_LEDGER_SECONDS = 1
_QUIET_SECONDS = 15


async def stream(office: Office, token: Token, run_id: str, seen: int) -> AsyncIterator[str]:
    """Each `progress` after the number `seen`, then one `result`. It ends without that if the server stops."""
    live, spoke = office.jobs.live(run_id), time.monotonic()
    while not office.jobs.stopping:
        ended = live is None or live.done.done()
        for number, event in live.events.after(seen) if live else ():
            if number > seen + 1:
                yield f"event: dropped\ndata: {number - seen - 1}\n\n"
            yield f"id: {number}\nevent: progress\ndata: {json.dumps(dataclasses.asdict(event))}\n\n"
            seen, spoke = number, time.monotonic()
        if ended:
            if (result := await run_in_threadpool(_result, office, token, run_id)) is None:
                return
            if getattr(result, "status", None) != "running":
                yield f"event: result\ndata: {result.model_dump_json()}\n\n"
                return
        if time.monotonic() - spoke > _QUIET_SECONDS:
            yield ": waiting\n\n"
            spoke = time.monotonic()
        await asyncio.sleep(_LEDGER_SECONDS if ended else _POLL_SECONDS)


def _result(office: Office, token: Token, run_id: str) -> Result | None:
    """The token may have been revoked, or the run erased, since the stream began."""
    try:
        return office.result(token, run_id) if token in access.listed(office.engine.home) else None
    except IrisError:
        return None
