"""`iris do`, `approve`, `reject` and `pending`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from irisgate.errors import UsageError
from irisgate.interfaces.cli.inputs import read_document
from irisgate.interfaces.cli.options import ConfigFile, Json, RunId
from irisgate.interfaces.cli.terminal import EXIT_CODES, Terminal, terminal

if TYPE_CHECKING:
    from irisgate.actions.result import ActionRun


def do(
    request: Annotated[list[str] | None, typer.Argument(metavar="REQUEST", help="What to do, in words.")] = None,
    plan: Annotated[str | None, typer.Option(metavar="FILE.json", help="Take this plan, and call no model.")] = None,
    workspace: Annotated[
        Path,
        typer.Option("-C", "--workspace", metavar="FOLDER", readable=False, help="The only folder that it may touch."),
    ] = Path(),
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Preview a change to your files, and apply it if you approve."""
    with terminal(config, as_json) as session:
        from irisgate.engine import acting

        if bool(request) == (plan is not None):
            raise UsageError('Give either a request or a plan: `iris do "REQUEST"` or `iris do --plan FILE.json`.')
        given = None if plan is None else _read_plan(plan)
        with session.display.following(session.engine.bus):
            run = acting.propose(
                session.engine, " ".join(request) if request else None, given, workspace, session.caller
            )
        if run.status == "awaiting_approval" and session.has_person:
            _ask(session, run)
        else:
            _finish(session, run)


def approve(
    run_id: RunId,
    digest: Annotated[
        str | None, typer.Option(metavar="DIGEST", help="The preview's digest. Without a terminal it is required.")
    ] = None,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Apply a change that awaits approval."""
    with terminal(config, as_json) as session:
        from irisgate.engine import acting

        if digest is not None:
            session.after_interrupt = f"`iris log {run_id}` says whether it was applied."
            return _finish(session, acting.approve(session.engine, run_id, digest, session.caller), with_preview=False)
        run, _ = acting.waiting(session.engine, run_id)
        if not session.has_person:
            raise UsageError(
                f"Without a terminal, add --digest. `iris log {run.run_id}` shows the preview and its digest."
            )
        return _ask(session, run)


def reject(run_id: RunId, config: ConfigFile = None, as_json: Json = False) -> None:
    """Drop a change that awaits approval."""
    with terminal(config, as_json) as session:
        from irisgate.engine import acting

        _finish(session, acting.reject(session.engine, run_id, session.caller), with_preview=False)
        session.exit_code = 0


def pending(config: ConfigFile = None, as_json: Json = False) -> None:
    """List the changes that await approval."""
    with terminal(config, as_json) as session:
        from irisgate.engine import acting
        from irisgate.render.action import render_pending

        runs = acting.pending(session.engine)
        session.show({"schema": 1, "runs": runs}, render_pending(runs))


def how_to_approve(run: "ActionRun") -> str:
    assert run.preview is not None
    return (
        f"To apply it:  iris approve {run.run_id} --digest {run.preview.digest}\nTo drop it:   iris reject {run.run_id}"
    )


def _read_plan(path: str) -> Any:
    document = read_document(path)
    try:
        return json.loads(document.text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The plan {document.name} is not valid JSON: {error}. Correct it.") from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("an object has the same key twice")
    return found


def _ask(session: Terminal, run: "ActionRun") -> None:
    from irisgate.engine import acting
    from irisgate.render.action import render_action

    assert run.preview is not None
    session.write(render_action(run), stderr=True)
    session.after_interrupt = f"Nothing was changed. `iris approve {run.run_id}` shows the proposal again."
    answer = None
    while answer not in {"y", "yes", "n", "no", ""}:
        print("\nApply exactly this? [y/N] ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            session.say("")
            return _finish(session, run, with_preview=False)
        answer = line.strip().lower()
    session.after_interrupt = f"`iris log {run.run_id}` says whether it was applied."
    if answer in {"y", "yes"}:
        return _finish(
            session, acting.approve(session.engine, run.run_id, run.preview.digest, session.caller), with_preview=False
        )
    return _finish(session, acting.reject(session.engine, run.run_id, session.caller), with_preview=False)


def _finish(session: Terminal, run: "ActionRun", *, with_preview: bool = True) -> None:
    from irisgate.render.action import render_action

    session.show(run, render_action(run, with_preview=with_preview))
    if run.status == "awaiting_approval":
        session.say(how_to_approve(run))
    session.exit_code = EXIT_CODES[run.status]
