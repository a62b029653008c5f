"""Asking the person at the terminal about a proposal, and showing how it ended."""

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from irisgate.interfaces.cli.terminal import EXIT_CODES, Terminal

if TYPE_CHECKING:
    from irisgate.actions.result import ActionRun

_YES, _NO, _MODIFY, _ALWAYS = ("y", "yes"), ("n", "no", ""), ("m", "modify"), ("a", "always")


def conclude(session: Terminal, run: "ActionRun") -> None:
    run, shown = settle(session, run)
    finish(session, run, with_preview=not shown)


def settle(session: Terminal, run: "ActionRun") -> tuple["ActionRun", bool]:
    """The run once it is answered, and whether its preview was shown.

    Without a person, or while the ledger is down, a proposal is left waiting.
    """
    from irisgate.render.action import render_action

    shown = False
    while (
        session.has_person
        and run.status in {"awaiting_approval", "conflict"}
        and not session.engine.ledger.spool.waiting
    ):
        session.write(render_action(run), stderr=True)
        if (decided := _decide(session, run) if run.status == "awaiting_approval" else _pick(session, run)) is None:
            shown = True
            break
        shown, run = decided.preview == run.preview and decided.attempts == run.attempts, decided
    return run, shown


def finish(session: Terminal, run: "ActionRun", *, with_preview: bool = True) -> None:
    from irisgate.render.action import render_action

    if not session.as_json and run.plan and [step.action for step in run.plan.steps] == ["run"]:
        _as_a_command(session, run, with_preview)
    else:
        session.show(run, render_action(run, with_preview=with_preview))
    if advice := next_steps(run):
        session.say(advice)
    session.exit_code = EXIT_CODES[run.status]


def agrees(session: Terminal, question: str) -> bool:
    return _ask(session, f"{question} [y/N] ", (*_YES, *_NO)) in _YES


def drop_typed_ahead() -> None:
    """A key that was pressed before the preview came is no answer to it."""
    if sys.platform != "win32":
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)


def next_steps(run: "ActionRun") -> str:
    if run.status == "awaiting_approval" and run.preview:
        approve = f"iris approve {run.run_id} --digest {run.preview.digest}"
        return f"To apply it:  {approve}\nTo drop it:   iris reject {run.run_id}"
    if run.status == "conflict":
        return f"To go on with a reading:  iris modify {run.run_id} --pick {'1 (or 2)' if run.second_plan else 1}"
    return f"To take it back:  iris undo {run.run_id}" if run.undoable else ""


def _as_a_command(session: Terminal, run: "ActionRun", with_preview: bool) -> None:
    """Standard output holds only what the command printed there, so that it can be piped."""
    from irisgate.render.action import render_action
    from irisgate.render.text import visible

    on_host = run.plan is not None and run.plan.steps[0].args.get("on_host")
    for output in run.outputs if with_preview or on_host else ():
        stream = sys.stdout if output.path == "stdout" else sys.stderr
        print(visible(output.text) if stream.isatty() else output.text, end="", file=stream, flush=True)
        if stream.isatty() and not output.text.endswith("\n"):
            print(file=stream)
        if output.note:
            session.say(output.note)
    if run.status != "executed" or not with_preview or (run.preview and run.preview.warnings):
        session.write(render_action(run.model_copy(update={"outputs": ()}), with_preview=with_preview), stderr=True)


def _decide(session: Terminal, run: "ActionRun") -> "ActionRun | None":
    from irisgate.engine import acting, approving, proposals, rules
    from irisgate.engine.core import AGENT_CHANNELS

    assert run.preview is not None
    session.after_interrupt = f"Nothing was changed. `iris approve {run.run_id}` shows the proposal again."
    from_agent = proposals.channel_of(session.engine, run.run_id) in AGENT_CHANNELS
    can_modify = session.engine.state(run.run_id).command == "do" and not from_agent
    session.say("\nAnswer m to modify the request." if can_modify else "")
    if scope := rules.offer(session.engine, run):
        hours = session.engine.config.actions.rule_hours
        session.say(f"Answer a to apply it, and to approve {scope} in this workspace for {hours:g} hours.")
        options = "That covers any options and arguments. " * bool(scope.commands)
        session.say(f"{options}You are still asked before a file is deleted, and about configuration and secrets.")
    elif from_agent:
        session.say("No standing rule can cover this, so it is asked each time.")
    choices = (*_YES, *_NO, *(_MODIFY if can_modify else ()), *(_ALWAYS if scope else ()))
    for question in _questions(run):
        answer = _ask(session, f"{question} [y/{'a/' * bool(scope)}N] ", choices)
        if answer in _ALWAYS:
            session.after_interrupt = f"`iris log {run.run_id}` says whether it was applied."
            return rules.approve_always(session.engine, run.run_id, run.preview.digest, session.caller)
        if answer in _NO:
            return approving.reject(session.engine, run.run_id, session.caller)
        if answer in _MODIFY and (revision := _ask(session, "What should be different? ")):
            with session.working():
                return acting.modify(session.engine, run.run_id, revision, None, session.caller)
        if answer not in _YES:
            return None
    session.after_interrupt = f"`iris log {run.run_id}` says whether it was applied."
    return approving.approve(session.engine, run.run_id, run.preview.digest, session.caller)


def _questions(run: "ActionRun") -> Iterator[str]:
    """One for each step that changes something. Nothing is applied until the last is answered."""
    from irisgate.render.action import effects_by_step

    effects = effects_by_step(run)
    if len(effects) < 2:
        yield (
            "Run this for real, with no undo?"
            if effects and not (run.preview and run.preview.changes)
            else "Apply exactly this?"
        )
        return
    for number, effect in enumerate(effects, 1):
        yield f"{number} of {len(effects)}: {effect}. Agree?"


def _pick(session: Terminal, run: "ActionRun") -> "ActionRun | None":
    from irisgate.engine import acting

    readings = ("1", "2") if run.second_plan else ("1",)
    if answer := _ask(session, f"\nPreview a reading? [{'/'.join(readings)}/N] ", (*readings, *_NO)):
        return None if answer in _NO else acting.modify(session.engine, run.run_id, None, int(answer), session.caller)
    return None


def _ask(session: Terminal, question: str, choices: Sequence[str] = ()) -> str | None:
    """None is the end of the input."""
    while True:
        print(question, end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            session.say("")
            return None
        if not choices:
            return line.strip()
        if line.strip().lower() in choices:
            return line.strip().lower()
