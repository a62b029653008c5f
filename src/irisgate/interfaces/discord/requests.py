"""What the bot does for a visitor whom it has let in."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import discord

from irisgate.actions.result import ActionRun
from irisgate.engine.conversing import Conversation
from irisgate.engine.routing import Route
from irisgate.errors import UsageError
from irisgate.interfaces.discord import layout
from irisgate.interfaces.discord.access import Visitor
from irisgate.interfaces.discord.buttons import Button
from irisgate.interfaces.discord.desk import Desk, Outdated, caller_of
from irisgate.interfaces.discord.line import NETWORK_FAULTS, Line, download
from irisgate.interfaces.discord.posts import Post, joined
from irisgate.interfaces.discord.work import Work
from irisgate.render.text import count

_PENDING_SHOWN = 5


class Requests:
    def __init__(self, desk: Desk, work: Work) -> None:
        self._desk, self._work = desk, work
        self._being_answered: set[str] = set()

    async def talk(
        self, words: str, route: Route | None, files: Sequence[discord.Attachment], line: Line, visitor: Visitor
    ) -> None:
        """A message with attachments is about them alone. A gate's result is posted before any model words it."""
        desk, call = self._desk, self._work.call
        if files and not words:
            raise UsageError("Ask a question in the message that has the attachments. They are not kept for the next.")
        async with self._work.turn(visitor) as (seat, cancel):
            uploads, caller = await download(files), caller_of(visitor, cancel)
            if uploads or desk.workspace is None:
                await line.send(await call(lambda: layout.of_report(desk.deliberate(words, uploads, caller))))
                return
            talk = seat.talk = seat.talk or Conversation(desk.engine, caller, desk.workspace)
            talk.caller = caller
            turn = await call(partial(talk.send, words, route))
            await line.send(await call(partial(layout.of_turn, turn)))
            turn = await call(partial(talk.conclude, turn, turn.action and layout.public(turn.action)))
            await line.send(layout.of_reply(turn))

    async def undo(self, run_id: str | None, line: Line, visitor: Visitor) -> None:
        async with self._work.turn(visitor) as (_, cancel):
            undo = partial(self._desk.undo, run_id, visitor, caller_of(visitor, cancel))
            await line.send(await self._work.call(lambda: layout.of_action(undo())))

    async def pending(self, line: Line, visitor: Visitor) -> None:
        """In private, since a proposal may have been made in another channel."""
        runs = await self._work.call(partial(self._desk.pending, visitor))
        more = f" These are the newest {_PENDING_SHOWN}." * (len(runs) > _PENDING_SHOWN)
        await line.say(f"Awaiting approval: {count(len(runs), 'run')}.{more}" if runs else "Nothing awaits approval.")
        for run in runs[-_PENDING_SHOWN:]:
            await line.send(await self._work.call(partial(layout.of_action, run)), private=True)

    async def stop(self, line: Line, visitor: Visitor) -> None:
        number = self._work.stop(visitor)
        await line.say(f"Stopping {count(number, 'request')}." if number else "You have nothing under way here.")

    async def press(
        self, interaction: discord.Interaction, button: Button, revision: str | None, line: Line, visitor: Visitor
    ) -> None:
        try:
            run = await self._answer(button, revision, visitor)
        except Outdated:
            await _drop_buttons(interaction)
            raise
        is_private = bool(interaction.message and interaction.message.flags.ephemeral)
        if button.choice == "approve" and run.status == "awaiting_approval":
            # The next step is asked in private, so that one person agrees to all of them.
            await line.send([layout.question(run, button.number + 1)], private=True)
            if is_private:
                await _drop_buttons(interaction)
            return
        await _drop_buttons(interaction)
        is_revised = button.choice in {"modify", "pick"}
        posts = await self._work.call(partial(layout.of_action, run, with_preview=is_revised))
        who = Post(
            f"<@{visitor.user}> chose to {button.choice}{f' reading {button.number}' * (button.choice == 'pick')}."
        )
        await line.send(joined([who, *posts]), private=is_private and is_revised)
        if button.choice == "approve" and not layout.public(run).outputs:
            await line.send(await self._work.call(partial(layout.of_outputs, run)), private=True)

    async def _answer(self, button: Button, revision: str | None, visitor: Visitor) -> ActionRun:
        """One answer to a run at a time, so that it stays as it was checked. Only a kill may cut in."""
        answer = partial(self._desk.answer, button, visitor, revision)
        if button.choice == "kill":
            return await self._work.call(partial(answer, caller_of(visitor)))
        if button.run_id in self._being_answered:
            raise UsageError(f"Run {button.run_id} is being answered already, so that press did nothing.")
        self._being_answered.add(button.run_id)
        try:
            if button.choice in {"approve", "reject"}:
                return await self._work.call(partial(answer, caller_of(visitor)))
            async with self._work.turn(visitor) as (_, cancel):
                return await self._work.call(partial(answer, caller_of(visitor, cancel)))
        finally:
            self._being_answered.discard(button.run_id)


async def _drop_buttons(interaction: discord.Interaction) -> None:
    """Only for tidiness: a button that stays is checked like any other."""
    with suppress(*NETWORK_FAULTS):
        await interaction.edit_original_response(view=None)
