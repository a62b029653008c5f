"""A result as a client gets it: the JSON of the command line, and the same in words."""

from mcp import types

from irisgate.actions.result import ActionRun
from irisgate.deliberation.report import Report
from irisgate.engine.proposals import UNFINISHED
from irisgate.frozen import Frozen
from irisgate.render.action import as_text
from irisgate.render.report import render_report
from irisgate.render.text import plain

EARLIER = "This is how an earlier, identical call ended. Nothing was done again."


def of_report(report: Report) -> types.CallToolResult:
    """A block is an answer. Only a check that did not finish is an error."""
    return _result(report, plain(render_report(report)).rstrip(), is_error=report.conclusion.status == "unaudited")


def of_action(run: ActionRun, *, is_earlier: bool) -> types.CallToolResult:
    """Advice goes into the message, since some clients show their model only the JSON.

    The run `is_earlier` if a call found it ended, and did not start it.
    """
    advice = {
        "awaiting_approval": f"{waits(run)} Then call `status` with that run.",
        "running": "Call `status` with that run in a moment.",
        "rejected": "Do not make this change another way.",
        "executed": f"The user can take it back with `iris undo {run.run_id}`." * run.undoable,
    }
    message = " ".join(filter(None, (EARLIER * is_earlier, run.message, advice.get(run.status))))
    told = run.model_copy(update={"message": message})
    return _result(told, as_text(told).rstrip(), is_error=run.status not in {"executed", *UNFINISHED})


def waits(run: ActionRun) -> str:
    return (
        f"It waits for a person. Ask the user to run `iris approve {run.run_id}` in a "
        "terminal. Never run that command yourself, and do not make the change another way."
    )


def _result(value: Frozen, text: str, *, is_error: bool) -> types.CallToolResult:
    content = types.TextContent(text=text)
    return types.CallToolResult(content=[content], structured_content=value.model_dump(mode="json"), is_error=is_error)
