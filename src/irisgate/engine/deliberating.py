"""`check` and `ask`."""

from collections.abc import Sequence
from functools import lru_cache

from pydantic import field_serializer

from irisgate.cache import Cache
from irisgate.deliberation import pipeline
from irisgate.deliberation.case import Declared
from irisgate.deliberation.report import Report
from irisgate.documents.document import Document, Source, Unread
from irisgate.documents.material import Material
from irisgate.documents.read import read_sources
from irisgate.engine.core import Caller, Engine, Verb
from irisgate.errors import UsageError
from irisgate.frozen import Frozen, printable
from irisgate.ledger.tape import clock
from irisgate.workers.coordinator import Coordinator

MAX_DRAFT = 200_000
MAX_QUESTION = 1000


class Deliberation(Frozen):
    """For `check`, the `question`, `title` and `context` serve only to resolve references in the draft."""

    draft: str = ""
    question: str = ""
    title: str = ""
    context: str = ""
    sources: tuple[Source, ...]
    allow_unread: bool = False

    @field_serializer("sources")
    def _without_texts(self, sources: tuple[Source, ...]) -> list[Source]:
        """A text is recorded as a document, which runs share."""
        return [s.model_copy(update={"text": ""} if s.path is None else {"path": printable(s.path)}) for s in sources]


class _Inventory(Frozen):
    documents: int
    unread: tuple[Unread, ...]


def check(engine: Engine, request: Deliberation, caller: Caller, run_id: str | None = None) -> Report:
    _require(request, "text to check", request.draft)
    return engine.record(CHECK, request, caller, run_id=run_id)


def ask(engine: Engine, request: Deliberation, caller: Caller, run_id: str | None = None) -> Report:
    _require(request, "question", request.question)
    return engine.record(ASK, request, caller, run_id=run_id)


def finished(engine: Engine, request: Deliberation, run_id: str) -> Report | None:
    """The result of an earlier run of this request, if it was audited and its sources have not changed since."""
    state = engine.store.state(run_id)
    if state is None or state.status in {"running", "cancelled", "failed", "unaudited"}:
        return None
    inventory, outcome = engine.store.read(run_id, "value.sources", f"outcome.{state.status}")
    report = Report.model_validate_json(outcome.body)
    documents, unread = read_sources(request.sources, engine.cache)
    same = [(d.name, d.sha256) for d in documents] == [(s.name, s.sha256) for s in report.sources]
    return report if same and tuple(unread) == _Inventory.model_validate_json(inventory.body).unread else None


def _require(request: Deliberation, name: str, text: str) -> None:
    if not text.strip():
        raise UsageError(f"The {name} is empty. Give one.")
    if max(len(request.draft), len(request.context)) > MAX_DRAFT:
        raise UsageError(f"The text is longer than the limit of {MAX_DRAFT:,} characters. Split it.")
    if max(len(request.question), len(request.title)) > MAX_QUESTION:
        raise UsageError(f"A question or a title is limited to {MAX_QUESTION:,} characters. Shorten it.")
    texts = [request.draft, request.question, request.title, request.context]
    if any(printable(text) != text for text in texts + [f"{s.id}{s.text}" for s in request.sources]):
        raise UsageError("The text is not valid UTF-8. Check its encoding.")


def _check(engine: Engine, request: Deliberation, work: Coordinator) -> Report:
    declared, material = _read(engine, request, work)
    return pipeline.check(
        request.draft, declared, material, work, question=request.question, context=request.context, title=request.title
    )


def _ask(engine: Engine, request: Deliberation, work: Coordinator) -> Report:
    return pipeline.ask(" ".join(request.question.split()), *_read(engine, request, work), work)


def _read(engine: Engine, request: Deliberation, work: Coordinator) -> tuple[Declared, Material]:
    read: list[Document] = []

    def inventory() -> _Inventory:
        documents, unread = read_sources(request.sources, engine.cache)
        read.extend(reversed(documents))
        return _Inventory(documents=len(documents), unread=tuple(unread))

    with work.stage("read"):
        found = work.tape.value("sources", _Inventory, inventory)
        documents = tuple(work.tape.value("source", Document, read.pop, shared=True) for _ in range(found.documents))
        material = _material(documents, None if work.tape.replaying else engine.cache)
        return Declared(documents, found.unread, clock(work.tape), request.allow_unread), material


@lru_cache(maxsize=2)
def _material(documents: Sequence[Document], cache: Cache | None) -> Material:
    return Material(documents, cache)


CHECK = Verb("check", Deliberation, _check, lambda report: report.conclusion.status)
ASK = Verb("ask", Deliberation, _ask, lambda report: report.conclusion.status)
