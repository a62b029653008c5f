"""Who is calling: a bearer token, or the cookie that holds one for a browser."""

from collections.abc import Callable
from typing import Annotated

from fastapi import Depends, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.exceptions import HTTPException

from irisgate.engine.remote import access
from irisgate.engine.remote.access import Right, Token
from irisgate.engine.remote.office import Office

_COOKIE_SECONDS = 400 * 86_400
_BEARER = HTTPBearer(auto_error=False, description="A token from `iris token add`.")


def office_of(request: Request) -> Office:
    office: Office = request.app.state.office
    return office


def _token_of(request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]) -> Token:
    """It is looked up for each request, so a token that is revoked ends at once."""
    secret = bearer.credentials if bearer else None if "authorization" in request.headers else cookie_of(request)
    if not secret or (token := access.find(office_of(request).engine.home, secret)) is None:
        message = "Send a valid token, as `Authorization: Bearer TOKEN`. `iris token add` makes one."
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
    return token


def _needing(right: Right) -> Callable[[Token], Token]:
    """A dependency that refuses a token before the request's body is read."""

    def checked(token: Annotated[Token, Depends(_token_of)]) -> Token:
        token.require(right)
        return token

    return checked


Served = Annotated[Office, Depends(office_of)]
Holder = Annotated[Token, Depends(_token_of)]
Proposer = Annotated[Token, Depends(_needing("propose"))]
Approver = Annotated[Token, Depends(_needing("approve"))]


def cookie_of(request: Request) -> str | None:
    return request.cookies.get(_cookie_name(request))


def set_cookie(request: Request, response: Response, secret: str | None) -> None:
    """None signs the browser out."""
    name = _cookie_name(request)
    seconds = _COOKIE_SECONDS if secret else 0
    response.set_cookie(name, secret or "", seconds, secure=name.startswith("__Host-"), httponly=True, samesite="lax")


def _cookie_name(request: Request) -> str:
    """Cookies know no ports, so the name does. Under HTTPS, its prefix keeps any other host from setting it."""
    url, host = office_of(request).engine.config.server.url or "", request.headers.get("host", "").lower()
    if url.startswith("https://") and host.removesuffix(":443") == url.removeprefix("https://"):
        return "__Host-iris"
    port = host.rpartition(":")[2]
    return f"iris-{port}" if port.isdecimal() else "iris"
