"""`iris discord`."""

from pathlib import Path
from typing import Annotated

import typer

from irisgate.extras import require_extra
from irisgate.interfaces.cli.options import ConfigFile, Json
from irisgate.interfaces.cli.terminal import terminal

_OFFERED = "The folder that its users may read. Without one, there are only attachments."


def discord(
    workspace: Annotated[
        Path | None, typer.Option("-C", "--workspace", metavar="FOLDER", readable=False, help=_OFFERED)
    ] = None,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Offer both gates as a Discord bot."""
    with terminal(config, as_json) as session:
        require_extra("discord")
        from irisgate.interfaces.discord import serving

        session.after_interrupt = "Proposals keep waiting, and their buttons work again once the bot is back."
        serving.serve(session.engine, config, workspace)
