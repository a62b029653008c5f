"""Prometheus metrics. No label holds a user's text, a name or an id."""

import time
from contextlib import suppress

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from irisgate.engine.core import Engine
from irisgate.engine.proposals import WAITING
from irisgate.engine.remote.jobs import Jobs, Live
from irisgate.errors import IrisError
from irisgate.ledger.finding import ending_in

_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)
_METHODS = {"GET", "HEAD", "POST"}


class Metrics:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._registry = own = CollectorRegistry()
        ProcessCollector(registry=own)
        self._requests = Counter("iris_http_requests", "Requests.", ("method", "route", "status"), registry=own)
        self._answering = Histogram(
            "iris_http_request_seconds",
            "Time to the start of the response.",
            ("route",),
            registry=own,
            buckets=_SECONDS,
        )
        self._runs = Counter("iris_runs", "Queued work that has ended.", ("kind", "status"), registry=own)
        self._running = Histogram(
            "iris_run_seconds", "Time from acceptance to result.", ("kind",), registry=own, buckets=_SECONDS
        )
        self._jobs = Gauge("iris_jobs", "Work that waits in the queue, or is under way.", ("state",), registry=own)
        self._pending = Gauge("iris_pending_approvals", "Proposals with no answer yet.", registry=own)
        self._entries = Gauge("iris_ledger_entries", "Entries in the ledger.", registry=own)
        self._up = Gauge("iris_ledger_up", "1 if the ledger's database answers.", registry=own)

    def ended(self, live: Live) -> None:
        status = "failed"
        with suppress(IrisError):
            status = self._engine.state(live.job.run_id).status
        self._runs.labels(live.job.kind, status).inc()
        self._running.labels(live.job.kind).observe(time.monotonic() - live.accepted)

    def text(self, jobs: Jobs) -> bytes:
        started = [live.started for live in jobs.all_live()]
        self._jobs.labels("waiting").set(started.count(False))
        self._jobs.labels("running").set(started.count(True))
        try:
            self._entries.set(self._engine.store.head()[0])
            self._pending.set(len(ending_in(self._engine.store, WAITING)))
            self._up.set(1)
        except IrisError:
            self._up.set(0)
        return generate_latest(self._registry)

    def counting(self, app: ASGIApp) -> ASGIApp:
        async def counted(scope: Scope, receive: Receive, send: Send) -> None:
            started = time.monotonic()

            async def sending(message: Message) -> None:
                if message["type"] == "http.response.start":
                    route = getattr(scope.get("route"), "path", "other")
                    method = scope["method"] if scope["method"] in _METHODS else "other"
                    self._requests.labels(method, route, message["status"]).inc()
                    self._answering.labels(route).observe(time.monotonic() - started)
                await send(message)

            await app(scope, receive, sending)

        return counted
