"""Signing in, pairing, signing out, and this browser's notifications."""

import re
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response

from irisgate.engine.remote import access, push
from irisgate.engine.remote.access import Token
from irisgate.engine.remote.office import Office
from irisgate.engine.remote.vapid import Vapid
from irisgate.interfaces.web.callers import Approver, Holder, Served, cookie_of, set_cookie
from irisgate.interfaces.web.pages.forms import Posted, PostedByAnyone, go
from irisgate.interfaces.web.pages.layout import page

_PAGE = re.compile(r"/(?:inbox|history|ledger|account|runs/[0-9A-Za-z]{26})?(?:\?[\w=&-]{1,200})?", re.ASCII)
_UNKNOWN = "That token is not known. It may be cut short, or revoked."
_SPENT = "That pairing code was used already, or has expired. Make a new one with: iris token pair"

router = APIRouter()


@router.get("/sign-in")
def sign_in_page(office: Served, back: Annotated[str, Query(alias="next")] = "/") -> Response:
    return page("sign_in.html", office, None, back=_own(back))


@router.post("/sign-in")
def sign_in(request: Request, office: Served, form: PostedByAnyone) -> Response:
    """It takes a pairing link too, since an installed app may not share the browser's cookies."""
    given, back = form["token"].strip(), _own(form["next"])
    if "#" in given:
        secret, problem = _paired(office, given), _SPENT
    else:
        secret, problem = given if access.find(office.engine.home, given) else None, _UNKNOWN
    if secret is None:
        return page("sign_in.html", office, None, 403, back=back, problem=problem)
    return _entered(request, office, secret, back)


@router.get("/pair")
def pair_page(office: Served) -> Response:
    return page("pair.html", office, None)


@router.post("/pair")
def pair(request: Request, office: Served, form: PostedByAnyone) -> Response:
    if secret := _paired(office, form["code"]):
        return _entered(request, office, secret, "/")
    return page("pair.html", office, None, 403, problem=_SPENT)


@router.post("/sign-out")
def sign_out(request: Request, office: Served, token: Holder) -> Response:
    _leave(office, token)
    set_cookie(request, response := go(request, "/sign-in"), None)
    return response


@router.get("/account")
def account(office: Served, token: Holder) -> Response:
    engine = office.engine
    key = Vapid(engine.home, None).public if push.is_offered(engine, token) else None
    return page("account.html", office, token, push_key=key, endpoint=push.endpoint_of(engine, token) or "")


@router.post("/account/push")
def notifications(request: Request, office: Served, token: Approver, form: Posted) -> Response:
    """With no endpoint, it turns them off."""
    if form["endpoint"]:
        push.subscribe(office.engine, token, form["endpoint"])
    else:
        push.unsubscribe(office.engine, token)
    return go(request, "/account")


def signed_in(request: Request, office: Office) -> Token | None:
    return access.find(office.engine.home, secret) if (secret := cookie_of(request)) else None


def way_in(request: Request) -> str:
    """The sign-in page, which then leads back to the page that was asked for, or that held the form."""
    whole = f"{request.url.path}?{request.url.query}"
    found = _PAGE.match(whole if request.method == "GET" else request.url.path)
    return "/sign-in" + (f"?{urlencode({'next': found[0]})}" if found and found[0] != "/" else "")


def _own(place: str) -> str:
    return place if _PAGE.fullmatch(place) else "/"


def _paired(office: Office, link: str) -> str | None:
    made = access.pair(office.engine.home, link.rpartition("#")[2])
    return made[1] if made else None


def _entered(request: Request, office: Office, secret: str, place: str) -> Response:
    if cookie_of(request) != secret and (earlier := signed_in(request, office)):
        _leave(office, earlier)
    set_cookie(request, response := go(request, place), secret)
    return response


def _leave(office: Office, token: Token) -> None:
    push.unsubscribe(office.engine, token)
    if token.paired:
        access.revoke(office.engine.home, [token.token_id])
