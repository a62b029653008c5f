"""The slash commands. Without a workspace, those for actions are not offered."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Protocol

import discord
from discord import app_commands
from discord.app_commands import Range

from irisgate.interfaces.discord.access import Visitor
from irisgate.interfaces.discord.line import Line
from irisgate.interfaces.discord.requests import Requests


class Job(Protocol):
    async def __call__(self, line: Line, visitor: Visitor) -> None: ...


class _Serve(Protocol):
    async def __call__(
        self,
        origin: discord.Interaction,
        job: Job,
        files: Sequence[discord.Attachment] = (),
        *,
        counts: bool = True,
        private: bool = False,
    ) -> None: ...


def commands(serve: _Serve, requests: Requests, *, has_workspace: bool) -> list[app_commands.Command[Any, ..., None]]:
    source = "The document to go by" + (". By default, the workspace's." if has_workspace else "")

    @app_commands.command(description="Answer a question from documents, with quotes.")
    @app_commands.describe(question="What you want to know", file=source)
    async def ask(
        interaction: discord.Interaction, question: Range[str, 1, 1000], file: discord.Attachment | None = None
    ) -> None:
        files = [file] if file else []
        await serve(interaction, partial(requests.talk, question, "orchestrator", files), files)

    @app_commands.command(description="Check a text against documents, claim by claim.")
    @app_commands.describe(text="The claims to check", file=source)
    async def check(
        interaction: discord.Interaction, text: Range[str, 1, 3900], file: discord.Attachment | None = None
    ) -> None:
        files = [file] if file else []
        await serve(interaction, partial(requests.talk, f"check: {text}", "orchestrator", files), files)

    @app_commands.command(description="Read files, or preview a change to them.")
    @app_commands.describe(request="What to do, in words")
    async def do(interaction: discord.Interaction, request: Range[str, 1, 4000]) -> None:
        await serve(interaction, partial(requests.talk, request, "tool", ()))

    @app_commands.command(description="Preview taking a change back.")
    @app_commands.describe(run="The change's run. By default, your latest.")
    async def undo(interaction: discord.Interaction, run: str | None = None) -> None:
        await serve(interaction, partial(requests.undo, run))

    @app_commands.command(description="Show, to you alone, the proposals that await approval.")
    async def pending(interaction: discord.Interaction) -> None:
        await serve(interaction, requests.pending, private=True)

    @app_commands.command(description="Call off your requests that are under way in this channel.")
    async def stop(interaction: discord.Interaction) -> None:
        await serve(interaction, requests.stop, counts=False, private=True)

    return [ask, check, do, undo, pending, stop] if has_workspace else [ask, check, stop]
