"""`extract` and `--each`. Every field of every row is an ordinary `ask` run that sees that row's sources alone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from irisgate.deliberation.domains.pack import FieldSpec, Pack, plain_question
from irisgate.deliberation.domains.result import Extraction, gathered
from irisgate.deliberation.domains.values import settle
from irisgate.deliberation.report import Report
from irisgate.engine import deliberating
from irisgate.engine.batch import LineResult, Series
from irisgate.engine.core import Caller, Engine
from irisgate.engine.deliberating import Deliberation
from irisgate.errors import IrisError, UsageError
from irisgate.frozen import printable

# Told of each run as it ends.
OnRun = Callable[[LineResult], None]


@dataclass(frozen=True)
class Row:
    """What was found in one file or subfolder, or why it could not be read. `report` is the answer of `ask`."""

    name: str
    outcome: Extraction | str
    report: Report | None = None

    @property
    def status(self) -> str:
        if isinstance(self.outcome, str):
            return "error"
        return self.report.conclusion.status if self.report else self.outcome.status

    def as_json(self) -> dict[str, Any]:
        if isinstance(self.outcome, str):
            return LineResult(self.name, self.outcome).as_json()
        return {"id": self.name, **(self.report or self.outcome).model_dump(mode="json")}


def extract(engine: Engine, request: Deliberation, caller: Caller) -> Extraction:
    read = deliberating.reader(engine, request)
    return _settled(request, [deliberating.ask(engine, part, caller, read=read) for part in _parts(request)])


def row(engine: Engine, name: str, request: Deliberation, series: Series, on_run: OnRun) -> Row:
    """The pack's fields, or the answer if the request has a question."""
    read, reports = deliberating.reader(engine, request), []
    for part in _parts(request):
        report, resumed = series.run(part, read)
        reports.append(report)
        on_run(LineResult(name, report, resumed))
    return Row(name, _settled(request, reports), reports[0] if request.question else None)


def rows(
    engine: Engine, requests: Sequence[tuple[str, Deliberation | str]], series: Series, on_run: OnRun
) -> Iterator[Row]:
    """A fault that is not the row's own, such as a failed download, ends the series."""
    for name, request in requests:
        try:
            yield Row(name, request) if isinstance(request, str) else row(engine, name, request, series, on_run)
        except UsageError as error:
            yield Row(name, str(error))
        except (IrisError, BrokenPipeError):
            raise
        except Exception as error:  # Whatever one file does to a parser, the others go on.
            yield Row(name, f"{type(error).__name__}: {printable(str(error))[:200]}")


def wanted(request: Deliberation) -> Sequence[FieldSpec]:
    """The columns: a question is one of its own."""
    if request.question:
        deliberating.require(request, "ask")
        return [plain_question(request.question)]
    if request.domain is None:
        raise UsageError("Name the pack whose fields are wanted, as in domain='contracts'.")
    if not request.domain.wanted:
        raise UsageError(f"The pack '{request.domain.name}' has no fields and no questions. Add a [[fields]] table.")
    return request.domain.wanted


def _parts(request: Deliberation) -> list[Deliberation]:
    if request.question:
        return [request]
    return [request.model_copy(update={"question": field.asked, "field": field.name}) for field in wanted(request)]


def _settled(request: Deliberation, reports: Sequence[Report]) -> Extraction:
    pack = request.domain or Pack(name="none")
    fields = [settle(field, report, pack) for field, report in zip(wanted(request), reports, strict=True)]
    return gathered(pack.name, fields, reports)
