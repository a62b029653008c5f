"""The client: it takes Discord's events, lets a visitor in or not, and reports faults."""

import asyncio
import re
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import discord
from discord import app_commands

from irisgate.config.serving import DiscordSettings
from irisgate.errors import Cancelled, IrisError, NotPermitted, UsageError
from irisgate.interfaces.discord.access import REQUESTS, Pace, Visitor, admits, require_right
from irisgate.interfaces.discord.buttons import Button
from irisgate.interfaces.discord.commands import Job, commands
from irisgate.interfaces.discord.desk import Desk
from irisgate.interfaces.discord.line import NETWORK_FAULTS, Line, require_small, revision_form
from irisgate.interfaces.discord.requests import Requests
from irisgate.interfaces.discord.work import Work

_Origin = discord.Message | discord.Interaction

# Discord ends connections as a matter of routine, and they resume at once.
OUTAGE_SECONDS = 10.0
_CLOSING_SECONDS = 5
_WRITTEN = (discord.MessageType.default, discord.MessageType.reply)


class Bot(discord.Client):
    """`settings` gives the configuration as it is now, and is asked at each request and press."""

    def __init__(
        self, desk: Desk, settings: Callable[[], DiscordSettings], clock: Callable[[], float] = time.monotonic
    ) -> None:
        # None is privileged: Discord shows a bot the direct messages, and those that mention it, anyway.
        intents = discord.Intents(guilds=True, guild_messages=True, dm_messages=True)
        super().__init__(intents=intents, allowed_mentions=discord.AllowedMentions.none(), max_messages=None)
        self._desk, self._settings, self._pace = desk, settings, Pace(clock)
        self._work = Work(desk.engine.config.discord.workers)
        self._requests = Requests(desk, self._work)
        self._outage: asyncio.TimerHandle | None = None
        self._is_lost = False
        self._jobs: set[asyncio.Task[None]] = set()
        self._tree = app_commands.CommandTree(
            self,
            allowed_contexts=app_commands.AppCommandContext(guild=True, dm_channel=True, private_channel=False),
            allowed_installs=app_commands.AppInstallationType(guild=True, user=False),
        )
        for command in commands(self._serve, self._requests, has_workspace=desk.workspace is not None):
            self._tree.add_command(command)

    async def setup_hook(self) -> None:
        if self.application and self.application.interactions_endpoint_url:
            raise UsageError(
                "The application has an Interactions Endpoint URL, so no command or press would reach the bot.\n"
                "Clear it in the Developer Portal, under General Information."
            )
        await self._tree.sync()

    async def close(self) -> None:
        """Models are called off. A commit is let finish, and those who wait are told how it ended."""
        self._work.stop_all()
        if self._jobs:
            await asyncio.wait(self._jobs, timeout=_CLOSING_SECONDS)
        await asyncio.to_thread(self._work.close)
        await super().close()

    async def on_ready(self) -> None:
        self._tell(f"Connected to Discord as {self.user}.")
        for guild in self._desk.engine.config.discord.guilds:
            if self.get_guild(guild) is None:
                self._tell(f"The bot is not in the guild {guild}. Invite it, or correct `discord.guilds`.")

    async def on_disconnect(self) -> None:
        self._outage = self._outage or asyncio.get_running_loop().call_later(OUTAGE_SECONDS, self._lost)

    async def on_connect(self) -> None:
        if self._outage:
            self._outage.cancel()
        if self._is_lost:
            self._tell("The connection to Discord is back.")
        self._outage, self._is_lost = None, False

    async def on_resumed(self) -> None:
        await self.on_connect()

    async def on_error(self, event_method: str, /, *args: Any, **kwargs: Any) -> None:
        self._tell(f"An event from Discord could not be handled: {sys.exception()!r}")

    async def on_message(self, message: discord.Message) -> None:
        assert self.user is not None
        is_to_me = isinstance(message.channel, discord.DMChannel) or self.user in message.mentions
        if is_to_me and message.type in _WRITTEN and not (message.author.bot or message.webhook_id):
            words, files = re.sub(rf"<@!?{self.user.id}>[,:]?", "", message.content).strip(), message.attachments
            await self._serve(message, partial(self._requests.talk, words, None, files), files)

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        data: dict[str, Any] = dict(interaction.data or {})
        if (button := Button.read(data.get("custom_id", ""))) is None:
            return
        is_form = interaction.type is discord.InteractionType.modal_submit
        if button.choice == "modify" and not is_form:
            await self._serve(interaction, partial(_open_form, interaction, button), counts=False, defer=False)
            return
        revision = data["components"][0]["component"]["value"] if is_form else None
        job = partial(self._requests.press, interaction, button, revision)
        await self._serve(interaction, job, counts=button.choice in {"modify", "pick"})

    async def _serve(
        self,
        origin: _Origin,
        job: Job,
        files: Sequence[discord.Attachment] = (),
        *,
        counts: bool = True,
        private: bool = False,
        defer: bool = True,
    ) -> None:
        """Nothing slow comes before an interaction is acknowledged. A message where it may not answer gets nothing."""
        line, is_message = Line(self, origin, self._desk.engine.mask), isinstance(origin, discord.Message)
        user = (origin.author if isinstance(origin, discord.Message) else origin.user).id
        task, typing = asyncio.current_task(), None
        assert origin.channel is not None
        assert task is not None
        self._jobs.add(task)
        try:
            if (settings := await self._settings_here(origin)) is None:
                if not is_message:
                    await line.say("I do not answer here. My operator chooses the servers and channels.")
                return
            if counts and (seconds := self._pace.wait(user)):
                if not is_message or self._pace.warn(user):
                    await line.say(f"You have made {REQUESTS} requests in a minute. Try again in {seconds} s.")
                return
            require_small(files, settings.attachment_megabytes)
            if defer and isinstance(origin, discord.Interaction):
                await origin.response.defer(ephemeral=private)
            if isinstance(origin.channel, discord.abc.PrivateChannel) and not await self._may_write(user, settings):
                raise NotPermitted("I do not take direct messages from you. My operator chooses from whom.")
            if isinstance(origin, discord.Message):  # Not awaited, so that messages keep their order.
                typing = asyncio.create_task(_keep_typing(origin.channel))
            await job(line, Visitor(user, origin.channel.id, user in settings.trusted))
        except Exception as error:
            with suppress(*NETWORK_FAULTS):
                await line.say(self._explained(error, origin.channel.id))
        finally:
            self._jobs.discard(task)
            if typing:
                typing.cancel()

    async def _settings_here(self, origin: _Origin) -> DiscordSettings | None:
        """None where the bot may not answer, which is everywhere while the configuration cannot be read."""
        try:
            settings = self._settings()
        except UsageError as error:
            self._tell(f"{error}\nUntil then the bot answers no one.")
            return None
        channel: Any = origin.channel
        if isinstance(channel, discord.abc.PrivateChannel):
            return settings
        if origin.guild is None or origin.guild.id not in settings.guilds:
            return None
        if isinstance(channel, discord.PartialMessageable) and not admits(settings, origin.guild.id, channel.id):
            with suppress(*NETWORK_FAULTS):  # It may be a thread that was archived when the bot connected.
                channel = await self.fetch_channel(channel.id)
        parent = channel.parent_id if isinstance(channel, discord.Thread) else None
        return settings if admits(settings, origin.guild.id, channel.id, parent) else None

    async def _may_write(self, user: int, settings: DiscordSettings) -> bool:
        """Whether the user may send direct messages. Discord is asked each time, since a member may have left."""
        if user in settings.trusted:
            return settings.direct_messages != "nobody"
        for guild in map(self.get_guild, settings.guilds if settings.direct_messages == "members" else ()):
            with suppress(discord.NotFound):
                if guild and not (await guild.fetch_member(user)).pending:
                    return True
        return False

    def _explained(self, error: Exception, channel: int) -> str:
        """The cause of a fault is for the operator, since it may name what is theirs."""
        if isinstance(error, UsageError):
            return str(error)
        if isinstance(error, Cancelled):
            return "It was stopped."
        if isinstance(error, discord.HTTPException):
            self._tell(f"Discord refused a call for channel {channel}: {error}\nCheck the bot's permissions there.")
            return "Discord refused a part of my answer. My operator has been told why."
        self._tell(str(error) if isinstance(error, IrisError) else f"{type(error).__name__}: {str(error)[:200]}")
        return "That ended in a fault. My operator has been told the cause."

    def _lost(self) -> None:
        self._is_lost = True
        self._tell("The connection to Discord is lost. The bot keeps trying; if this lasts, check the network.")

    def _tell(self, message: str) -> None:
        engine = self._desk.engine
        engine.tell(engine.mask.over(message.encode(errors="replace")).decode())


async def _keep_typing(channel: discord.abc.Messageable) -> None:
    with suppress(*NETWORK_FAULTS):
        async with channel.typing():
            await asyncio.Event().wait()


async def _open_form(interaction: discord.Interaction, button: Button, line: Line, visitor: Visitor) -> None:
    """A form can only be the first response, so the run is checked when the form comes back."""
    require_right(visitor, button.choice)
    await interaction.response.send_modal(revision_form(button))
