"""Handing one check or question of the server to the cluster."""

from irisgate.cluster.connection import Cluster
from irisgate.cluster.waiting import Waiter, Watched
from irisgate.engine import queueing
from irisgate.engine.core import Caller, Engine
from irisgate.ledger.entry import Overtaken, now


def hand_over(cluster: Cluster, engine: Engine, run_id: str, deadline: str | None, caller: Caller) -> None:
    """Wait until a queued run has ended. It goes ahead of any batch."""
    waiter, page = Waiter(engine, cluster, caller.cancel), Watched([run_id], urgent=True)
    waiter.start(page)
    while waiter.result(page, run_id, lambda: deadline is not None and now() >= deadline) is None:
        try:
            queueing.work_on(engine, run_id, caller.cancel)  # Past its deadline it calls no model, and ends unaudited.
        except Overtaken:
            continue
