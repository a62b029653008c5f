"""`iris check`, `iris ask` and `iris extract`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import typer

from irisgate.errors import UsageError
from irisgate.interfaces.cli import reports
from irisgate.interfaces.cli.inputs import deliberation, read_document
from irisgate.interfaces.cli.options import AllowUnread, ConfigFile, Json, Notes
from irisgate.interfaces.cli.terminal import EXIT_CODES, Terminal, terminal

if TYPE_CHECKING:
    from irisgate.engine.deliberating import Command, Deliberation

_Sources = Annotated[list[str] | None, typer.Argument(metavar="SOURCE...", help="Files, folders or globs.")]
_Batch = Annotated[
    str | None, typer.Option(metavar="FILE.jsonl", help="Take one case from each line, and print one result for each.")
]
_OnCluster = Annotated[bool, typer.Option("--cluster", help="With --batch: spread the lines over the workers.")]
_Junit = Annotated[
    Path | None, typer.Option(metavar="FILE.xml", readable=False, help="With --batch: also write JUnit XML, for CI.")
]
_MinReleased = Annotated[
    float | None, typer.Option(metavar="RATE", min=0, max=1, help="Of many results: exit 0 if this share is released.")
]
_Domain = Annotated[
    str | None,
    typer.Option(metavar="PACK", help="A domain pack: a TOML file, or contracts, research-papers or incident-reports."),
]
_Effort = Annotated[
    Literal["auto", "quick", "standard", "deep"] | None,
    typer.Option(help="How hard to work. By default, as configured."),
]
_Supersedes = Annotated[
    list[str] | None,
    typer.Option(metavar="NEW=OLD", help="The source NEW replaces OLD where they disagree. May be repeated."),
]
_ReportFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE.html|FILE.md", readable=False, help="Also write a report to read and forward."),
]
_Each = Annotated[bool, typer.Option("--each", help="One row for each file or subfolder, read on its own.")]
_Output = Annotated[
    Path | None, typer.Option(metavar="FILE.csv|FILE.xlsx", readable=False, help="Write the rows as a spreadsheet.")
]


def check(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[DRAFT] SOURCE...", help="The text to check (- for standard input), then its sources."),
    ] = None,
    claim: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Check this text. Every argument is a source.")
    ] = None,
    domain: _Domain = None,
    effort: _Effort = None,
    supersedes: _Supersedes = None,
    report: _ReportFile = None,
    batch: _Batch = None,
    cluster: _OnCluster = False,
    junit: _Junit = None,
    min_released: _MinReleased = None,
    notes: Notes = False,
    allow_unread: AllowUnread = False,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Check each claim of a text against your documents."""
    with terminal(config, as_json) as session:
        many = _Many(batch, cluster, junit, min_released)
        many.require_fit(report, other_input=bool(paths or supersedes or notes) or claim is not None)
        if batch is not None:
            return many.run_batch(session, "check", deliberation([], allow_unread, domain, effort, None))
        paths = paths or []
        sources = paths[claim is None :]
        if (claim is None and not paths) or not (sources or notes):
            raise UsageError(
                "Name a text and its sources: `iris check DRAFT SOURCE...` or `iris check --claim TEXT SOURCE...`."
            )
        if paths.count("-") > 1:
            raise UsageError("Standard input can be read only once. Name a file for the other `-`.")
        if report:
            reports.check_path(report, paths)
        draft = read_document(paths[0]).text if claim is None else claim
        request = deliberation(sources, allow_unread, domain, effort, supersedes, draft=draft)
        return _single(session, "check", request, report, notes)


def ask(
    question: Annotated[str | None, typer.Argument(metavar="QUESTION")] = None,
    sources: _Sources = None,
    domain: _Domain = None,
    effort: _Effort = None,
    supersedes: _Supersedes = None,
    report: _ReportFile = None,
    each: _Each = False,
    output: _Output = None,
    batch: _Batch = None,
    cluster: _OnCluster = False,
    junit: _Junit = None,
    min_released: _MinReleased = None,
    notes: Notes = False,
    allow_unread: AllowUnread = False,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Answer a question from your documents, or withhold the answer."""
    with terminal(config, as_json) as session:
        many = _Many(batch, cluster, junit, min_released, each)
        many.require_fit(report, other_input=question is not None or bool(supersedes) or each or notes)
        if output and not each:
            raise UsageError("--output writes one row for each file. Add --each, or use --report for one answer.")
        if batch is not None:
            return many.run_batch(session, "ask", deliberation([], allow_unread, domain, effort, None))
        if notes and each:
            raise UsageError("--each reads every file on its own. Leave out --notes.")
        sources = sources or []
        if question is None or not question.strip() or not (sources or notes):
            raise UsageError('Give a question and its sources: `iris ask "QUESTION" SOURCE...`.')
        if report:
            reports.check_path(report, sources)
        request = deliberation(sources, allow_unread, domain, effort, supersedes, question=question)
        if not each:
            return _single(session, "ask", request, report, notes)
        from irisgate.interfaces.cli import rows

        return rows.run(session, request, each=True, output=output, pack_file=domain, min_released=min_released)


def extract(
    sources: _Sources = None,
    domain: _Domain = None,
    effort: _Effort = None,
    supersedes: _Supersedes = None,
    each: _Each = False,
    output: _Output = None,
    min_released: _MinReleased = None,
    allow_unread: AllowUnread = False,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Find the fields of a domain pack, each with its quote, or unresolved."""
    with terminal(config, as_json) as session:
        from irisgate.interfaces.cli import rows

        if domain is None or not sources:
            raise UsageError("Name a pack and the sources, as in `iris extract --domain contracts SOURCE...`.")
        request = deliberation(sources, allow_unread, domain, effort, supersedes)
        rows.run(session, request, each=each, output=output, pack_file=domain, min_released=min_released)


class _Many(NamedTuple):
    """The options for many results."""

    batch: str | None
    cluster: bool
    junit: Path | None
    min_released: float | None
    each: bool = False

    def require_fit(self, report: Path | None, *, other_input: bool) -> None:
        in_batch = self.batch is not None
        if in_batch and other_input:
            raise UsageError("With --batch, each line names its own text and sources. Leave the other arguments out.")
        if not (in_batch or self.each) and self.min_released is not None:
            raise UsageError("--min-released applies to many results. Add --batch FILE.jsonl, or --each to ask.")
        if self.junit and not in_batch:
            raise UsageError("--junit writes one test for each line of a batch. Add --batch FILE.jsonl.")
        if self.cluster and not in_batch:
            raise UsageError("--cluster spreads the lines of a batch. Add --batch FILE.jsonl.")
        if report and (in_batch or self.each):
            other = "--each" if self.each else "--batch"
            raise UsageError(f"--report shows one result. Leave it out, or leave out {other}.")

    def run_batch(self, session: Terminal, command: "Command", shared: "Deliberation") -> None:
        from irisgate.interfaces.cli import batch

        assert self.batch is not None
        batch.run(session, command, self.batch, self.min_released, shared, self.junit, self.cluster)


def _single(
    session: Terminal, command: "Command", request: "Deliberation", report_file: Path | None, notes: bool
) -> None:
    from irisgate.engine import deliberating
    from irisgate.render.report import render_report

    if notes:
        from irisgate.engine import acting, remembering

        kept = remembering.as_sources(session.engine, session.caller.user, acting.root_of(Path()))
        if not (kept or request.sources):
            raise UsageError("You have no note in this folder that can be evidence. `iris memory` lists the notes.")
        request = request.model_copy(update={"sources": (*request.sources, *kept)})
    with session.working():
        report = deliberating.deliberate(session.engine, command, request, session.caller)
    session.show(report, render_report(report))
    session.exit_code = EXIT_CODES[report.conclusion.status]
    if report_file:
        session.as_json = False  # The one JSON document is out, so a failure to write is only said.
        reports.write(session, report, report_file)
