"""The style sheets, scripts, icons and the offline page. They are the same for everyone, and need no token."""

import hashlib
from functools import cache
from importlib.resources import files

from fastapi import APIRouter, Response
from starlette.exceptions import HTTPException

_TYPES = {
    "css": "text/css",
    "html": "text/html",
    "js": "text/javascript",
    "png": "image/png",
    "svg": "image/svg+xml",
    "webmanifest": "application/manifest+json",
}

router = APIRouter()


@router.get("/static/{name}")
async def asset(name: str, v: str = "") -> Response:
    if name not in _assets():
        raise HTTPException(404)
    headers = {"Cache-Control": "max-age=31536000, immutable" if v == _version() else "no-cache"}
    if name == "worker.js":
        headers["Service-Worker-Allowed"] = "/"
    return Response(_assets()[name], headers=headers, media_type=_TYPES[name.rpartition(".")[2]])


def address(name: str) -> str:
    """It changes when any asset does."""
    return f"/static/{name}?v={_version()}"


@cache
def _assets() -> dict[str, bytes]:
    own = files("irisgate.interfaces.web").joinpath("static").iterdir()
    found = (*own, files("irisgate.render").joinpath("templates/page.css"))
    return {file.name: file.read_bytes() for file in found if file.name.rpartition(".")[2] in _TYPES}


@cache
def _version() -> str:
    return hashlib.sha256(b"".join(data for _, data in sorted(_assets().items()))).hexdigest()[:12]
