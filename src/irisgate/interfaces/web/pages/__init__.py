"""The pages of the web client. They are rendered here, and ask the office for all that they show or do."""

from collections.abc import Mapping
from contextlib import suppress

from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse

from irisgate.errors import IrisError
from irisgate.interfaces.web.callers import office_of
from irisgate.interfaces.web.pages import account, assets, box, lists, runs
from irisgate.interfaces.web.pages.forms import from_script
from irisgate.interfaces.web.pages.layout import page
from irisgate.interfaces.web.problems import problem

SIGN_IN = ("/sign-in", "/pair")
ROUTERS = (account.router, assets.router, box.router, lists.router, runs.router)

_SIGNED_OUT = "This browser is signed out. Sign in from another tab, and then send this again."


def add_to(app: FastAPI) -> None:
    for router in ROUTERS:
        app.include_router(router, include_in_schema=False)


def failed(request: Request, status: int, message: str, headers: Mapping[str, str]) -> Response:
    if from_script(request):
        return problem(status, _SIGNED_OUT if status == 401 else message, headers)
    if status == 401:
        return RedirectResponse(account.way_in(request), 303)
    office, token = office_of(request), None
    with suppress(IrisError):
        token = account.signed_in(request, office)
    return page("failed.html", office, token, status, headers, code=status, message=message, waiting=())
