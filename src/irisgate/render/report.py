"""A deliberation at a terminal: the verdict, each claim with its quotes and objections, and what is unresolved."""

from collections.abc import Iterator, Mapping

from rich.console import RenderableType
from rich.text import Text

from irisgate.deliberation.report import Claim, Evidence, Report, cited
from irisgate.render.text import SCRIPTED, indented, name, prose, spent

_HEADLINES = {
    "supported": ("SUPPORTED", "bold green"),
    "supported_with_reservations": ("SUPPORTED, WITH RESERVATIONS", "bold yellow"),
    "insufficient_support": ("WITHHELD: INSUFFICIENT SUPPORT", "bold yellow"),
    "blocked": ("BLOCKED", "bold red"),
    "unaudited": ("UNAUDITED: A CHECK DID NOT FINISH", "bold red"),
}
_MARKS = {"challenged": ("✗", "red"), "unconfirmed": ("?", "yellow"), "inferred": ("→", "green")}


def render_report(report: Report) -> Iterator[RenderableType]:
    yield from _verdict(report)
    names = {source.source_id: source.name for source in report.sources}
    for claim in report.claims:
        yield Text()
        yield from _claim(claim, names)
    if report.not_claims:
        yield Text("\nNot claims", "bold")
        for other in report.not_claims:
            yield indented(Text(f"{other.kind.replace('_', '-')}: {prose(other.text)}", "dim"), 2)
    yield from _ending(report)


def render_answer(report: Report) -> Iterator[RenderableType]:
    """For a conversation: the answer with its quotes, and of the other claims only those that are objected to."""
    yield from _verdict(report, with_terms=False)
    names = {source.source_id: source.name for source in report.sources}
    doubted = [claim for claim in report.claims if not all(objection.answered for objection in claim.objections)]
    plain = [claim for claim in cited(report) if report.released and claim not in doubted]
    quotes = {(one.source_id, one.quote): one for claim in plain for one in claim.evidence if one.supports_claim}
    yield from (_quote(evidence, names) for evidence in quotes.values())
    for claim in doubted:
        yield Text()
        yield from _claim(claim, names)
    yield from _ending(report)


def _ending(report: Report) -> Iterator[RenderableType]:
    if report.unresolved:
        yield Text("\nUnresolved", "bold")
        for item in report.unresolved:
            yield indented(Text(f"{prose(item.question)} {prose(item.reason)}"), 2)
    effort = f", effort {report.audit.effort}" if report.audit.effort else ""
    yield Text(f"\nrun {name(report.run_id)}{effort}{spent(report.audit.usage)}", "dim")


def _verdict(report: Report, *, with_terms: bool = True) -> Iterator[RenderableType]:
    conclusion = report.conclusion
    headline = Text.assemble(_HEADLINES[conclusion.status])
    if (terms := conclusion.terms) and conclusion.credibility is not None:
        headline.append(f"  credibility {conclusion.credibility:.2f}")
        parts = f"support {terms.support:.2f}, reliability {terms.reliability:.2f}, objections {terms.objections:.2f}"
        if report.released and with_terms:
            headline.append(f"\n{conclusion.weakest_claim} sets it: {parts}; capped by {terms.cap}", "dim")
    yield headline
    if report.audit.scripted:
        yield Text(SCRIPTED, "bold magenta")
    if budget := report.audit.budget_spent:
        yield Text(f"A closer look was called for, and a budget stopped it ({prose(budget)}).", "yellow")
    if reason := report.block_reason:
        yield Text(f"{reason.message} ({reason.code}: {', '.join(reason.affected_claims)})")
    if report.released and any(claim.producers for claim in report.claims):
        yield Text(f"\n{prose(conclusion.text)}", "bold")


def _claim(claim: Claim, names: Mapping[str, str]) -> Iterator[RenderableType]:
    mark, colour = _MARKS.get(claim.classification, ("✓", "green"))
    standing = [claim.classification if claim.verdict == "supported" else claim.verdict.replace("_", " ")]
    if claim.verdict == "supported" and claim.confidence is not None:
        standing[0] += f" {claim.confidence:.2f}"
    if claim.premises:
        standing.append(f"from {', '.join(claim.premises)}")
    if claim.verdict == "supported" and claim.answers_question is False:
        mark, colour = "·", "dim"
        standing.append("does not answer the question")
    yield Text.assemble((f"{mark} {claim.claim_id}  {', '.join(standing)}", colour))
    yield indented(Text(prose(claim.statement)), 2)
    if claim.checked_as:
        yield indented(Text(f"checked as: {prose(claim.checked_as)}", "dim"), 2)
    if claim.working:
        yield indented(Text(f"calculated: {prose(claim.working)}"), 2)
    shown = [evidence for evidence in claim.evidence if evidence.supports_claim or evidence.superseded]
    yield from (_quote(evidence, names) for evidence in shown)
    for objection in claim.objections:
        state = "answered" if objection.answered else objection.severity
        style = "dim" if objection.answered else "red" if objection.severity == "major" else "yellow"
        yield indented(Text(f"objection ({state}): {prose(objection.text)}", style), 2)
        if objection.evidence and objection.evidence.quote not in [evidence.quote for evidence in shown]:
            yield _quote(objection.evidence, names)


def _quote(evidence: Evidence, names: Mapping[str, str]) -> RenderableType:
    place = f"  {name(names[evidence.source_id])}, {name(evidence.locator)}" + " (OCR)" * evidence.ocr
    place += " (superseded)" * evidence.superseded
    return indented(Text.assemble((f'"{prose(evidence.quote)}"', "italic"), (place, "cyan")), 4)
