"""`iris log`, `verify` and `replay`."""

from itertools import chain
from typing import TYPE_CHECKING, Annotated

import typer

from irisgate.errors import UsageError
from irisgate.interfaces.cli.consent import next_steps
from irisgate.interfaces.cli.options import ConfigFile, Json, RunId
from irisgate.interfaces.cli.terminal import Terminal, terminal

if TYPE_CHECKING:
    from irisgate.engine.auditing import RunLog


def log(
    run_id: Annotated[str | None, typer.Argument(metavar="[RUN]", help="Show this run's entries and result.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9, metavar="N", help="List this many runs.")] = 20,
    failures: Annotated[bool, typer.Option("--failures", help="List the actions that failed, by cause.")] = False,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """List the latest runs, or show one."""
    with terminal(config, as_json) as session:
        from irisgate.engine import approving, auditing
        from irisgate.engine.failures import by_cause
        from irisgate.render.ledger import render_failures, render_runs

        approving.recover(session.engine)
        if failures and run_id:
            raise UsageError("Give either a run or --failures.")
        if failures:
            groups = by_cause(session.engine, limit)
            session.show({"schema": 1, "failures": groups}, render_failures(groups))
        elif run_id is None:
            runs = auditing.latest(session.engine, limit)
            session.show({"schema": 1, "runs": runs}, render_runs(runs))
        else:
            _show_run(session, auditing.log(session.engine, run_id))


def verify(config: ConfigFile = None, as_json: Json = False) -> None:
    """Check that no entry of the ledger was changed."""
    with terminal(config, as_json) as session:
        from irisgate.render.ledger import render_verification

        result = session.engine.store.verify()
        session.show({"schema": 1, **result.model_dump()}, render_verification(result))
        session.exit_code = 0 if result.intact else 1


def replay(run_id: RunId, config: ConfigFile = None, as_json: Json = False) -> None:
    """Run a run again from its record alone, and compare."""
    with terminal(config, as_json) as session:
        from irisgate.engine import auditing
        from irisgate.render.ledger import render_replay

        result = auditing.replay(session.engine, run_id)
        session.show({"schema": 1, **result.model_dump()}, render_replay(result))
        session.exit_code = 0 if result.identical else 1


def _show_run(session: Terminal, run: "RunLog") -> None:
    from irisgate.actions.result import ActionRun
    from irisgate.deliberation.report import Report
    from irisgate.engine.proposals import COMMANDS
    from irisgate.render.action import render_action
    from irisgate.render.ledger import render_entries
    from irisgate.render.report import render_report

    action = ActionRun.model_validate(run.result) if run.result and run.command in COMMANDS else None
    result = render_action(action) if action else render_report(Report.model_validate(run.result)) if run.result else ()
    session.show({"schema": 1, **run.model_dump(mode="json")}, chain(render_entries(run), result))
    if action and action.status == "awaiting_approval":
        session.say(next_steps(action))
