"""The inbox, the history and the ledger."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import JSONResponse

from irisgate.actions.result import ActionRun
from irisgate.engine.remote import custody
from irisgate.engine.remote.access import Token
from irisgate.engine.remote.office import Conflict, Listed, Office
from irisgate.errors import IrisError
from irisgate.interfaces.web.callers import Holder, Served
from irisgate.interfaces.web.pages.layout import page, title
from irisgate.ledger.chain import Verification
from irisgate.ledger.entry import now
from irisgate.render.leaves import glimpse

_CARDS = 25
_ROWS = 50
_MOST_ROWS = 2000

router = APIRouter()


@router.get("/inbox")
def inbox(office: Served, token: Holder, skip: Annotated[int, Query(ge=0)] = 0) -> Response:
    waiting = office.pending(token)
    skip *= skip < len(waiting)
    cards = [
        (run, office.asked(token, run.run_id), glimpse(run), office.may_refuse(token, run.run_id))
        for run in waiting[skip : skip + _CARDS]
    ]
    return page("inbox.html", office, token, waiting=waiting, cards=cards, skip=skip)


@router.get("/inbox/waiting")
def waiting(office: Served, token: Holder) -> Response:
    return JSONResponse([run.run_id for run in office.pending(token)])


@router.get("/history")
def history(
    office: Served,
    token: Holder,
    status: Annotated[str | None, Query(pattern="^[a-z_]{1,40}$")] = None,
    limit: Annotated[int, Query(ge=1, le=_MOST_ROWS)] = _ROWS,
) -> Response:
    runs = titled(office, token, limit + 1, status)
    more = min(2 * limit, _MOST_ROWS) if len(runs) > limit else None
    return page("history.html", office, token, runs=runs[:limit], only=status, more=more)


@router.get("/ledger")
def ledger(office: Served, token: Holder) -> Response:
    return _ledger(office, token)


@router.post("/ledger")
def verify(office: Served, token: Holder) -> Response:
    """Only the answer to this request shows a verification, so that an old one is never taken for a new one."""
    try:
        return _ledger(office, token, custody.verify(office.engine))
    except Conflict as error:
        return _ledger(office, token, problem=str(error))


def titled(office: Office, token: Token, limit: int, status: str | None = None) -> list[tuple[Listed, str]]:
    """An undo, a call and a plan have no words of their own."""
    found = []
    for run in office.history(token, limit, status):
        words = run.request
        if run.command in {"undo", "call"} or (run.command == "do" and words.startswith("{")):
            with suppress(IrisError):
                words = title(result) if isinstance(result := office.result(token, run.run_id), ActionRun) else words
        found.append((run, words))
    return found


def _ledger(office: Office, token: Token, found: Verification | None = None, problem: str | None = None) -> Response:
    values = {"ledger": custody.standing(office.engine), "found": found, "now": now(), "problem": problem}
    return page("ledger.html", office, token, 409 if problem else 200, None, **values)
