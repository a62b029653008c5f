"""The way back to whoever asked, and the files that they sent."""

import io
from collections.abc import Sequence
from typing import Any

import aiohttp
import discord

from irisgate.engine.material import Upload
from irisgate.errors import UsageError
from irisgate.frozen import printable
from irisgate.interfaces.discord.buttons import Button
from irisgate.interfaces.discord.posts import Post, words
from irisgate.masking import Mask

NETWORK_FAULTS = (discord.HTTPException, aiohttp.ClientError, OSError)
_STYLES = {"approve": discord.ButtonStyle.success, "kill": discord.ButtonStyle.danger}
_THINKING = discord.InteractionResponseType.deferred_channel_message
_TOKEN_IS_DEAD = (401, 404)
_LATE = "<@{}>, this took longer than Discord waits for an answer."
_WITHHELD = "A part of it was for you alone, so it is not posted here."


class Line:
    """It answers an interaction while its token lasts, and else writes to the channel. It pings no one."""

    def __init__(self, client: discord.Client, origin: discord.Message | discord.Interaction, mask: Mask) -> None:
        self._mask = mask
        self._has_answered = False
        self._message = origin if isinstance(origin, discord.Message) else None
        self._interaction = origin if isinstance(origin, discord.Interaction) else None
        assert origin.channel is not None
        self._channel = client.get_partial_messageable(origin.channel.id)

    async def say(self, text: str) -> None:
        """Where Discord allows it, only the user sees this."""
        await self.send(words(self._masked(text)), aside=True)

    async def send(self, posts: Sequence[Post], *, aside: bool = False, private: bool = False) -> None:
        """What is `private` never goes to the channel. It stops at the first post that Discord refuses."""
        for number, post in enumerate(posts):
            if self._interaction and await self._answered(self._interaction, post, aside or private):
                continue
            if private:
                await self._channel.send(**self._fields(Post(_WITHHELD)))
                return
            fields = self._fields(post)
            if self._message and not number:
                fields["reference"] = self._message.to_reference(fail_if_not_exists=False)
            await self._channel.send(**fields)

    async def _answered(self, interaction: discord.Interaction, post: Post, ephemeral: bool) -> bool:
        fields = self._fields(post)
        try:
            if not interaction.response.is_done():
                await interaction.response.send_message(**fields, ephemeral=ephemeral)
            elif interaction.response.type is _THINKING and not self._has_answered:
                # It replaces "thinking…", and is seen by whoever sees that.
                files = [fields["file"]] if post.file else []
                await interaction.edit_original_response(
                    content=fields["content"], attachments=files, view=fields.get("view")
                )
            else:
                await interaction.followup.send(**fields, ephemeral=ephemeral)
            self._has_answered = True
        except discord.HTTPException as error:
            if error.status not in _TOKEN_IS_DEAD or not interaction.response.is_done():
                raise
            self._interaction = None
            await self._channel.send(**self._fields(Post(_LATE.format(interaction.user.id))))
        return self._interaction is not None

    def _masked(self, text: str) -> str:
        return self._mask.over(text.encode(errors="replace")).decode()

    def _fields(self, post: Post) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "content": self._masked(post.text),
            "allowed_mentions": discord.AllowedMentions.none(),
            "suppress_embeds": True,
        }
        if post.file:
            fields["file"] = discord.File(io.BytesIO(self._masked(post.file[1]).encode()), post.file[0])
        if post.buttons:
            fields["view"] = view = discord.ui.View(timeout=None)
            for label, button in post.buttons:
                style = _STYLES.get(button.choice, discord.ButtonStyle.secondary)
                view.add_item(discord.ui.Button(label=label, custom_id=button.custom_id, style=style))
            view.stop()  # So discord.py does not keep it: a press is read from its id alone.
        return fields


def revision_form(button: Button) -> discord.ui.Modal:
    form = discord.ui.Modal(title="Modify the request", custom_id=button.custom_id, timeout=None)
    text: discord.ui.TextInput[Any] = discord.ui.TextInput(custom_id="revision", style=discord.TextStyle.paragraph)
    form.add_item(discord.ui.Label(text="What should be different?", component=text))
    form.stop()
    return form


def require_small(attachments: Sequence[discord.Attachment], megabytes: int) -> None:
    if sum(one.size for one in attachments) > megabytes * 10**6:
        raise UsageError(f"The attachments are larger than the limit of {megabytes} MB in all. Send smaller ones.")


async def download(attachments: Sequence[discord.Attachment]) -> list[Upload]:
    uploads = []
    for one in attachments:
        try:
            uploads.append(Upload(printable(one.filename), await one.read()))
        except NETWORK_FAULTS as error:
            raise UsageError(f"Discord did not hand over {printable(one.filename)}. Send it again.") from error
    return uploads
