"""`iris hook`: the hook itself, and putting it into an agent's settings."""

import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from irisgate.errors import UsageError
from irisgate.interfaces.cli.options import ConfigFile, Json
from irisgate.interfaces.cli.terminal import Terminal, terminal

_NAMES = ("claude", "codex", "gemini")


def hook(
    what: Annotated[
        Literal["claude", "codex", "gemini", "install", "remove"],
        typer.Argument(metavar="install|remove|AGENT", help="An agent itself calls `iris hook claude|codex|gemini`."),
    ],
    agents: Annotated[
        list[str] | None,
        typer.Argument(metavar="[AGENT]...", help="claude, codex or gemini. By default, all it finds."),
    ] = None,
    project: Annotated[bool, typer.Option("--project", help="For the current folder only, not for all.")] = False,
    seconds: Annotated[float | None, typer.Option(metavar="N", help="The hook answers within this time.")] = None,
    home: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Stands for IRIS_HOME.")] = None,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Put the gate in front of Claude Code, Codex or Gemini CLI."""
    if what not in {"install", "remove"}:
        from irisgate.interfaces.hooks import runner

        runner.serve(what, runner.DEFAULT_SECONDS if seconds is None else seconds, home, config)
    with terminal(config, as_json) as session:
        if seconds is not None:
            raise UsageError("--seconds goes with the hook itself. Change it in the agent's settings.")
        folder = Path.cwd() if project else None
        if what == "install":
            _install(session, agents or _found(), folder, home, config)
        else:
            _remove(session, agents or list(_NAMES), folder)


def _install(
    session: Terminal, agents: list[str], project: Path | None, home: Path | None, config: Path | None
) -> None:
    from rich.text import Text

    from irisgate.config import load_config
    from irisgate.home import default_home
    from irisgate.interfaces.hooks import install
    from irisgate.render.text import name

    home = home.expanduser().resolve() if home else default_home()
    load_config(config, home)
    for agent in agents:
        install.present(agent, project=project)  # Nothing is written unless every file can be read.
    # With -I, neither the project's folder nor the environment can put other code in place of IRIS.
    program = [sys.executable, *(["-P"] if _needs_the_environment() else ["-I"]), "-m", "irisgate"]
    files = {a: str(install.install(a, project=project, program=program, home=home, config=config)) for a in agents}
    lines = [Text(f"Installed the hook in {name(path)}.\n  {install.NOTES[agent]}") for agent, path in files.items()]
    advice = Text("Keep `iris pending --watch` open in another terminal, and answer there.")
    session.show({"schema": 1, "installed": files}, [*lines, advice])


def _remove(session: Terminal, agents: list[str], project: Path | None) -> None:
    from rich.text import Text

    from irisgate.interfaces.hooks import install
    from irisgate.render.text import name

    files = {agent: str(path) for agent in agents if (path := install.remove(agent, project=project))}
    other = (
        "Without --project, it is removed from your own."
        if project
        else "With --project, it is removed from a project's."
    )
    lines = [f"Removed the hook from {name(path)}." for path in files.values()]
    session.show({"schema": 1, "removed": files}, map(Text, lines or [f"These settings hold no hook. {other}"]))


def _found() -> list[str]:
    import shutil

    from irisgate.interfaces.hooks.install import settings_file

    found = [a for a in _NAMES if shutil.which(a) or settings_file(a, project=None).parent.is_dir()]
    if not found:
        raise UsageError("None of Claude Code, Codex and Gemini CLI was found. Name one: `iris hook install claude`.")
    return found


def _needs_the_environment() -> bool:
    """Whether IRIS may have been found through PYTHONPATH or the user's own site-packages."""
    return sys.prefix == sys.base_prefix or "PYTHONPATH" in os.environ
