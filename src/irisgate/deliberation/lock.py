"""The coherence lock: a finished report is held against its own evidence and audit.

Invariants:
- It reads only its arguments. What a judge found about pairs of statements comes in as data.
- It never rewrites. It lets a report pass, or blocks it with the first code that applies and the claims affected.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from irisgate.deliberation.report import BlockReason, Claim, LockCode, Report
from irisgate.deliberation.wording import CERTAINTY


@dataclass(frozen=True)
class Findings:
    """`incompatible` holds pairs of claims that exclude each other, `opposed` the claims that the conclusion denies."""

    incompatible: tuple[tuple[str, str], ...] = ()
    opposed: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Case:
    report: Report
    findings: Findings
    texts: Mapping[str, str]
    claims: Mapping[str, Claim]
    rests_on: Sequence[Claim]


def lock(report: Report, findings: Findings, texts: Mapping[str, str]) -> BlockReason | None:
    """`texts` holds each source's text by its id."""
    claims = {claim.claim_id: claim for claim in report.claims}
    cited = dict.fromkeys(name for sentence in report.conclusion.sentences for name in sentence.claims)
    case = _Case(report, findings, texts, claims, [claims[name] for name in cited if name in claims])
    for code, message, rule in _RULES:
        if (affected := rule(case)) is not None:
            return BlockReason(code=code, message=message, affected_claims=tuple(dict.fromkeys(affected)))
    return None


def _audit_incomplete(case: _Case) -> list[str] | None:
    audit, sentences = case.report.audit, case.report.conclusion.sentences
    affected = [name for sentence in sentences for name in sentence.claims if name not in case.claims]
    for claim in case.rests_on:
        quoted = all(item.quote in case.texts.get(item.source_id, "") for item in claim.evidence)
        if not quoted or claim.verdict == "not_checked" or not case.claims.keys() >= set(claim.premises):
            affected.append(claim.claim_id)
    checked = audit.verification_completed and audit.adversarial_challenge_completed
    return affected if affected or not checked or not sentences or not all(s.claims for s in sentences) else None


def _contradiction(case: _Case) -> list[str] | None:
    refuted = [claim.claim_id for claim in case.rests_on if claim.verdict in {"contradicted", "disputed"}]
    return [*refuted, *case.findings.opposed] or None


def _unanswered_objection(case: _Case) -> list[str] | None:
    return [
        c.claim_id for c in case.rests_on if any(o.severity == "major" and not o.answered for o in c.objections)
    ] or None


def _inference_as_verified(case: _Case) -> list[str] | None:
    return [
        claim.claim_id
        for claim in case.report.claims
        if claim.classification in {"declared", "verified"}
        and (claim.premises or not any(item.supports_claim for item in claim.evidence))
    ] or None


def _overconfidence(case: _Case) -> list[str] | None:
    credibility = case.report.conclusion.credibility or 0.0
    affected = [
        claim.claim_id for claim in case.rests_on if not credibility <= (claim.confidence or 0.0) <= _cap(claim, case)
    ]
    for sentence in case.report.conclusion.sentences:
        quotes = " ".join(item.quote for name in sentence.claims for item in case.claims[name].evidence)
        if CERTAINTY.search(sentence.text) and not CERTAINTY.search(quotes):
            affected += sentence.claims
    return affected or None


def _cap(claim: Claim, case: _Case) -> float:
    own = [claim.terms.support, claim.terms.reliability] if claim.terms else [0.0]
    return min(own + [case.claims[premise].confidence or 0.0 for premise in claim.premises])


def _incompatible_sections(case: _Case) -> list[str] | None:
    conclusion = case.report.conclusion
    affected = [name for pair in case.findings.incompatible for name in pair]
    affected += [claim.claim_id for claim in case.rests_on if claim.verdict != "supported"]
    affected += [name for s in conclusion.sentences if s.text not in conclusion.text for name in s.claims]
    return affected if affected or (conclusion.status == "supported" and case.report.unresolved) else None


_RULES: tuple[tuple[LockCode, str, Callable[[_Case], list[str] | None]], ...] = (
    ("AUDIT_INCOMPLETE", "The report cites a claim, quote or check that the audit does not hold.", _audit_incomplete),
    ("COHERENCE_CONTRADICTION", "The conclusion contradicts the evidence.", _contradiction),
    ("UNANSWERED_OBJECTION", "A major objection is open.", _unanswered_objection),
    ("INFERENCE_AS_VERIFIED", "An inference is presented as verified.", _inference_as_verified),
    ("CONFIDENCE_EXCEEDS_SUPPORT", "The score or the wording is surer than the evidence.", _overconfidence),
    ("INCOMPATIBLE_SECTIONS", "Two parts of the report disagree.", _incompatible_sections),
)
