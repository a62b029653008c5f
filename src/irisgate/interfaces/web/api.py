"""The routes under /v1. Each reads a request, hands it to the office, and writes what that gives back."""

import asyncio
import re
from typing import Annotated, Any

from fastapi import APIRouter, Header, Path, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from irisgate.actions.result import ActionRun
from irisgate.deliberation.report import Report
from irisgate.engine.remote.access import Token
from irisgate.engine.remote.keys import Key
from irisgate.engine.remote.office import Conflict, Listed, Office, Result, Unfinished
from irisgate.engine.remote.orders import File
from irisgate.errors import UsageError
from irisgate.frozen import Frozen
from irisgate.interfaces.web import bodies, events
from irisgate.interfaces.web.bodies import Action, Approval, Check, Modification, Question, described
from irisgate.interfaces.web.callers import Approver, Holder, Proposer, Served
from irisgate.interfaces.web.problems import Problem

_WAIT_SECONDS = 300

_PROBLEMS = {
    400: "The form cannot be read.",
    401: "There is no valid token.",
    403: "The token, the policy or the request's origin does not allow it.",
    404: "There is no such run, or the token may not see it.",
    409: "The run does not stand so that this can be done.",
    410: "The run was erased.",
    413: "The request is too large.",
    415: "The body is of another type.",
    422: "The request is not valid.",
    429: "The queue is full. See Retry-After.",
    503: "The ledger or a model cannot be used just now.",
}
_QUEUED: dict[int | str, dict[str, Any]] = {202: {"model": Unfinished, "description": "It goes on. See Location."}}

RunId = Annotated[str, Path(alias="id", description="The id of a run.")]
_Wait = Annotated[float, Query(ge=0, le=3600, description="Seconds to wait for the result, before the answer is 202.")]
_KeyHeader = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key", min_length=1, max_length=255, description="A repeat within a day gets the same run."
    ),
]

router = APIRouter(
    prefix="/v1", responses={status: {"model": Problem, "description": text} for status, text in _PROBLEMS.items()}
)


class Runs(Frozen):
    schema_version: int = Field(default=1, alias="schema")
    runs: tuple[Listed, ...]


@router.post("/checks", response_model=Report | Unfinished, responses=_QUEUED, openapi_extra=described(Check))
async def check(
    request: Request, office: Served, token: Holder, wait: _Wait = _WAIT_SECONDS, key: _KeyHeader = None
) -> Response:
    """Check each claim of a text against its sources."""
    return await _submit(request, office, token, Check, wait, key)


@router.post("/questions", response_model=Report | Unfinished, responses=_QUEUED, openapi_extra=described(Question))
async def ask(
    request: Request, office: Served, token: Holder, wait: _Wait = _WAIT_SECONDS, key: _KeyHeader = None
) -> Response:
    """Answer a question from its sources, or withhold the answer."""
    return await _submit(request, office, token, Question, wait, key)


@router.post("/actions", response_model=ActionRun | Unfinished, responses=_QUEUED, openapi_extra=described(Action))
async def propose(
    request: Request, office: Served, token: Proposer, wait: _Wait = _WAIT_SECONDS, key: _KeyHeader = None
) -> Response:
    """Preview a change. A read is carried out, and a change waits for approval."""
    return await _submit(request, office, token, Action, wait, key)


@router.get("/runs", response_model=Runs)
def runs(
    office: Served,
    token: Holder,
    status: Annotated[str | None, Query(pattern="^[a-z_]{1,40}$", description="Such as awaiting_approval.")] = None,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
) -> Response:
    """List the latest runs that the token may see."""
    return _json(Runs(runs=tuple(office.history(token, limit, status))))


@router.get("/runs/{id}", response_model=Result)
def run(office: Served, token: Holder, run_id: RunId) -> Response:
    """Show a run as it stands."""
    return _json(office.result(token, run_id))


@router.get(
    "/runs/{id}/events", response_class=StreamingResponse, responses={200: {"content": {"text/event-stream": {}}}}
)
def run_events(request: Request, office: Served, token: Holder, run_id: RunId) -> Response:
    """Follow a run: `progress` events, then its `result`. Last-Event-ID resumes."""
    last = re.fullmatch("[0-9]{1,9}", request.headers.get("last-event-id", ""))
    stream = events.stream(office, token, office.result(token, run_id).run_id, int(last[0]) if last else 0)
    return StreamingResponse(stream, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})


@router.post("/runs/{id}/approve", response_model=ActionRun, openapi_extra=described(Approval))
async def approve(request: Request, office: Served, token: Approver, run_id: RunId, key: _KeyHeader = None) -> Response:
    """Apply the change whose preview has this digest."""
    body, _ = await bodies.read(request, Approval)
    done = await run_in_threadpool(office.approve, token, run_id, body.digest, _key(request, key, body))
    return _json(await run_in_threadpool(office.result, token, done))


@router.post(
    "/runs/{id}/modify", response_model=ActionRun | Unfinished, responses=_QUEUED, openapi_extra=described(Modification)
)
async def modify(
    request: Request,
    office: Served,
    token: Proposer,
    run_id: RunId,
    wait: _Wait = _WAIT_SECONDS,
    key: _KeyHeader = None,
) -> Response:
    """Revise a request, and preview it again."""
    body, _ = await bodies.read(request, Modification)
    started = await run_in_threadpool(office.modify, token, run_id, body.revision, body.pick, _key(request, key, body))
    return await _awaited(office, token, started, wait)


@router.post("/runs/{id}/reject", response_model=ActionRun)
def reject(request: Request, office: Served, token: Holder, run_id: RunId, key: _KeyHeader = None) -> Response:
    """Drop a proposal."""
    return _json(office.result(token, office.reject(token, run_id, _key(request, key))))


@router.post("/runs/{id}/kill", response_model=Result)
def kill(request: Request, office: Served, token: Holder, run_id: RunId, key: _KeyHeader = None) -> Response:
    """End a run, and stop any work on it."""
    return _json(office.result(token, office.kill(token, run_id, _key(request, key))))


@router.post("/runs/{id}/undo", response_model=ActionRun)
def undo(request: Request, office: Served, token: Proposer, run_id: RunId, key: _KeyHeader = None) -> Response:
    """Preview taking a change back. That is a new run, which waits for approval."""
    return _json(office.result(token, office.undo(token, run_id, _key(request, key))))


@router.get("/runs/{id}/export")
def export(office: Served, token: Holder, run_id: RunId) -> Response:
    """Give a run as one signed file, for `iris verify` and `iris replay`."""
    data, saved_as = office.export(token, run_id), f'attachment; filename="{run_id.upper()}.json"'
    return Response(data, media_type="application/json", headers={"Content-Disposition": saved_as})


async def _submit(
    request: Request, office: Office, token: Token, kind: type[Check | Question | Action], wait: float, key: str | None
) -> Response:
    """Once the work is on disk, nothing holds its documents in memory while the caller waits."""

    def submit(body: Check | Question | Action, files: tuple[File, ...]) -> str:
        return office.submit(token, body.order(token, files), _key(request, key, body, files))

    run_id = await run_in_threadpool(submit, *await bodies.read(request, kind))
    return await _awaited(office, token, run_id, wait)


async def _awaited(office: Office, token: Token, run_id: str, seconds: float) -> Response:
    """A caller who goes away only stops waiting."""
    if (live := office.jobs.live(run_id)) and seconds:
        await asyncio.wait([asyncio.wrap_future(live.done)], timeout=seconds)
    place = {"Location": f"/v1/runs/{run_id}"}
    if live and live.done.done() and isinstance(error := live.done.result(), UsageError):
        raise Conflict(str(error)) if live.job.kind == "modify" else error
    result = await run_in_threadpool(office.result, token, run_id)
    return _json(result, 202 if getattr(result, "status", None) == "running" else 200, place)


def _key(request: Request, key: str | None, body: Frozen | None = None, files: tuple[File, ...] = ()) -> Key | None:
    return Key(key, bodies.fingerprint(request, body, files)) if key else None


def _json(content: Frozen, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(content.model_dump_json(), status, headers, "application/json")
