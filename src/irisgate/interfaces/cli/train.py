"""`iris train`."""

import json
import re
import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from irisgate.errors import UsageError
from irisgate.interfaces.cli.inputs import read_document
from irisgate.interfaces.cli.options import ConfigFile, Json
from irisgate.interfaces.cli.terminal import Terminal, terminal

if TYPE_CHECKING:
    from irisgate.config.models import ModelSpec
    from irisgate.engine.training import OnStep, Trained
    from irisgate.voice.training.pairs import Problem

_EPOCHS = 2


def train(
    file: Annotated[
        str | None,
        typer.Argument(metavar="[FILE.jsonl]", help="Rows of prompt, chosen and rejected. By default, IRIS's own."),
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Only check what the pairs teach.")] = False,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A Hugging Face name or a folder. By default, the response model."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FOLDER", readable=False, help="By default, one under IRIS_HOME/tuned.")
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(metavar="N", help=f"Passes over the pairs. By default, {_EPOCHS}.")
    ] = None,
    steps: Annotated[int | None, typer.Option(metavar="N", help="Steps of four pairs, instead of --epochs.")] = None,
    ollama: Annotated[str | None, typer.Option(metavar="NAME", help="Export to Ollama under this name.")] = None,
    url: Annotated[str | None, typer.Option("--url", metavar="URL", help="Ollama's address.")] = None,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Tune the response model on pairs of a better and a worse reply."""
    with terminal(config, as_json) as session:
        from irisgate.voice.training import pairs

        if epochs is not None and steps is not None:
            raise UsageError("--epochs and --steps both set the length. Give one of them.")
        if any(number is not None and number < 1 for number in (epochs, steps)):
            raise UsageError("A training needs at least one step. Give --epochs or --steps as 1 or more.")
        if model == "":
            raise UsageError("--model is empty. Give a Hugging Face name or a folder.")
        target = _target(ollama, url)
        checked = pairs.check(read_document(str(pairs.SHIPPED) if file is None else file).text)
        if check or checked.problems:
            _show_check(session, checked.rows, checked.problems)
            return

        from irisgate.engine import training

        session.after_interrupt = "Run the same command again to resume from the last checkpoint."
        wanted = training.Wanted(model, output, epochs or _EPOCHS, steps, target)
        with session.working():
            result = training.train(
                session.engine, checked, wanted, session.caller, session.display.on_download, _progress(session)
            )
        if isinstance(result, list):
            _show_check(session, checked.rows, result)
        else:
            _show(session, result, target)


def _target(name: str | None, url: str | None) -> "ModelSpec | None":
    from pydantic import ValidationError

    from irisgate.config.models import ModelSpec
    from irisgate.frozen import first_problem

    if name is None:
        if url is not None:
            raise UsageError("--url is the address of Ollama. Add --ollama NAME.")
        return None
    if not re.fullmatch(r"(\w[\w-]{0,79}/)?\w[\w.-]{0,79}(:\w[\w.-]{0,79})?", name, re.ASCII):
        raise UsageError(f"Ollama takes no name like '{name}'. Give one such as iris-voice.")
    try:
        return ModelSpec(provider="ollama", model=name, url=url, tuned=True)
    except ValidationError as error:
        raise UsageError(f"--{first_problem(error)}.") from error


def _progress(session: Terminal) -> "OnStep":
    first: list[tuple[int, float]] = []

    def on_step(step: int, steps: int, loss: float) -> None:
        progress = f"Step {step:,} of {steps:,}, loss {loss:.2f}"
        if first:
            left = (time.monotonic() - first[0][1]) / (step - first[0][0]) * (steps - step)
            progress += f", about {timedelta(seconds=round(left))} left"
        else:
            first.append((step, time.monotonic()))
        session.display.report(progress, step / steps)

    return on_step


def _show_check(session: Terminal, rows: int, problems: Sequence["Problem"]) -> None:
    from irisgate.render.text import count

    refused = len({problem.line for problem in problems})
    verdict = (
        f"{refused:,} of {count(rows, 'pair')} refused. Mend or remove them: nothing is trained until all pass."
        if problems
        else f"{count(rows, 'pair')} checked, none refused. Lengths are checked in training, with the model's tokens."
    )
    data = {"schema": 1, "status": "refused" if problems else "passed", "pairs": rows, "problems": problems}
    _print(session, data, [*(f"Line {problem.line}: {problem.message}" for problem in problems), verdict])
    session.exit_code = 2 if problems else 0


def _show(session: Terminal, result: "Trained", target: "ModelSpec | None") -> None:
    settings = "\n".join(_settings(result, target))
    lines = [
        f"Trained for {result.plan.steps:,} steps. The merged model and its Modelfile are in {result.folder}.",
        f"Ollama has it as {result.ollama}."
        if result.ollama
        else f"It was not exported to Ollama. {result.problem or 'For that, run the same command with --ollama NAME.'}",
        f"To use it, put this in the configuration:\n\n{settings}",
    ]
    _print(session, {"schema": 1, **result.model_dump(mode="json"), "settings": settings}, lines)
    session.exit_code = 1 if result.problem else 0


def _settings(result: "Trained", target: "ModelSpec | None") -> Iterator[str]:
    entry = {"model": result.folder, "tuned": True}
    if target and result.ollama:
        entry = target.model_dump(exclude_defaults=True)
    yield "[models.voice]"
    yield from (f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in entry.items())
    yield '\n[roles]\nresponse = "voice"'


def _print(session: Terminal, data: object, lines: Sequence[str]) -> None:
    from rich.text import Text

    from irisgate.render.text import visible

    session.show(data, [Text(visible(line)) for line in lines])
