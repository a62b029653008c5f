"""`iris init`, `doctor` and `unload`."""

import os
from typing import Annotated, Literal

import typer

from irisgate.errors import UsageError
from irisgate.interfaces.cli.options import ConfigFile, Json
from irisgate.interfaces.cli.terminal import terminal


def init(
    provider: Annotated[
        Literal["embedded", "ollama", "openai", "anthropic", "gemini"] | None,
        typer.Option(help="Where the generator runs. By default embedded: on this machine, with no server."),
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The generator's name at that provider.")] = None,
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="A server other than the provider's own.")
    ] = None,
    api_key_env: Annotated[
        str | None, typer.Option(metavar="NAME", help="The environment variable that holds the key.")
    ] = None,
    download: Annotated[
        bool, typer.Option("--download", help="Fetch the embedded models now, for offline use.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a configuration, and keep it beside the new.")
    ] = False,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Write a commented configuration."""
    with terminal(config, as_json) as session:
        from irisgate.config import starter
        from irisgate.engine import checkup
        from irisgate.home import default_home
        from irisgate.render.checkup import render_init

        path = config or default_home() / "config.toml"
        chosen = {"provider": provider, "model": model, "url": url, "api_key_env": api_key_env}
        given = {name: value for name, value in chosen.items() if value is not None}
        writes = force or not os.path.lexists(path)
        if not writes and (given or not download):
            raise UsageError(f"{path} exists already. Edit it, or replace it with --force.")
        kept = starter.write(path, given) if writes else None
        session.after_interrupt = "`iris init --download` goes on where it stopped."
        with session.working():
            fetched = checkup.download(session.engine, session.display.on_download) if download else []
        result = {"schema": 1, "config": str(path), "written": writes, "kept": kept and str(kept), "models": fetched}
        session.show(
            result, render_init(path, session.engine.config, kept, fetched, written=writes, named=bool(config))
        )


def doctor(config: ConfigFile = None, as_json: Json = False) -> None:
    """Check the models, credentials, ledger and sandbox, and say how to fix each.

    Each model on a server gets one short request, with none of your text.
    """
    with terminal(config, as_json) as session:
        from irisgate.engine import checkup
        from irisgate.render.checkup import render_finding

        findings = []
        for finding in checkup.examine(session.engine):
            findings.append(finding)
            session.write(() if as_json else render_finding(finding), stderr=False)
        failed = any(finding.status == "failed" for finding in findings)
        session.show({"schema": 1, "ok": not failed, "checks": findings}, ())
        session.exit_code = int(failed)


def unload(config: ConfigFile = None, as_json: Json = False) -> None:
    """Free the memory of the models that stay loaded between commands."""
    with terminal(config, as_json) as session:
        from irisgate.models.resident import client

        count = client.unload()
        message = f"Unloaded {count} model{'s' * (count > 1)}." if count else "No model is loaded."
        session.show({"schema": 1, "unloaded": count}, [message])
