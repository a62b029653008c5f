"""`iris eval` and `iris calibrate`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from irisgate.errors import UsageError
from irisgate.interfaces.cli import reports
from irisgate.interfaces.cli.options import ConfigFile, Json
from irisgate.interfaces.cli.terminal import Terminal, terminal

_MAX_ERROR, _CONFIDENCE = 0.1, 0.95

_Rows = Annotated[str, typer.Argument(metavar="FILE.jsonl", help="Batch lines with labels (- for standard input).")]
_Results = Annotated[
    str | None, typer.Option(metavar="FILE.jsonl", help="Use the results of an earlier run. No model is run.")
]
_Output = Annotated[Path | None, typer.Option(metavar="FILE.jsonl", readable=False, help="Keep each row's result.")]


def evaluate(
    file: _Rows,
    results: _Results = None,
    output: _Output = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", readable=False, help="Write the figures and the plot.")
    ] = None,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Measure the gate on your own labelled claims or questions."""
    with terminal(config, as_json) as session:
        from irisgate.evaluation.scoring import score
        from irisgate.interfaces.cli.labelled import Labelled
        from irisgate.render.scores import render_scores, scores_html

        if report and report.suffix.lower() not in reports.HTML:
            raise UsageError(f"The report {report} must end in .html. Rename it.")
        labelled = Labelled(session, file, results, output)
        if report:
            reports.check_output(report, labelled.inputs)
        scores = score(labelled.observe()).model_dump(mode="json")
        session.show(scores, render_scores(scores))
        if report:
            reports.save(report, scores_html(scores, os.path.basename(file)))
            session.say(f"Wrote {report}.")
        session.exit_code = 1 if scores["problems"] else 0


def calibrate(
    file: Annotated[
        str | None, typer.Argument(metavar="[FILE.jsonl]", help="Batch lines with labels (- for standard input).")
    ] = None,
    max_error: Annotated[
        float, typer.Option(metavar="RATE", help="The share of released results that may be wrong.")
    ] = _MAX_ERROR,
    confidence: Annotated[float, typer.Option(metavar="RATE", help="How sure that bound must be.")] = _CONFIDENCE,
    save: Annotated[bool, typer.Option("--save", help="Write the threshold into the configuration.")] = False,
    results: _Results = None,
    output: _Output = None,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Report on recorded decisions and suggest standing rules, or with a file fit the release threshold."""
    with terminal(config, as_json) as session:
        if file is None:
            if save or results or output or (max_error, confidence) != (_MAX_ERROR, _CONFIDENCE):
                raise UsageError("Those options fit a threshold. Name a file of labelled claims, or leave them out.")
            _from_decisions(session)
            return
        from irisgate.evaluation import threshold
        from irisgate.interfaces.cli.labelled import Labelled
        from irisgate.render.scores import render_fit

        for flag, share, example in (("--max-error", max_error, 0.1), ("--confidence", confidence, 0.95)):
            if not 1e-6 <= share < 1:
                raise UsageError(f"{flag} is a share between 0 and 1. Give one such as {example}.")
        labelled = Labelled(session, file, results, output)
        if asked := next((row for row in labelled.rows if row.command == "ask"), None):
            raise UsageError(f"Line {asked.line} is a question, and a threshold is fitted on claims. Leave it out.")
        engine = session.engine
        settings, policy = config or engine.home / "config.toml", engine.config.deliberation
        if save:
            reports.check_output(settings, ())
        lenient = policy.model_copy(update={"threshold": threshold.LOWEST})
        engine.config = engine.config.model_copy(update={"deliberation": lenient})
        fit = threshold.fit(labelled.observe(), max_error, confidence, policy.threshold)
        shown = fit.model_dump(mode="json")
        session.show(shown, render_fit(shown))
        if fit.lowest > threshold.LOWEST:
            session.say(f"The results were made at the threshold {fit.lowest}, so no lower one was tried.")
        if fit.fitted and save:
            _save(settings, fit.fitted.threshold)
            session.say(f"Saved in {settings}.")
        elif fit.fitted:
            session.say(f"Nothing was changed. Put the threshold in {settings}, or add --save.")
        session.exit_code = 0 if fit.fitted else 1 if fit.problems and not fit.scored else 3


def _from_decisions(session: Terminal) -> None:
    from irisgate.engine import rules
    from irisgate.render.memory import render_calibration

    found = rules.suggested(session.engine)
    session.show(found, render_calibration(found))


def _save(path: Path, threshold: float) -> None:
    """The file's comments, order and line ends stay as they are."""
    import tomlkit

    text = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
    settings = tomlkit.parse(text.replace("\r\n", "\n"))
    settings.setdefault("deliberation", tomlkit.table())["threshold"] = threshold
    reports.save(path, tomlkit.dumps(settings).replace("\n", "\r\n" if "\r\n" in text else "\n"))
