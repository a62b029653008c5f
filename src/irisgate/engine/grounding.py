"""Putting a plan's premises through the deliberation gate. Each statement is a run of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from os.path import basename
from pathlib import Path

from irisgate.actions.changeset import Basis
from irisgate.actions.plan import Premise
from irisgate.actions.premises import Grounds, Mentions, statements, without_its_source
from irisgate.actions.result import CheckedPremise, PreviewChange, Quote
from irisgate.deliberation.report import Report
from irisgate.documents.document import Source
from irisgate.documents.read import anchored, fingerprint
from irisgate.engine import confining, deliberating
from irisgate.engine.core import Caller, Engine
from irisgate.errors import UsageError

_MAX_STATEMENTS = 500


@dataclass(frozen=True)
class Declared:
    """`sources` are absolute, and may lie anywhere, unless the premise is `confined` to the workspace."""

    premise: Premise
    confined: bool


def check(
    engine: Engine, declared: Sequence[Declared], root: Path, changes: Sequence[PreviewChange], caller: Caller
) -> Grounds:
    """The sources are fingerprinted before they are read, so an edit in between makes the run stale."""
    wanted = [statements(one.premise.statement, changes) for one in declared]
    if not all(wanted):
        return Grounds(problem="A premise speaks of each changed file, but no changed file is known.")
    if sum(map(len, wanted)) > _MAX_STATEMENTS:
        return Grounds(problem=f"The premises come to more than {_MAX_STATEMENTS} statements. Split the plan.")
    checked, bases = [], dict[str, Basis]()
    try:
        for one, texts in zip(declared, wanted, strict=True):
            if one.confined:
                sources = confining.sources(engine, root, one.premise.sources)
                places = [anchored(str(root), name) for name in one.premise.sources]
                places += [source.path for source in sources if source.path]
            else:
                sources = tuple(Source(path=place) for place in one.premise.sources)
                places = list(one.premise.sources)
            bases |= {place: Basis(source=place, sha256=fingerprint(place)) for place in places if place not in bases}
            request = deliberating.Deliberation(sources=sources, parent=caller.within)
            read = deliberating.reader(engine, request)
            names = [document.name for document in read()[0]]
            mentions = Mentions([*map(basename, names), *(d.text for d in read()[0])] if any(texts.values()) else ())
            for text, stem in texts.items():
                draft = without_its_source(text, names)
                report = deliberating.check(engine, request.model_copy(update={"draft": draft}), caller, read=read)
                checked.append(mentions.held_against(_checked(text, draft, report, root), stem))
    except UsageError as error:
        return Grounds(problem=f"A premise could not be checked. {error}")
    return Grounds(checked=tuple(checked), bases=tuple(bases.values()))


def _checked(statement: str, draft: str, report: Report, root: Path) -> CheckedPremise:
    names = {source.source_id: source.name.removeprefix(f"{root}/") for source in report.sources}
    evidence = [found for claim in report.claims for found in claim.evidence if not found.superseded]
    quotes = (
        Quote(source=names[e.source_id], locator=e.locator, quote=e.quote, supports=e.supports_claim) for e in evidence
    )
    reasons = [objection.text for claim in report.claims for objection in claim.objections if not objection.answered]
    reasons += [f"{one.question} {one.reason}" for one in report.unresolved if not one.question.startswith("Is claim-")]
    return CheckedPremise(
        statement=statement,
        checked_as=None if draft == statement else draft,
        status=report.conclusion.status,
        credibility=report.conclusion.credibility,
        run_id=report.run_id,
        quotes=tuple(dict.fromkeys(quotes)),
        objections=tuple(dict.fromkeys(reasons)),
    )
