"""The commands of the action gate."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from irisgate.errors import UsageError
from irisgate.interfaces.cli.consent import conclude, finish
from irisgate.interfaces.cli.inputs import read_document
from irisgate.interfaces.cli.options import ConfigFile, Folder, Json, RunId
from irisgate.interfaces.cli.terminal import terminal

_Statements = Annotated[
    list[str] | None,
    typer.Option(
        "--premise",
        metavar="TEXT",
        help="Go ahead only if the sources support this. {name}, {stem} and {path} stand for each changed file.",
    ),
]
_Sources = Annotated[
    list[str] | None,
    typer.Option("--source", metavar="FILE", help="A file, folder or glob for the premises. Both may be repeated."),
]


def do(
    request: Annotated[list[str] | None, typer.Argument(metavar="REQUEST", help="What to do, in words.")] = None,
    plan: Annotated[str | None, typer.Option(metavar="FILE.json", help="Take this plan, and call no model.")] = None,
    workspace: Folder = Path(),
    premise: _Statements = None,
    source: _Sources = None,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Preview a change to your files, and apply it if you approve."""
    with terminal(config, as_json) as session:
        from irisgate.engine import acting

        if bool(request) == (plan is not None):
            raise UsageError('Give either a request or a plan: `iris do "REQUEST"` or `iris do --plan FILE.json`.')
        given = None if plan is None else _read_plan(plan)
        words, premises = " ".join(request) if request else None, acting.premises_of(premise or (), source or ())
        with session.working():
            run = acting.propose(session.engine, words, given, workspace, session.caller, premises)
        conclude(session, run)


def run(
    command: Annotated[str, typer.Option("-c", "--command", metavar="COMMAND", help="A line for the shell.")],
    workspace: Folder = Path(),
    on_host: Annotated[
        bool, typer.Option("--on-host", help="Run it outside the sandbox once you approve: no preview, and no undo.")
    ] = False,
    premise: _Statements = None,
    source: _Sources = None,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Run a shell command in a sandbox, and apply what it changed if you approve."""
    with terminal(config, as_json) as session:
        from irisgate.engine import acting

        premises = acting.premises_of(premise or (), source or ())
        with session.working():
            proposed = acting.run(
                session.engine, command, workspace, session.caller, on_host=on_host, premises=premises
            )
        conclude(session, proposed)


def modify(
    run_id: RunId,
    revision: Annotated[list[str] | None, typer.Argument(metavar="TEXT", help="What should be different.")] = None,
    pick: Annotated[int | None, typer.Option(metavar="N", help="In a conflict, go on with reading 1 or 2.")] = None,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Revise a request, and preview it again."""
    with terminal(config, as_json) as session:
        from irisgate.engine import acting

        with session.working():
            run = acting.modify(session.engine, run_id, " ".join(revision) if revision else None, pick, session.caller)
        conclude(session, run)


def undo(
    run_id: Annotated[str | None, typer.Argument(metavar="[RUN]", help="By default, the latest change.")] = None,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Preview taking a change back, and do so if you approve."""
    with terminal(config, as_json) as session:
        from irisgate.engine import acting

        conclude(session, acting.undo(session.engine, run_id, session.caller))


def kill(run_id: RunId, config: ConfigFile = None, as_json: Json = False) -> None:
    """End an action, and stop any work on it."""
    with terminal(config, as_json) as session:
        from irisgate.engine import killing

        finish(session, killing.kill(session.engine, run_id, session.caller), with_preview=False)
        session.exit_code = 0


def approve(
    run_id: RunId,
    digest: Annotated[
        str | None, typer.Option(metavar="DIGEST", help="The preview's digest. Without a terminal it is required.")
    ] = None,
    always: Annotated[
        bool, typer.Option("--always", help="With --digest: also adopt a standing rule for an agent's calls like it.")
    ] = False,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Apply a change that awaits approval."""
    with terminal(config, as_json) as session:
        from irisgate.engine import approving, rules

        if always and digest is None:
            raise UsageError("--always goes with --digest. At the prompt, answer a instead.")
        if digest is not None:
            session.after_interrupt = f"`iris log {run_id}` says whether it was applied."
            approved = rules.approve_always if always else approving.approve
            return finish(session, approved(session.engine, run_id, digest, session.caller), with_preview=False)
        run, _ = approving.waiting(session.engine, run_id)
        if not session.has_person:
            raise UsageError(
                f"Without a terminal, add --digest. `iris log {run.run_id}` shows the preview and its digest."
            )
        return conclude(session, run)


def reject(run_id: RunId, config: ConfigFile = None, as_json: Json = False) -> None:
    """Drop a change that awaits approval."""
    with terminal(config, as_json) as session:
        from irisgate.engine import approving

        finish(session, approving.reject(session.engine, run_id, session.caller), with_preview=False)
        session.exit_code = 0


def _read_plan(path: str) -> Any:
    from irisgate.frozen import without_repeats

    document = read_document(path)
    try:
        return json.loads(document.text, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The plan {document.name} is not valid JSON: {error}. Correct it.") from error
