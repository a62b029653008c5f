"""`iris log` and `replay`."""

from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from irisgate.errors import UsageError
from irisgate.interfaces.cli.consent import next_steps
from irisgate.interfaces.cli.options import ConfigFile, Json, PublicKey, SourceName, Words
from irisgate.interfaces.cli.terminal import EXIT_CODES, Terminal, terminal

if TYPE_CHECKING:
    from irisgate.engine.auditing import RunLog
    from irisgate.engine.core import Engine

_COMMANDS = ("check", "ask", "do", "run", "undo", "call", "read", "adopt", "import", "chat", "remember", "train")
_STATUSES = sorted(
    {
        *(EXIT_CODES.keys() - {"error", "no_claims"}),
        *("cancelled", "imported", "passed", "adopted", "revoked", "expired", "suspended", "routed", "replied"),
        *("remembered", "forgotten", "queued", "refused", "trained", "exported", "not_exported"),
    }
)
_WHEN = "a date, a time in UTC, or an age such as 12h or 30d"


def log(
    run_id: Annotated[str | None, typer.Argument(metavar="[RUN]", help="Show this run, or this export.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9, metavar="N", help="List this many runs.")] = 20,
    failures: Annotated[bool, typer.Option("--failures", help="List the actions that failed, by cause.")] = False,
    command: Annotated[str | None, typer.Option(metavar="NAME", help=f"Only {', '.join(_COMMANDS)}.")] = None,
    status: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only runs that stand so, such as blocked.")
    ] = None,
    actor: Annotated[str | None, typer.Option(metavar="USER", help="Only runs that USER began or answered.")] = None,
    since: Annotated[str | None, typer.Option(metavar="WHEN", help=f"Only runs begun since {_WHEN}.")] = None,
    before: Annotated[str | None, typer.Option(metavar="WHEN", help="Only runs begun before then.")] = None,
    source: SourceName = None,
    text: Words = None,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """List the latest runs, or show one as a timeline."""
    with terminal(config, as_json) as session:
        from irisgate.engine import approving, auditing, searching
        from irisgate.engine.failures import by_cause
        from irisgate.frozen import printable
        from irisgate.ledger.finding import Filter
        from irisgate.render.ledger import render_failures, render_runs

        filtered = any(given is not None for given in (command, status, actor, since, before, source, text))
        if failures + filtered + (run_id is not None) > 1:
            raise UsageError("Give either a run or --failures, or else filters.")
        approving.recover(session.engine)
        session.engine.ledger.gather()
        if failures:
            groups = by_cause(session.engine, limit)
            session.show({"schema": 1, "failures": groups}, render_failures(groups))
        elif run_id is None:
            wanted = Filter(
                _one_of(command, _COMMANDS),
                _one_of(status, _STATUSES),
                actor and printable(actor),
                searching.moment(since),
                searching.moment(before),
            )
            found = searching.found(session.engine, searching.Search(wanted, source or (), text or ()))
            runs = auditing.summaries(session.engine, islice(found, limit))
            session.show({"schema": 1, "runs": runs}, render_runs(runs, "No run fits." if filtered else "No runs yet."))
        else:
            engine, run_id = _opened(session, run_id, None)
            _show_run(session, auditing.log(engine, run_id), is_here=engine is session.engine)


def replay(
    run_id: Annotated[str, typer.Argument(metavar="RUN", help="The id of a run, or an export.")],
    key: PublicKey = None,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Run a run again from its record alone, and compare."""
    with terminal(config, as_json) as session:
        from irisgate.engine import replaying
        from irisgate.render.ledger import render_replay

        result = replaying.replay(*_opened(session, run_id, key))
        session.show({"schema": 1, **result.model_dump()}, render_replay(result))
        session.exit_code = 0 if result.identical else 1


def _opened(session: Terminal, given: str, key: Path | None) -> tuple["Engine", str]:
    from irisgate.engine import attesting

    if not attesting.is_export(given):
        if key:
            raise UsageError("--key goes with an export. For the ledger, use `iris verify --key`.")
        return session.engine, given
    engine, run_id, signer = attesting.opened(session.engine, Path(given), key)
    session.say(f"The export is intact, {f'signed by the key {signer}' if signer else 'signer not checked'}.")
    return engine, run_id


def _one_of(given: str | None, names: Sequence[str]) -> str | None:
    wanted = given and given.strip().lower().replace(" ", "_").replace("-", "_")
    if wanted is not None and wanted not in names:
        raise UsageError(f"'{given}' is none of: {', '.join(names)}.")
    return wanted


def _show_run(session: Terminal, run: "RunLog", *, is_here: bool) -> None:
    from irisgate.actions.result import ActionRun
    from irisgate.deliberation.report import Report
    from irisgate.engine.proposals import COMMANDS
    from irisgate.render.action import render_action
    from irisgate.render.report import render_report
    from irisgate.render.timeline import render_timeline

    action = ActionRun.model_validate(run.result) if run.result and run.command in COMMANDS else None
    report = Report.model_validate(run.result) if run.result and "conclusion" in run.result else None
    result = render_action(action) if action else render_report(report) if report else ()
    session.show({"schema": 1, **run.model_dump(mode="json")}, chain(render_timeline(run), result))
    if action and action.status == "awaiting_approval" and is_here:
        session.say(next_steps(action))
