"""`iris check` and `iris ask`."""

from typing import TYPE_CHECKING, Annotated

import typer

from irisgate.errors import UsageError
from irisgate.interfaces.cli.inputs import declare, read_document
from irisgate.interfaces.cli.options import ConfigFile, Json
from irisgate.interfaces.cli.terminal import EXIT_CODES, Terminal, terminal

if TYPE_CHECKING:
    from irisgate.engine.batch import Command

Batch = Annotated[
    str | None, typer.Option(metavar="FILE.jsonl", help="Take one case from each line, and print one result for each.")
]
MinReleased = Annotated[
    float | None, typer.Option(metavar="RATE", min=0, max=1, help="With --batch: exit 0 if this share is released.")
]
AllowUnread = Annotated[bool, typer.Option("--allow-unread", help="Go on without pages and files that cannot be read.")]


def check(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[DRAFT] SOURCE...", help="The text to check (- for standard input), then its sources."),
    ] = None,
    claim: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Check this text. Every argument is a source.")
    ] = None,
    batch: Batch = None,
    min_released: MinReleased = None,
    allow_unread: AllowUnread = False,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Check each claim of a text against your documents."""
    with terminal(config, as_json) as session:
        if _is_batch(batch, min_released, other_input=bool(paths) or claim is not None):
            return _batch(session, "check", str(batch), min_released, allow_unread)
        sources = (paths or [])[claim is None :]
        if not paths or not sources:
            raise UsageError(
                "Name a text and its sources: `iris check DRAFT SOURCE...` or `iris check --claim TEXT SOURCE...`."
            )
        if paths.count("-") > 1:
            raise UsageError("Standard input can be read only once. Name a file for the other `-`.")
        return _single(
            session, "check", read_document(paths[0]).text if claim is None else claim, sources, allow_unread
        )


def ask(
    question: Annotated[str | None, typer.Argument(metavar="QUESTION")] = None,
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="SOURCE...", help="Text, Markdown or PDF files, folders or globs.")
    ] = None,
    batch: Batch = None,
    min_released: MinReleased = None,
    allow_unread: AllowUnread = False,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Answer a question from your documents, or withhold the answer."""
    with terminal(config, as_json) as session:
        if _is_batch(batch, min_released, other_input=question is not None):
            return _batch(session, "ask", str(batch), min_released, allow_unread)
        if question is None or not sources:
            raise UsageError('Give a question and its sources: `iris ask "QUESTION" SOURCE...`.')
        return _single(session, "ask", question, sources, allow_unread)


def _is_batch(batch: str | None, min_released: float | None, *, other_input: bool) -> bool:
    if batch is not None and other_input:
        raise UsageError("With --batch, each line names its own text and sources. Leave the other arguments out.")
    if batch is None and min_released is not None:
        raise UsageError("--min-released applies to a batch. Add --batch FILE.jsonl.")
    return batch is not None


def _single(session: Terminal, command: "Command", text: str, sources: list[str], allow_unread: bool) -> None:
    from irisgate.engine import deliberating
    from irisgate.render.report import render_report

    run, field = (deliberating.check, "draft") if command == "check" else (deliberating.ask, "question")
    request = deliberating.Deliberation(sources=declare(sources), allow_unread=allow_unread, **{field: text})
    with session.display.following(session.engine.bus):
        report = run(session.engine, request, session.caller)
    session.show(report, render_report(report))
    session.exit_code = EXIT_CODES[report.conclusion.status]


def _batch(session: Terminal, command: "Command", path: str, min_released: float | None, allow_unread: bool) -> None:
    from irisgate.interfaces.cli import batch

    batch.run(session, command, path, min_released, allow_unread)


COMMANDS = (check, ask)
