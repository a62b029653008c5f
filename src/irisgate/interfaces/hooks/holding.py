"""A call that did not pass: it goes through the action gate, and the agent is told where it stands.

IRIS applies what it staged, and blocks the agent's own call, so nothing takes effect twice. Two things are left to
the agent: an edit that a standing rule covers, and, once, a call that cannot be staged and that a person approved.
"""

import os
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from irisgate.actions.exposure import relative
from irisgate.actions.plan import Call as Unstaged
from irisgate.actions.result import ActionRun
from irisgate.engine import acting, approving, calling, proposals, tickets
from irisgate.engine.core import Caller, Engine
from irisgate.errors import Cancelled
from irisgate.frozen import first_few
from irisgate.interfaces.hooks import reach, telling
from irisgate.interfaces.hooks.calls import Agent, Call, Edit, Read, Reply, Shell
from irisgate.interfaces.hooks.screening import Screened


def hold(agent: Agent, call: Call, found: Screened, home: Path, config: Path | None, deadline: float) -> Reply:
    caller = Caller("hook", user=agent.name)
    timer = threading.Timer(deadline - time.monotonic(), caller.cancel.set)
    timer.daemon = True
    timer.start()
    with closing(Engine(config, home, tell=lambda _: None)) as engine:
        why = _why_unstaged(call.effect, found, engine) if isinstance(call.effect, Shell) else ""
        effect = list(call.effect) if isinstance(call.effect, Shell | Edit) else dict(call.arguments)
        ticket = tickets.Ticket(engine, [agent.name, call.session, str(found.root), call.tool, effect], call.call_id)
        try:
            run = ticket.run(_start(engine, agent, call, found, why, caller), handed=isinstance(call.effect, Edit))
        except Cancelled:
            return agent.blocked(telling.TOO_SLOW)
        finally:
            timer.cancel()
        run = tickets.awaited(engine, run, deadline - time.monotonic(), threading.Event())
        if run.status == "approved":
            run = calling.perform(engine, run.run_id, caller, None)
            goes_ahead = run.status == "executed"
        else:
            goes_ahead = run.status == "executed" and approving.is_left_to_proposer(engine, run.run_id)
        ticket.deliver(run)
        if goes_ahead:
            return agent.allowed(f"Approved through IRIS, as run {run.run_id}.")
        is_outdated = not ticket.is_new and proposals.was_followed(engine, run)
        return agent.blocked(telling.told(run, why, is_outdated=is_outdated))


def _start(
    engine: Engine, agent: Agent, call: Call, found: Screened, why: str, caller: Caller
) -> Callable[[], ActionRun]:
    effect, root = call.effect, found.root

    def as_a_call(touches: tuple[str, ...], *, reads: bool) -> ActionRun:
        wanted = Unstaged(
            tool=call.tool,
            arguments=dict(call.arguments),
            category="read" if reads else "write",
            performer=agent.title,
            touches=tuple(dict.fromkeys(relative(path, root) for path in touches)),
        )
        return acting.call(engine, wanted, root, caller)

    def command(shell: Shell) -> ActionRun:
        if why == telling.AT_THE_GATE:
            return as_a_call((str(engine.home),), reads=False)
        if found.forbidden:
            return as_a_call(found.forbidden, reads=True)
        folder = os.path.relpath(os.path.realpath(shell.folder), root)
        folder = "" if folder == "." else folder
        if not why:
            run = acting.run(engine, shell.command, root, caller, folder=folder)
            if not (run.decision and "no_sandbox" in run.decision.rules):
                return run
        return acting.run(engine, shell.command, root, caller, folder=folder, performer=agent.title)

    if isinstance(effect, Shell):
        return lambda: command(effect)
    if isinstance(effect, Edit):
        steps: list[JsonValue] = [step | {"args": _relative(step["args"], root)} for step in effect.steps]
        paths = dict.fromkeys(relative(step["args"]["path"], root) for step in effect.steps)
        title = f"{call.tool} {first_few(list(paths), 5)}"
        return lambda: acting.propose(engine, None, {"steps": steps}, root, caller, title=title)
    return lambda: as_a_call(found.forbidden or found.secrets, reads=isinstance(effect, Read))


def _relative(arguments: dict[str, Any], root: Path) -> dict[str, Any]:
    return arguments | {n: relative(arguments[n], root) or "." for n in ("path", "destination") if arguments.get(n)}


def _why_unstaged(shell: Shell, found: Screened, engine: Engine) -> str:
    if found.secrets:
        why = "it reads what may hold secrets"
    elif not Path(shell.folder).resolve().is_relative_to(found.root):
        why = "it starts outside the project"
    else:
        why = shell.unstageable or reach.unstageable(shell.command)
    aims = reach.drives_iris(shell.command) or (why and reach.names_the_gate(shell.command, engine.own_paths))
    return telling.AT_THE_GATE if aims else why
