"""Errors as HTTP responses, in the form that `--json` gives them."""

import logging
from collections.abc import Mapping
from typing import Literal

from fastapi.exceptions import RequestValidationError
from pydantic import Field, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse

from irisgate.engine.remote.database import Unavailable
from irisgate.engine.remote.jobs import Busy
from irisgate.engine.remote.office import Conflict
from irisgate.engine.remote.sight import NotFound
from irisgate.errors import IrisError, LedgerUnavailable, ModelUnavailable, NotPermitted, UsageError
from irisgate.frozen import Frozen, first_problem, printable
from irisgate.ledger.entry import Erased

_LOG = logging.getLogger("irisgate")
_RETRY = {"Retry-After": "2"}
_STATUSES: tuple[tuple[type[Exception], int], ...] = (
    (NotPermitted, 403),
    (NotFound, 404),
    (Conflict, 409),
    (Erased, 410),
    (UsageError, 422),
    (Busy, 429),
)
HANDLED = (IrisError, HTTPException, RequestValidationError, ValidationError, ClientDisconnect)


class Problem(Frozen):
    schema_version: int = Field(default=1, alias="schema")
    status: Literal["error"] = "error"
    error: str


def problem(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse(Problem(error=printable(message)).model_dump(), status, headers)


def explained(error: Exception) -> tuple[int, str, Mapping[str, str]]:
    """A status, a message and headers. A fault of the server itself goes to its log, since it names paths."""
    if isinstance(error, HTTPException):
        return error.status_code, str(error.detail), error.headers or {}
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return 422, f"{'.'.join(map(str, first['loc'][1:]))}: {first['msg']}. Correct it.", {}
    if isinstance(error, ValidationError):
        return 422, f"{first_problem(error)}. Correct it.", {}
    if isinstance(error, ClientDisconnect):
        return 400, "The request broke off.", {}
    for kind, status in _STATUSES:
        if isinstance(error, kind):
            return status, str(error), _RETRY if status == 429 else {}
    _LOG.error("%s", error, exc_info=None if isinstance(error, IrisError) else error)
    if isinstance(error, LedgerUnavailable | Unavailable | ModelUnavailable):
        what = "A model" if isinstance(error, ModelUnavailable) else "The server's storage"
        return 503, f"{what} cannot be used just now. Try again; the server's log has the cause.", _RETRY
    return 500, "The server met a fault. Its log has the cause.", {}
