"""The deliberation gate, from declared material to an audited result.

producers or draft -> verifier -> adversary -> analysis -> credibility -> consolidation -> lock
"""

from collections.abc import Sequence

from irisgate.deliberation import coherence, relevance
from irisgate.deliberation.analyse import analyse, unscored
from irisgate.deliberation.case import Case, Declared
from irisgate.deliberation.challenge import challenge
from irisgate.deliberation.consolidate import as_written, consolidate, without_repeats
from irisgate.deliberation.draft import read_draft
from irisgate.deliberation.lock import Findings, lock
from irisgate.deliberation.produce import produce
from irisgate.deliberation.report import Claim, ConcludingSentence, Report
from irisgate.deliberation.stages import Statement, Verified
from irisgate.deliberation.verify import verify
from irisgate.documents.material import Material
from irisgate.documents.terms import looks_english
from irisgate.errors import UsageError
from irisgate.frozen import Frozen
from irisgate.workers.coordinator import Coordinator
from irisgate.workers.worker import Failure

MAX_CLAIMS = 1000


class _Analysis(Frozen):
    claims: tuple[Claim, ...]


def check(
    draft: str, declared: Declared, material: Material, work: Coordinator, *, question: str, context: str, title: str
) -> Report:
    """The draft is the conclusion, and it rests on every one of its claims."""
    statements, others = read_draft(draft, question, context, title)
    if len(statements) > MAX_CLAIMS:
        raise UsageError(f"The draft has {len(statements):,} claims, and the limit is {MAX_CLAIMS:,}. Split it.")
    case = Case(declared, work, question or None, not_claims=others, no_claims=not statements)
    if stopped := _audit(case, statements, material, question=None):
        return stopped
    if case.no_claims:
        case.leave_open("What does the text claim?", "It asserts nothing, so there is nothing to release.")
    short = [claim for claim in case.claims if not _credible(claim, case) and claim.classification != "challenged"]
    for claim in short:
        case.leave_open(f"Is {claim.claim_id} true?", "The material does not settle it. Add a source that states it.")
    if (short or case.no_claims or case.incomplete) and not _any_challenged(case.claims):
        return case.insufficient(case.claims)
    return _lock(case, draft, as_written(case.claims), case.claims)


def ask(question: str, declared: Declared, material: Material, work: Coordinator) -> Report:
    """The conclusion rests on the claims that answer the question and are credible, or over which sources disagree."""
    case = Case(declared, work, question)
    with work.stage("produce"):
        production = produce(question, material, work)
    if len(production.lost) == len(work.config.roles.producers):
        return case.unaudited("producers", next(iter(production.lost.values())))
    for name, failure in production.lost.items():
        case.leave_open(f"What would {name} have found?", f"It did not finish ({failure}).")
    if stopped := _audit(case, production.statements, material, question):
        return stopped
    answering = [claim for claim in case.claims if claim.answers_question]
    rests_on = without_repeats([c for c in answering if _credible(c, case) or c.classification == "challenged"])
    if not rests_on:
        wanted = f"that gives: {'; '.join(production.missing)}" if production.missing else "that does"
        case.leave_open(question, f"No passage was found that answers this. Add a source {wanted.rstrip('.')}.")
    if not rests_on or (case.incomplete and not _any_challenged(rests_on)):
        return case.insufficient(rests_on or answering)
    with work.stage("consolidate"):
        sentences = consolidate(question, rests_on, work)
    return _lock(case, " ".join(sentence.text for sentence in sentences), sentences, rests_on)


def _audit(case: Case, statements: Sequence[Statement], material: Material, question: str | None) -> Report | None:
    """Verify, challenge and analyse. A report comes back only if one of them could not finish."""
    work = case.work
    case.claims = [
        unscored(i, Verified(statement, "not_checked"), case.sources) for i, statement in enumerate(statements)
    ]
    with work.stage("verify"):
        verified = verify(statements, material, work)
    if isinstance(verified, Failure):
        return case.unaudited("verifier", verified)
    case.claims = [unscored(place, claim, case.sources) for place, claim in enumerate(verified)]
    if skipped := [claim.claim_id for claim in case.claims if claim.verdict == "not_checked"]:
        return case.unaudited("verifier", f"{', '.join(skipped)}: too long for the judge; use shorter sentences")
    case.verified = True
    _note_language(case, verified)
    with work.stage("challenge"):
        challenged = challenge(verified, material, work)
    if isinstance(challenged, Failure):
        return case.unaudited("adversary", challenged)
    case.challenged = True
    with work.stage("analyse"):
        case.claims = analyse(challenged, case.sources)
        if question is not None:
            answers = relevance.answers(question, verified, work)
            if isinstance(answers, Failure):
                return case.unaudited("analysis", answers)
            case.claims = [
                c.model_copy(update={"answers_question": a, "short_answer": next(iter(v.statement.answers), None)})
                for c, v, a in zip(case.claims, verified, answers, strict=True)
            ]
        work.tape.note("analysis", _Analysis(claims=tuple(case.claims)))
    return None


def _lock(case: Case, text: str, sentences: tuple[ConcludingSentence, ...], rests_on: Sequence[Claim]) -> Report:
    with case.work.stage("lock"):
        findings = Findings() if _any_challenged(rests_on) else coherence.find(sentences, rests_on, case.work)
        if isinstance(findings, Failure):
            return case.unaudited("coherence lock", findings)
        report = case.candidate(text, sentences, rests_on)
        if reason := lock(report, findings, case.texts):
            return case.blocked(reason)
    return report.model_copy(update={"audit": report.audit.model_copy(update={"coherence_lock_passed": True})})


def _credible(claim: Claim, case: Case) -> bool:
    return claim.verdict == "supported" and (claim.confidence or 0) >= case.work.config.deliberation.threshold


def _any_challenged(claims: Sequence[Claim]) -> bool:
    return any(claim.classification == "challenged" for claim in claims)


def _note_language(case: Case, claims: Sequence[Verified]) -> None:
    """An English judge takes "prohíbe" to support "permite", so its word on another language releases nothing."""
    config = case.work.config
    if config.models[config.roles.verifier].multilingual:
        return
    judged = [text for c in claims for text in (c.statement.reading, " ".join(p.reading for p in c.supporting))]
    misread = not all(map(looks_english, judged))
    if misread or not all(looks_english(document.text[:2000]) for document in case.declared.documents):
        case.incomplete = case.incomplete or misread
        reason = "Some of it is not in English, and the judge covers only English. Configure a multilingual judge."
        case.leave_open("Did the judge understand the text?", reason)
