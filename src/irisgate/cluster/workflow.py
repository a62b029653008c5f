"""The one workflow: a page of runs, each an activity. It carries their ids, and returns nothing.

Its names and its order of commands are in the history of workflows under way, so a change needs a new name.
"""

import asyncio
from dataclasses import dataclass
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

WORKFLOW, ACTIVITY = "iris.page.1", "iris.run.1"
_ATTEMPTS = 8


@dataclass(frozen=True)
class Page:
    """A worker that is silent for `silence_seconds` has lost its run to another."""

    run_ids: list[str]
    silence_seconds: float


@workflow.defn(name=WORKFLOW, sandboxed=False)
class PageWorkflow:
    @workflow.run
    async def run(self, page: Page) -> None:
        """A run that fails for good does not stop the others. The ledger says how each stands."""
        runs = [
            workflow.execute_activity(
                ACTIVITY,
                run_id,
                activity_id=run_id,
                start_to_close_timeout=timedelta(hours=12),
                heartbeat_timeout=timedelta(seconds=page.silence_seconds),
                retry_policy=RetryPolicy(maximum_attempts=_ATTEMPTS, maximum_interval=timedelta(seconds=30)),
            )
            for run_id in page.run_ids
        ]
        await asyncio.gather(*runs, return_exceptions=True)
