"""A turn of a conversation at a terminal: the gate's own result, and then the reply."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from irisgate.actions.result import ActionRun
from irisgate.engine.conversing import Turn
from irisgate.render.action import render_action, render_referents
from irisgate.render.memory import render_notes
from irisgate.render.report import render_answer, render_report
from irisgate.render.text import prose


def render_result(turn: Turn, action: ActionRun | None, *, with_preview: bool) -> Iterator[RenderableType]:
    if action:
        yield from render_action(action, with_preview=with_preview)
    elif turn.report:
        yield from render_referents(turn.referents)
        yield from (render_answer if turn.report.question else render_report)(turn.report)
        if turn.notes:
            yield Text("\nNotes are evidence only with --notes. These may fit:", "dim")
    yield from render_notes(turn.notes)


def render_reply(turn: Turn) -> Iterator[RenderableType]:
    """One that would only repeat the gate's message is left out."""
    shown = turn.action.message if turn.action else turn.report.conclusion.text if turn.report else None
    if turn.reply and turn.reply.text != shown:
        yield Text.assemble(("iris> ", "bold green"), prose(turn.reply.text))
