"""Putting the application together."""

from typing import Any, Literal

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic.json_schema import models_json_schema
from starlette.types import ASGIApp

from irisgate.engine.remote.office import Office
from irisgate.errors import IrisError
from irisgate.frozen import Frozen
from irisgate.interfaces.web import api, bodies, pages
from irisgate.interfaces.web.callers import Holder
from irisgate.interfaces.web.guards import Guards
from irisgate.interfaces.web.metrics import Metrics
from irisgate.interfaces.web.problems import HANDLED, Problem, explained, problem
from irisgate.version import VERSION

_FOR_PROGRAMS = ("/v1/", "/metrics", "/healthz", "/openapi.json")


class Health(Frozen):
    status: Literal["ok", "unavailable"]


def build(office: Office, metrics: Metrics) -> ASGIApp:
    app = FastAPI(
        title="IRIS",
        summary="Models suggest, the system decides. A run that is blocked or denied is a result, with status 200.",
        version=VERSION,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.office = office

    @app.get("/healthz", response_model=Health, responses={503: {"model": Health}})
    def health() -> Response:
        """Say whether the ledger answers. It needs no token."""
        try:
            office.engine.store.head()
        except IrisError:
            return JSONResponse({"status": "unavailable"}, 503)
        return JSONResponse({"status": "ok"})

    @app.get(
        "/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}, 401: {"model": Problem}}
    )
    def prometheus(_: Holder) -> Response:
        """Give metrics for Prometheus."""
        return Response(metrics.text(office.jobs), media_type=CONTENT_TYPE_LATEST)

    app.include_router(api.router)
    pages.add_to(app)
    for kind in (*HANDLED, Exception):
        app.add_exception_handler(kind, _failed)
    _describe_bodies(app.openapi())
    settings = office.engine.config.server
    return metrics.counting(Guards(app, settings.url, settings.upload_megabytes * 10**6, pages.SIGN_IN))


def _failed(request: Request, error: Exception) -> Response:
    status, message, headers = explained(error)
    if request.url.path.startswith(_FOR_PROGRAMS):
        return problem(status, message, headers)
    return pages.failed(request, status, message, headers)


def _describe_bodies(schema: dict[str, Any]) -> None:
    """The routes read their own bodies, so the framework does not know them."""
    _, found = models_json_schema(
        [(kind, "validation") for kind in bodies.KINDS], ref_template="#/components/schemas/{model}"
    )
    known = schema["components"]["schemas"]
    known.update({name: one for name, one in found["$defs"].items() if name not in known})
