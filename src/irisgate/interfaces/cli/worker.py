"""`iris worker`."""

from typing import Annotated

import typer

from irisgate.extras import require_extra
from irisgate.interfaces.cli.options import ConfigFile, Json
from irisgate.interfaces.cli.terminal import print_json, terminal


def worker(
    slots: Annotated[
        int, typer.Option(metavar="N", min=1, max=256, help="Runs at a time. More than 1 pays with models on a server.")
    ] = 1,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Carry out checks and questions from the cluster."""
    with terminal(config, as_json) as session:
        require_extra("cluster")
        from irisgate.cluster.worker import work

        def announce() -> None:
            queue = session.engine.config.cluster.task_queue
            session.say(f"Taking runs from the queue {queue}, {slots} at a time. Ctrl-C stops it.")
            if as_json:
                print_json({"schema": 1, "task_queue": queue, "slots": slots})

        work(session.engine, slots, announce)
