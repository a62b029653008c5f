"""Reaching Temporal, from code that is synchronous."""

import asyncio
import hashlib
import logging
import threading
from collections.abc import Coroutine, Sequence
from datetime import timedelta
from functools import cache
from typing import Any, TypeVar

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client, WorkflowExecutionStatus
from temporalio.common import Priority, WorkflowIDConflictPolicy
from temporalio.envconfig import ClientConfig
from temporalio.runtime import LogForwardingConfig, LoggingConfig, Runtime, TelemetryConfig
from temporalio.service import RPCError, RPCStatusCode

from irisgate.cluster.workflow import WORKFLOW, Page
from irisgate.engine.core import Engine
from irisgate.errors import IrisError, UsageError

_T = TypeVar("_T")

_LOCAL = "127.0.0.1:7233"
_CALL = timedelta(seconds=5)
_PASSING = {
    *(RPCStatusCode.UNAVAILABLE, RPCStatusCode.DEADLINE_EXCEEDED, RPCStatusCode.CANCELLED, RPCStatusCode.UNKNOWN),
    *(RPCStatusCode.RESOURCE_EXHAUSTED, RPCStatusCode.ABORTED, RPCStatusCode.INTERNAL),
}


class ClusterUnavailable(IrisError):
    """Temporal does not answer just now."""


async def connect(engine: Engine, log: logging.Logger | None = None) -> Client:
    """TLS and an API key come from Temporal's own variables, such as TEMPORAL_TLS and TEMPORAL_API_KEY."""
    settings = engine.config.cluster
    address = settings.address or _LOCAL
    try:
        options = ClientConfig.load_client_connect_config(disable_file=True)
        options.update({"target_host": address, "namespace": settings.namespace})
        return await Client.connect(**options, runtime=_runtime(log))
    except (RuntimeError, ValueError) as error:
        raise ClusterUnavailable(
            f"Cannot reach Temporal at {address}: {str(error)[:200]}\n"
            "Check `address` under [cluster]. `temporal server start-dev` starts one on this machine."
        ) from error


@cache
def _runtime(log: logging.Logger | None) -> Runtime:
    """Temporal's own would write its warnings to standard output, among the results."""
    forwarded = LoggingConfig(LoggingConfig.default.filter, LogForwardingConfig(log)) if log else None
    return Runtime(telemetry=TelemetryConfig(logging=forwarded))


class Cluster:
    """It connects when it is first used, and is thread safe."""

    def __init__(self, engine: Engine) -> None:
        if engine.config.ledger.server() is None:
            raise UsageError("A cluster shares its ledger, so that must be in PostgreSQL. Set `url` under [ledger].")
        self._engine, self._settings = engine, engine.config.cluster
        self._client: Client | None = None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def start(self, run_ids: Sequence[str], *, urgent: bool = False) -> str:
        """The id of the workflow for these runs. If that is under way already, no second one starts."""
        name = f"iris-{run_ids[0]}-{hashlib.sha256(' '.join(run_ids).encode()).hexdigest()[:12]}"
        started = self._connected().start_workflow(
            WORKFLOW,
            Page(list(run_ids), self._settings.silence_seconds),
            id=name,
            task_queue=self._settings.task_queue,
            id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
            priority=Priority(priority_key=1 if urgent else None),
            rpc_timeout=_CALL,
        )
        self._call(started)
        return name

    def is_over(self, name: str) -> bool | None:
        """None if Temporal does not know the workflow, as after a restart that lost its state."""

        async def described() -> bool | None:
            try:
                found = await client.get_workflow_handle(name).describe(rpc_timeout=_CALL)
            except RPCError as error:
                if error.status == RPCStatusCode.NOT_FOUND:
                    return None
                raise
            return found.status != WorkflowExecutionStatus.RUNNING

        client = self._connected()
        return self._call(described())

    def workers(self) -> int:
        """Those that asked for work in the last few minutes."""
        request = DescribeTaskQueueRequest(
            namespace=self._settings.namespace,
            task_queue=TaskQueue(name=self._settings.task_queue),
            task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY,
        )
        return len(self._call(self._connected().workflow_service.describe_task_queue(request, timeout=_CALL)).pollers)

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()

    def _connected(self) -> Client:
        self._client = self._client or self._call(connect(self._engine))
        return self._client

    def _call(self, call: Coroutine[Any, Any, _T]) -> _T:
        try:
            return asyncio.run_coroutine_threadsafe(call, self._loop).result()
        except RPCError as error:
            if error.status in _PASSING:
                raise ClusterUnavailable(f"Temporal does not answer: {error.message}") from error
            raise IrisError(
                f"Temporal refused a request: {error.message}\nCheck the settings under [cluster]."
            ) from error
