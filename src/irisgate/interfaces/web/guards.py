"""What every request passes first: the Host and Origin checks, the size limit, and the headers of every response."""

from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from irisgate.interfaces.web.problems import problem

LOOPBACK = ("127.0.0.1", "localhost", "::1")

_SAFE = {"GET", "HEAD", "OPTIONS"}
_SMALL_BODY = 100_000
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; manifest-src 'self'; "
    "worker-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guards:
    """`url` is the one address besides loopback that the server answers to. A body has at most `most_bytes`."""

    def __init__(self, app: ASGIApp, url: str | None, most_bytes: int, open_paths: Collection[str]) -> None:
        self._app = app
        self._url = url
        self._most_bytes = most_bytes
        self._open_paths = open_paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        most, received = _SMALL_BODY if scope["path"] in self._open_paths else self._most_bytes, 0
        too_large = HTTPException(
            413, f"The request is larger than the limit of {most / 10**6:g} MB. Send less at a time."
        )

        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        async def receiving() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > most:
                raise too_large
            return message

        headers = Headers(scope=scope)
        length = headers.get("content-length", "")
        refusal = self._refusal(scope["method"], headers) or (
            too_large if length.isdecimal() and int(length) > most else None
        )
        if refusal:
            return await problem(refusal.status_code, refusal.detail)(scope, receive, sending)
        return await self._app(scope, receiving, sending)

    def _refusal(self, method: str, headers: Headers) -> HTTPException | None:
        """A name that only resolves to this machine is no proof of a caller, and neither is a cookie."""
        host = headers.get("host", "").lower()
        is_public = self._url is not None and host in _spellings(self._url)
        if not is_public and _name(host) not in LOOPBACK:
            return HTTPException(
                421, "This server does not answer to that Host. Set `url` under [server] to its address."
            )
        origin, site = headers.get("origin"), headers.get("sec-fetch-site")
        if origin is not None and origin != (self._url if is_public else f"http://{host}"):
            return HTTPException(403, "A request from another site is refused.")
        if method not in _SAFE and "authorization" not in headers and "cookie" in headers and origin is None:
            return HTTPException(403, "A request that rests on a cookie must say where it comes from.")
        if site not in {None, "same-origin", "none"} and not (
            method == "GET" and headers.get("sec-fetch-dest") == "document"
        ):
            return HTTPException(403, "A request from another site is refused.")
        return None


def _spellings(url: str) -> set[str]:
    parts = urlsplit(url)
    return {parts.netloc, f"{parts.netloc}:{443 if parts.scheme == 'https' else 80}"}


def _name(host: str) -> str:
    name, _, port = host.rpartition(":")
    return (name if port.isdecimal() else host).removeprefix("[").removesuffix("]")
