"""`iris chat`."""

import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from irisgate.errors import IrisError, LedgerError, UsageError
from irisgate.interfaces.cli import consent, lines
from irisgate.interfaces.cli.inputs import declare
from irisgate.interfaces.cli.options import AllowUnread, ConfigFile, Folder, Json, Notes
from irisgate.interfaces.cli.terminal import Terminal, print_json, terminal

if TYPE_CHECKING:
    from irisgate.engine.conversing import Conversation, Turn
    from irisgate.engine.routing import Route

_COMMANDS = ("/ask", "/do", "/undo", "/sources", "/help", "/quit")
_ROUTES: dict[str, "Route"] = {"/ask": "orchestrator", "/do": "tool"}
_OTHER_WAY = "If that went the wrong way, /ask sends it as a question, and /do as a request."
_FOLLOWING_UP = re.compile(r"\W*(?:and|but|what about|how about|why\W*$|y|pero)\b", re.I)
_HELP = """\
Ask a question, say "check that…", or say what to do with your files; "it" means the last of them.
"remember that…" keeps a note, and "what do you remember" shows it.

/ask [TEXT]         Take it as a question. With no text, the last message.
/do [TEXT]          Take it as a request.
/undo               Take back the last change.
/sources [FILE...]  Answer from these. With none, from the workspace.
/quit               End, as Ctrl-D does. Ctrl-C only stops what is under way."""


def chat(
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SOURCE]...", help="What questions are answered from. By default, the workspace."),
    ] = None,
    workspace: Folder = Path(),
    notes: Notes = False,
    allow_unread: AllowUnread = False,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Ask questions and make requests, in one conversation."""
    with terminal(config, as_json) as session:
        from irisgate.engine import acting, conversing

        engine, turns = session.engine, list[object]()
        engine.ledger.open()
        talk = conversing.Conversation(engine, session.caller, acting.root_of(workspace), (), notes, allow_unread)
        _use_sources(talk, sources or [])
        if session.has_person:
            session.say(f"Working in {talk.workspace}. {_material(talk)}\nNothing changes unapproved. /help, /quit\n")
        typed = lines.typed(conversing.history(engine, session.caller.user), _COMMANDS) if session.has_person else None
        for line in filter(None, map(str.strip, typed or lines.piped())):
            if line.lower() in {"/quit", "/exit", "quit", "exit"}:
                break
            try:
                turns += filter(None, [_line(session, talk, line)])
            except IrisError as error:
                if isinstance(error, LedgerError) and not session.has_person:
                    raise
                session.notice(str(error))
                turns.append({"status": "error", "error": str(error)})
                session.exit_code = 0 if session.has_person else 1
            except KeyboardInterrupt:
                if not session.has_person:
                    raise
                session.notice(f"Interrupted. {session.after_interrupt}")
            session.say("")
        if as_json:
            print_json({"schema": 1, "turns": turns}, indent=2)


def _line(session: Terminal, talk: "Conversation", line: str) -> "Turn | None":
    command, _, rest = line.partition(" ")
    session.after_interrupt = "Nothing was changed."
    if command in _ROUTES:
        return _turn(session, talk, rest, _ROUTES[command])
    if command == "/undo":
        return _turn(session, talk, "undo", None)
    if command == "/sources":
        try:
            _use_sources(talk, shlex.split(rest))
        except ValueError as error:
            raise UsageError("A quotation mark is not closed. Type the names again.") from error
        session.say(_material(talk))
    elif command in {"/help", "/?"}:
        session.say(_HELP)
    elif command[0] == "/" and command[1:].isalpha():
        raise UsageError(f"There is no command {command}. /help lists them.")
    else:
        return _turn(session, talk, line, None)
    return None


def _turn(session: Terminal, talk: "Conversation", words: str, route: "Route | None") -> "Turn":
    """The result is shown, and answered, before the response model is asked for a word."""
    from irisgate.actions.decide import SURE
    from irisgate.render.conversation import render_reply, render_result

    with session.working():
        turn = talk.send(words, route)
    if turn.action and session.has_person:
        consent.drop_typed_ahead()
    action, shown = consent.settle(session, turn.action) if turn.action else (None, False)
    session.write(render_result(turn, action, with_preview=not shown), stderr=session.as_json)
    if action and action.status in {"awaiting_approval", "conflict"}:
        session.say(consent.next_steps(action))
    session.after_interrupt = "The outcome above stands."
    with session.working():
        turn = talk.conclude(turn, action)
    session.write(render_reply(turn), stderr=session.as_json)
    came_to_nothing = turn.route == "reject" or (action and action.status == "cannot_plan")
    fell_short = turn.route == "inline" or (turn.report and not turn.report.released)
    if turn.suggested and (came_to_nothing or (fell_short and turn.suggested.confidence < SURE)):
        session.say(_OTHER_WAY)
    if turn.report and not turn.report.released and _FOLLOWING_UP.match(turn.message):
        session.say("A question is read without the ones before it. Ask it again in full.")
    elif turn.route == "inline" and turn.suggested:
        session.say("/help says more.")
    return turn


def _use_sources(talk: "Conversation", names: list[str]) -> None:
    """They are read now, so that a wrong name is not first found at a question."""
    from irisgate.documents.read import read_sources

    if "-" in names:
        raise UsageError("Standard input holds the conversation, and cannot be a source. Name a file.")
    if declared := declare(names):
        read_sources(declared, talk.engine.cache)
    talk.sources = declared


def _material(talk: "Conversation") -> str:
    from irisgate.frozen import first_few

    named = first_few([source.path or "" for source in talk.sources], 5) or "its documents"
    return f"Questions are answered from {named}{' and your notes' * talk.with_notes}."
