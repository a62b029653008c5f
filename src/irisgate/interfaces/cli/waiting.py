"""`iris pending` and `iris rules`: what waits for a person, and what they have approved in advance."""

import sys
import time
from contextlib import suppress
from typing import Annotated

import typer

from irisgate.errors import UsageError
from irisgate.interfaces.cli.consent import conclude, drop_typed_ahead
from irisgate.interfaces.cli.options import ConfigFile, Json
from irisgate.interfaces.cli.terminal import Terminal, terminal

_POLL_SECONDS = 0.2


def pending(
    watch: Annotated[
        bool, typer.Option("--watch", help="Stay, and ask about each as it comes. Agents then wait.")
    ] = False,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """List the changes that await approval."""
    with terminal(config, as_json) as session:
        from irisgate.engine import approving
        from irisgate.render.action import render_pending

        if watch:
            return _watch(session)
        runs = approving.pending(session.engine)
        return session.show({"schema": 1, "runs": runs}, render_pending(runs))


def rules(
    revoke: Annotated[
        list[str] | None, typer.Option(metavar="RULE", help="End this rule, or with `all` every one. May be repeated.")
    ] = None,
    adopt: Annotated[
        str | None, typer.Option(metavar="ID", help="Adopt a rule that `iris calibrate` suggests.")
    ] = None,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """List the standing rules, adopt a suggested one, or revoke some."""
    with terminal(config, as_json) as session:
        from irisgate.engine import rules as standing
        from irisgate.render.rules import render_rules

        if revoke and adopt is not None:
            raise UsageError("Give either --adopt or --revoke.")
        if adopt is not None:
            adopted = standing.adopt(session.engine, adopt, session.caller)
            return session.show({"schema": 1, "rules": [adopted]}, render_rules([adopted]))
        if revoke:
            ended = standing.revoke(session.engine, None if "all" in revoke else revoke, session.caller)
            return session.show({"schema": 1, "revoked": ended}, render_rules(ended, revoked=True))
        active = standing.active(session.engine)
        return session.show({"schema": 1, "rules": active}, render_rules(active))


def _watch(session: Terminal) -> None:
    from irisgate.engine import approving, rules, tickets

    if not session.has_person or session.as_json:
        raise UsageError("--watch asks you about each proposal, so it needs a terminal and cannot go with --json.")
    engine, head = session.engine, None
    with tickets.watching(engine), suppress(KeyboardInterrupt):
        session.say("Waiting for proposals. Ctrl-C ends this.")
        while True:
            if head == (head := engine.store.head()):
                time.sleep(_POLL_SECONDS)
                continue
            if run := next((run for run in approving.pending(engine) if not rules.is_about_to_pass(engine, run)), None):
                drop_typed_ahead()
                session.say("")
                print("\a", end="", file=sys.stderr)
                try:
                    conclude(session, run)
                except UsageError as error:
                    session.notice(str(error))
                    if engine.state(run.run_id).status == "awaiting_approval":
                        raise
                if engine.state(run.run_id).status == "awaiting_approval":  # The input has ended.
                    break
    session.exit_code = 0
