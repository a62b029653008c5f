"""`iris memory`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from irisgate.errors import UsageError
from irisgate.interfaces.cli.options import ConfigFile, Json
from irisgate.interfaces.cli.terminal import Terminal, terminal

_NEEDS = {"search": "the words to look for", "add": "the text of the note", "forget": "the id of a note"}


def memory(
    what: Annotated[
        Literal["list", "search", "add", "forget", "rebuild"],
        typer.Argument(metavar="[list|search|add|forget|rebuild]"),
    ] = "list",
    given: Annotated[list[str] | None, typer.Argument(metavar="[TEXT|NOTE]...")] = None,
    workspace: Annotated[
        Path, typer.Option("-C", "--workspace", metavar="FOLDER", readable=False, help="By default, this folder.")
    ] = Path(),
    everywhere: Annotated[bool, typer.Option("--all", help="List or search in every workspace.")] = False,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """List, search, add or forget your notes, and show what came of past changes."""
    with terminal(config, as_json) as session:
        from rich.text import Text

        from irisgate.engine import acting, learning, remembering
        from irisgate.render.memory import render_memory, render_notes

        words = " ".join(given or ()).strip()
        if bool(words) != (what in _NEEDS):
            raise UsageError(f"`iris memory {what}` takes {_NEEDS.get(what, 'no text')}. See `iris memory --help`.")
        if everywhere and what not in {"list", "search"}:
            raise UsageError("--all goes with list and search. Leave it out.")
        engine, caller, root = session.engine, session.caller, acting.root_of(workspace)
        place = None if everywhere else root
        if what == "rebuild":
            _rebuild(session)
        elif what == "add":
            note = remembering.remember(engine, words, root, caller)
            session.show({"schema": 1, "notes": [note]}, render_notes([note]))
        elif what == "forget":
            gone = remembering.forget(engine, given or (), caller)
            session.show({"schema": 1, "forgotten": gone}, [Text("Forgotten:"), *render_notes(gone)])
            session.say(
                f"The ledger still holds the text. To remove it:  iris erase {' '.join(n.note_id for n in gone)}"
            )
        elif what == "search":
            found = remembering.notes(engine, caller.user, place, words)
            shown = render_notes(found, with_workspace=everywhere) if found else [Text("No note fits.")]
            session.show({"schema": 1, "notes": found}, shown)
        else:
            notes, past = remembering.notes(engine, caller.user, place), learning.experience(engine, place)
            session.show({"schema": 1, "notes": notes, "experience": past}, render_memory(notes, past, place))


def _rebuild(session: Terminal) -> None:
    from rich.text import Text

    from irisgate.engine import learning
    from irisgate.render.text import count

    rebuilt = learning.rebuild(session.engine)
    verdict = "It is the same as before." if rebuilt.same else "What had been kept was different, and is replaced."
    session.show(rebuilt, [Text(f"Rebuilt memory from the ledger: {count(rebuilt.runs, 'run')}. {verdict}")])
