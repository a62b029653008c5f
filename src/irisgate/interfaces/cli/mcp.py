"""`iris mcp`."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from irisgate.errors import UsageError
from irisgate.extras import require_extra
from irisgate.interfaces.cli.options import ConfigFile, Folder, Json
from irisgate.interfaces.cli.terminal import terminal

if TYPE_CHECKING:
    from rich.text import Text

    from irisgate.interfaces.mcp.drafting import Draft

_PORT = 8741
_SECONDS = 300


def mcp(
    command: Annotated[list[str] | None, typer.Argument(metavar="[-- COMMAND...]", help="The server to wrap.")] = None,
    wrap: Annotated[bool, typer.Option("--wrap", help="Stand in front of another MCP server.")] = False,
    draft: Annotated[bool, typer.Option("--draft", help="Draft the policy of that server, and exit.")] = False,
    policy: Annotated[
        Path | None, typer.Option(metavar="FILE", readable=False, help="That policy. By default, one in IRIS_HOME.")
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", min=0.1, help=f"Its time to answer. By default {_SECONDS}.")
    ] = None,
    http: Annotated[bool, typer.Option("--http", help="Serve over HTTP, on this machine only.")] = False,
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help=f"By default {_PORT}; 0 takes a free one.")
    ] = None,
    no_elicitation: Annotated[
        bool, typer.Option("--no-elicitation", help="Never ask for approval through the client.")
    ] = False,
    workspace: Folder = Path(),
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Offer both gates to an MCP client, or gate the tools of another MCP server."""
    with terminal(config, as_json and draft) as session:
        if wrap != bool(command) or (not wrap and (draft or policy or timeout)):
            raise UsageError("To wrap a server, give both --wrap and its command: `iris mcp --wrap -- COMMAND`.")
        if port is not None and not http:
            raise UsageError("--port needs --http. Add it.")
        require_extra("mcp")
        from irisgate.interfaces.mcp import serving

        listening = serving.Listening(
            workspace, (_PORT if port is None else port) if http else None, not no_elicitation
        )
        wrapping = serving.Wrapping(command or [], policy, timeout or _SECONDS)
        if draft:
            drafted = serving.draft(session.engine, wrapping)
            session.show(drafted, _described(drafted))
        else:
            serving.serve(session.engine, listening, wrapping if wrap else None)


def _described(draft: "Draft") -> Iterator["Text"]:
    from rich.text import Text

    from irisgate.interfaces.mcp.drafting import spelled
    from irisgate.render.text import name

    is_revision = draft.written != draft.policy
    for tool in draft.tools:
        note = f"  ({tool.state})" * (is_revision and tool.state != "unchanged")
        yield Text(f"{tool.category:8}{spelled(tool.name)}{note}", "bold" if note else "")
    policy, written = (name(shlex.quote(str(path))) for path in (draft.policy, draft.written))
    if draft.written is None:
        yield Text(f"\nNothing has changed since {policy} was reviewed.")
    elif is_revision:
        yield Text(f"\nThe policy is as it was. To review the draft:  diff {policy} {written}")
        yield Text(f"To adopt it:  mv {written} {policy}")
    else:
        yield Text(f"\nThese categories are the server's own word. Before you use it, review {policy}")
