"""The `iris` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import signal
from typing import Annotated

import typer

from irisgate.interfaces.cli import (
    act,
    attest,
    audit,
    chat,
    deliberate,
    discord,
    erase,
    evaluate,
    hook,
    mcp,
    memory,
    serve,
    setup,
    train,
    waiting,
    worker,
)
from irisgate.interfaces.cli.options import ConfigFile, Json
from irisgate.version import VERSION

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)

for command in (
    *(deliberate.check, deliberate.ask, deliberate.extract),
    *(act.do, act.run, act.approve, act.modify, act.reject, act.kill, act.undo, waiting.pending, waiting.rules),
    *(chat.chat, memory.memory),
    *(audit.log, audit.replay, attest.verify, attest.checkpoint, attest.export, erase.erase),
    discord.discord,
    mcp.mcp,
    hook.hook,
    *(serve.serve, serve.token, worker.worker),
    train.train,
    *(setup.init, setup.doctor, setup.unload),
):
    app.command()(command)
app.command("eval")(evaluate.evaluate)
app.command()(evaluate.calibrate)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"iris {VERSION}")
        raise typer.Exit


@app.callback()
def _common(
    context: typer.Context,
    config: ConfigFile = None,
    as_json: Json = False,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """A gate between a language model and you: models suggest, the system decides."""
    context.default_map = {str(context.invoked_subcommand): {"config": config, "as_json": as_json}}


def main() -> None:
    # Commands close what they open, so the collection at exit would only add a fifth of a second.
    atexit.register(gc.freeze)
    # Like Ctrl-C, these let a run record that it was cancelled. Under `nohup`, a hang-up stays ignored.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    app(prog_name="iris")
