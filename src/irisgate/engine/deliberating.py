"""`check` and `ask`."""

import copy
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache, lru_cache, partial
from typing import Annotated, Literal, Self

from pydantic import Field, field_serializer

from irisgate.cache import Cache
from irisgate.config import Config
from irisgate.deliberation import pipeline
from irisgate.deliberation.case import Declared
from irisgate.deliberation.domains import standing
from irisgate.deliberation.domains.pack import ONE_OR_MANY, Pack
from irisgate.deliberation.domains.required import with_required
from irisgate.deliberation.report import Audit, Conclusion, Report, Unresolved
from irisgate.documents.document import Document, Source, Unread
from irisgate.documents.material import Material
from irisgate.documents.read import read_sources
from irisgate.engine.core import Caller, Engine, Verb
from irisgate.errors import UsageError
from irisgate.frozen import Frozen, omitted, printable
from irisgate.ledger.entry import Overtaken, state_of
from irisgate.ledger.tape import clock
from irisgate.workers.coordinator import Coordinator

_MAX_DRAFT = 200_000
_MAX_QUESTION = 1000

# A run that stands so has no result, and may be tried again.
CUT_OFF = ("running", "cancelled", "failed")

Command = Literal["check", "ask"]
Effort = Literal["auto", "quick", "standard", "deep"]
Reader = Callable[[], tuple[list[Document], list[Unread]]]


class Deliberation(Frozen):
    """For `check`, the `question`, `title` and `context` serve only to resolve references in the draft.

    `supersedes` maps the name of a source to those that it replaces. `field` names what `extract` is after.
    `parent` is the action whose tool asks. A run that is not done by its `deadline`, a time, ends as unaudited.
    """

    draft: str = ""
    question: str = ""
    title: str = ""
    context: str = ""
    sources: tuple[Source, ...]
    allow_unread: bool = False
    domain: Pack | None = None
    effort: Effort | None = None
    supersedes: dict[str, Annotated[tuple[str, ...], ONE_OR_MANY]] = Field(default_factory=dict)
    field: str | None = None
    parent: str | None = omitted()
    deadline: str | None = omitted()

    @field_serializer("sources")
    def _without_texts(self, sources: tuple[Source, ...]) -> list[Source]:
        """A text is recorded as a document, which runs share."""
        return [s.model_copy(update={"text": ""} if s.path is None else {"path": printable(s.path)}) for s in sources]

    def over(self, config: Config) -> Config:
        """The settings of this run."""
        config = self.domain.over(config) if self.domain else config
        policy = config.deliberation.model_copy(update={"effort": self.effort or config.deliberation.effort})
        return config.model_copy(update={"deliberation": policy})


class Inventory(Frozen):
    """`paths` say where the files lay, since a document's name may be relative. A source's id is never a path."""

    documents: int
    unread: tuple[Unread, ...]
    paths: tuple[str, ...] = omitted(())

    @classmethod
    def of(cls, request: Deliberation, documents: Sequence[Document], unread: Sequence[Unread]) -> Self:
        labels = {source.id for source in request.sources}
        named = [source.path for source in request.sources if source.path]
        named += [document.name for document in documents if document.name not in labels]
        paths = dict.fromkeys(printable(os.path.abspath(path)) for path in named if os.path.isfile(path))
        return cls(documents=len(documents), unread=tuple(unread), paths=tuple(paths))


def check(
    engine: Engine, request: Deliberation, caller: Caller, run_id: str | None = None, read: Reader | None = None
) -> Report:
    return deliberate(engine, "check", request, caller, run_id, read)


def ask(
    engine: Engine, request: Deliberation, caller: Caller, run_id: str | None = None, read: Reader | None = None
) -> Report:
    return deliberate(engine, "ask", request, caller, run_id, read)


def deliberate(
    engine: Engine,
    command: Command,
    request: Deliberation,
    caller: Caller,
    run_id: str | None = None,
    read: Reader | None = None,
) -> Report:
    """A run with this id that was queued or cut off starts over, in a segment of its own. No run gets two results."""
    require(request, command)
    verb, script = (CHECK, _check) if command == "check" else (ASK, _ask)
    begun = engine.ledger.last(run_id) if run_id else None
    after = engine.state(run_id) if run_id and begun else None
    if after and after.status not in {"queued", *CUT_OFF}:
        raise Overtaken(after.run_id)
    reading = replace(verb, script=partial(_in_time, script, read=read))
    return _configured(engine, request).record(reading, request, caller, after, run_id)


def reader(engine: Engine, request: Deliberation) -> Reader:
    """Reads the sources once, so that several runs see the same text, even from a pipe or a file that changes."""
    return cache(partial(read_sources, request.sources, engine.cache))


def finished(engine: Engine, run_id: str, read: Reader) -> Report | None:
    """The result of an earlier run of this request, if it was audited and its sources have not changed since."""
    state = state_of(engine.runs, run_id)
    if state is None or state.erased or state.status in {*CUT_OFF, "unaudited"}:
        return None
    *_, inventory, outcome = engine.runs.read(run_id, "value.sources", f"outcome.{state.status}")
    report = Report.model_validate_json(outcome.body)
    documents, unread = read()
    same = [(d.name, d.sha256) for d in documents] == [(s.name, s.sha256) for s in report.sources]
    return report if same and tuple(unread) == Inventory.model_validate_json(inventory.body).unread else None


def _configured(engine: Engine, request: Deliberation) -> Engine:
    """The same ledger and models under this run's settings, which are then the ones that it records."""
    configured = copy.copy(engine)
    configured.config = request.over(engine.config)
    return configured


def require(request: Deliberation, command: Command) -> None:
    name, text = ("text to check", request.draft) if command == "check" else ("question", request.question)
    if not text.strip():
        raise UsageError(f"The {name} is empty. Give one.")
    if max(len(request.draft), len(request.context)) > _MAX_DRAFT:
        raise UsageError(f"The text is longer than the limit of {_MAX_DRAFT:,} characters. Split it.")
    if max(len(request.question), len(request.title)) > _MAX_QUESTION:
        raise UsageError(f"A question or a title is limited to {_MAX_QUESTION:,} characters. Shorten it.")
    texts = [request.draft, request.question, request.title, request.context]
    texts += [name for pair in standing.pairs(request.supersedes) for name in pair]
    if any(printable(text) != text for text in texts + [f"{s.id}{s.text}" for s in request.sources]):
        raise UsageError("The text is not valid UTF-8. Check its encoding.")


def _in_time(
    script: Callable[[Engine, Deliberation, Coordinator, Reader | None], Report],
    engine: Engine,
    request: Deliberation,
    work: Coordinator,
    read: Reader | None = None,
) -> Report:
    """A result that comes late is not released, even if every check finished."""
    if request.deadline is None:
        return script(engine, request, work, read)
    work.due = datetime.fromisoformat(request.deadline).timestamp()
    report = script(engine, request, work, read) if clock(work.tape) < request.deadline else None
    if report and clock(work.tape) < request.deadline:
        return report
    late = Unresolved(question="Was the check finished?", reason=f"No: its deadline, {request.deadline}, passed.")
    unfinished = Audit(verification_completed=False, adversarial_challenge_completed=False, coherence_lock_passed=False)
    return Report(
        run_id=work.tape.run_id,
        question=request.question or None,
        conclusion=Conclusion(text="", status="unaudited", credibility=None),
        claims=(),
        unresolved=(late,),
        sources=report.sources if report else (),
        audit=unfinished.model_copy(update={"models": work.models, "usage": work.usage}),
    )


def _check(engine: Engine, request: Deliberation, work: Coordinator, read: Reader | None = None) -> Report:
    declared, material = _read(engine, request, work, read)
    report = pipeline.check(
        request.draft, declared, material, work, question=request.question, context=request.context, title=request.title
    )
    return _with_usage(report, work)


def _ask(engine: Engine, request: Deliberation, work: Coordinator, read: Reader | None = None) -> Report:
    declared, material = _read(engine, request, work, read)

    def answer(question: str) -> Report:
        return pipeline.ask(" ".join(question.split()), declared, material, work)

    report, pack = answer(request.question), request.domain
    if pack and request.field is None:
        report = with_required(report, pack.questions, answer)
    elif pack:
        from irisgate.deliberation.domains.values import settle

        field = next(field for field in pack.wanted if field.name == request.field)
        work.tape.note("field", settle(field, report, pack))
    return _with_usage(report, work)


def _with_usage(report: Report, work: Coordinator) -> Report:
    return report.model_copy(update={"audit": report.audit.model_copy(update={"usage": work.usage})})


def _read(engine: Engine, request: Deliberation, work: Coordinator, read: Reader | None) -> tuple[Declared, Material]:
    left: list[Document] = []
    pack = request.domain

    def inventory() -> Inventory:
        documents, unread = (read or reader(engine, request))()
        left.extend(reversed(standing.weighed(documents, pack.reliability) if pack else documents))
        return Inventory.of(request, documents, unread)

    with work.stage("read"):
        found = work.tape.value("sources", Inventory, inventory)
        documents = tuple(work.tape.value("source", Document, left.pop, shared=True) for _ in range(found.documents))
        names = [document.name for document in documents]
        supersedes = standing.precedence(names, request.supersedes, pack.supersedes if pack else {})
        material = _material(documents, None if work.tape.replaying else engine.cache)
        return Declared(documents, found.unread, clock(work.tape), request.allow_unread, supersedes), material


@lru_cache(maxsize=2)
def _material(documents: Sequence[Document], cache: Cache | None) -> Material:
    return Material(documents, cache)


CHECK = Verb("check", Deliberation, partial(_in_time, _check), lambda report: report.conclusion.status)
ASK = Verb("ask", Deliberation, partial(_in_time, _ask), lambda report: report.conclusion.status)
