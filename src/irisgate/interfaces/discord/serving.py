"""Starting the bot, and saying why it could not go on."""

import asyncio
import os
from pathlib import Path

import aiohttp
import discord

from irisgate.config import load_config
from irisgate.engine import acting
from irisgate.engine.core import Engine
from irisgate.errors import IrisError, UsageError
from irisgate.interfaces.discord.bot import Bot
from irisgate.interfaces.discord.desk import Desk

_BAD_TOKEN = 4004
_UNREACHABLE = "Discord cannot be reached{}. Check the network, and start the bot again."


def serve(engine: Engine, config: Path | None, workspace: Path | None) -> None:
    settings, root = engine.config.discord, acting.root_of(workspace) if workspace else None
    if not (token := os.environ.get(settings.token_env, "").strip()):
        raise UsageError(f"{settings.token_env} is not set. Set it to the bot's token, from the Developer Portal.")
    if not (token.isascii() and token.isprintable()):
        raise _refused(settings.token_env)
    if not settings.guilds and (not settings.trusted or settings.direct_messages == "nobody"):
        raise UsageError(
            "The bot would answer no one. List `guilds` or `trusted` under [discord] in the configuration."
        )
    engine.ledger.open()
    engine.tell(f"The workspace on offer is {root}." if root else "No workspace is on offer, only attachments.")

    async def main() -> None:
        await run(Bot(Desk(engine, root), lambda: load_config(config, engine.home).discord), token, settings.token_env)

    asyncio.run(main())


async def run(bot: Bot, token: str, token_env: str) -> None:
    """Until the bot is closed. discord.py itself mends a connection that drops."""
    try:
        async with bot:
            await bot.start(token)
    except discord.LoginFailure as error:
        raise _refused(token_env) from error
    except discord.ConnectionClosed as error:
        if error.code == _BAD_TOKEN:
            raise _refused(token_env) from error
        raise IrisError(f"Discord ended the connection with code {error.code}. Start the bot again.") from error
    except discord.HTTPException as error:
        raise IrisError(f"Discord refused to start the bot: {str(error)[:200]}\nTry again later.") from error
    except (aiohttp.ClientError, OSError) as error:
        raise IrisError(_UNREACHABLE.format(f": {str(error)[:200] or 'it timed out'}")) from error
    except AttributeError as error:
        if error.name != "sequence":  # discord.py tries to resume even if it never reached the gateway.
            raise
        raise IrisError(_UNREACHABLE.format(" at its gateway")) from error


def _refused(token_env: str) -> UsageError:
    return UsageError(f"Discord does not accept the token in {token_env}. Reset it in the Developer Portal, under Bot.")
