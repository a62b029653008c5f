"""From the gate's report on a field's question to the field's value.

Invariants:
- A value comes only from a released report, and from a quote that supports a claim on which the conclusion rests.
- A model's answer only points at a value. Its wording, digits, unit and parts of a date are the quote's.
- Two different values give none, and both quotes are kept.
"""

from collections.abc import Iterable, Sequence

from irisgate.deliberation.domains import figures, phrases
from irisgate.deliberation.domains.finding import Finding, Unclear
from irisgate.deliberation.domains.pack import FieldSpec, Pack
from irisgate.deliberation.domains.result import FieldValue
from irisgate.deliberation.report import Claim, Evidence, Report, cited

_Found = list[tuple[Finding, Evidence]]
_NOUNS = {"money": "amount of money", "boolean": "yes or no", "choice": "listed choice"}


def settle(field: FieldSpec, report: Report, pack: Pack) -> FieldValue:
    status = "unaudited" if report.conclusion.status == "unaudited" else "unresolved"
    unresolved = FieldValue(name=field.name, type=field.type, question=field.asked, status=status, run_id=report.run_id)
    if blocked := report.block_reason:
        claims = [claim for claim in report.claims if claim.claim_id in blocked.affected_claims]
        quotes = [e for c in claims for e in (*c.evidence, *(o.evidence for o in c.objections if not o.answered)) if e]
        return unresolved.model_copy(update={"reason": _sentences([blocked.message]), "evidence": _distinct(quotes)})
    if not report.released:
        reason = _sentences(_left_open(report)) or "The sources do not settle it."
        return unresolved.model_copy(update={"reason": reason})
    claims = cited(report)
    try:
        finding, quotes = _value(field, report.conclusion.text, claims, pack)
    except Unclear as unclear:
        return unresolved.model_copy(update={"reason": str(unclear), "evidence": _distinct(_supporting(claims))})
    objections = [objection.text for claim in claims for objection in claim.objections if not objection.answered]
    resolved = {"status": "resolved", "value": finding.value, "unit": finding.unit, "qualifier": finding.qualifier}
    backing = {"credibility": report.conclusion.credibility, "evidence": _distinct(quotes)}
    return unresolved.model_copy(update=resolved | backing | {"reason": _sentences(objections + _left_open(report))})


def _value(field: FieldSpec, conclusion: str, claims: Sequence[Claim], pack: Pack) -> tuple[Finding, list[Evidence]]:
    if field.type == "answer":
        return Finding(conclusion, conclusion, conclusion), _supporting(claims)
    found = [pair for claim in claims for pair in _found(field, claim, pack)]
    if not found:
        answers = "', '".join(dict.fromkeys(map(_answer, claims)))
        raise Unclear(f"The answer '{answers}' and its quote share no {_NOUNS.get(field.type, field.type)}.")
    fullest = max((finding for finding, _ in found), key=lambda finding: len(str(finding.key)))
    if not all(_within(field, finding, fullest) for finding, _ in found):
        values = "' and '".join(dict.fromkeys(finding.text for finding, _ in found))
        raise Unclear(f"The sources give different values: '{values}'.")
    return fullest, [evidence for _, evidence in found]


def _within(field: FieldSpec, finding: Finding, fullest: Finding) -> bool:
    """A shorter form is no other value: "Alder" of "Alder Ltd", or March 2027 of 1 March 2027."""
    if field.type == "date":
        return str(fullest.value).startswith(str(finding.value))
    return str(finding.key) in str(fullest.key) if field.type == "text" else finding.key == fullest.key


def _found(field: FieldSpec, claim: Claim, pack: Pack) -> _Found:
    """Nothing if the answer names no value of this type. One that it names must be in the claim's quotes."""
    answer, quotes = _answer(claim), _supporting([claim])
    if field.type == "boolean":
        finding = phrases.yes_or_no(field.asked, answer, claim.statement)
        return [(finding, evidence) for evidence in quotes if finding]
    if field.type == "text":
        return _required(answer, [(f, e) for e in quotes if (f := phrases.text_in(answer, e.quote))])
    found: _Found = []
    if field.type == "choice":
        stated = [(phrases.choices_in(e.quote, field.choices, pack.glossary), e) for e in quotes]
        for choice in phrases.choices_in(answer, field.choices, pack.glossary):
            found += _required(choice, [(choices[choice], e) for choices, e in stated if choice in choices])
        return found
    for wanted in figures.named(field.type, answer):
        places = [(q, e) for e in quotes for q in figures.located(field.type, wanted, e.quote)]
        found += _required(wanted.text, [(figures.read(field.type, q, e.quote, pack), e) for q, e in places])
        if figures.departs(field.type, wanted, claim.statement):
            raise Unclear(f"The answer '{wanted.text}' is not what was verified: {claim.statement}")
    return found


def _required(wanted: str, found: _Found) -> _Found:
    if not found:
        raise Unclear(f"The answer '{wanted}' is not in the quote, or not as a value of this type.")
    return found


def _answer(claim: Claim) -> str:
    return (claim.short_answer or "").strip() or claim.statement


def _supporting(claims: Iterable[Claim]) -> list[Evidence]:
    return [evidence for claim in claims for evidence in claim.evidence if evidence.supports_claim]


def _distinct(quotes: Iterable[Evidence]) -> tuple[Evidence, ...]:
    first: dict[tuple[str, str, str], Evidence] = {}
    for evidence in quotes:
        first.setdefault((evidence.source_id, evidence.locator, evidence.quote), evidence)
    return tuple(first.values())


def _left_open(report: Report) -> list[str]:
    return [f"{'' if u.question == report.question else u.question} {u.reason}" for u in report.unresolved]


def _sentences(parts: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(part.strip() for part in parts))
