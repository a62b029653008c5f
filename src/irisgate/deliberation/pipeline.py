"""The deliberation gate, from declared material to an audited result.

on each rung: producers or draft -> verifier -> adversary -> analysis -> credibility
on the last:  consolidation -> lock
"""

from collections.abc import Sequence

from irisgate.deliberation import coherence
from irisgate.deliberation.analyse import analyse, unscored
from irisgate.deliberation.answer import Answer, choose, with_doubt
from irisgate.deliberation.case import Case, Declared
from irisgate.deliberation.challenge import challenge
from irisgate.deliberation.consolidate import as_written, consolidate
from irisgate.deliberation.critic import criticise
from irisgate.deliberation.draft import read_draft
from irisgate.deliberation.framing import reports_absence
from irisgate.deliberation.judging import Unfinished
from irisgate.deliberation.ladder import Rung
from irisgate.deliberation.lock import Findings, lock
from irisgate.deliberation.produce import Producers, Production
from irisgate.deliberation.relevance import relevance
from irisgate.deliberation.report import Claim, ConcludingSentence, Report
from irisgate.deliberation.scope import Scope
from irisgate.deliberation.stages import Challenged, Statement, Verified
from irisgate.deliberation.verify import verify
from irisgate.documents.material import Material
from irisgate.errors import UsageError
from irisgate.workers.coordinator import Coordinator

_MAX_CLAIMS = 1000


def check(
    draft: str, declared: Declared, material: Material, work: Coordinator, *, question: str, context: str, title: str
) -> Report:
    """The draft is the conclusion, and it rests on every one of its claims."""
    statements, others = read_draft(draft, question, context, title)
    if len(statements) > _MAX_CLAIMS:
        raise UsageError(f"The draft has {len(statements):,} claims, and the limit is {_MAX_CLAIMS:,}. Split it.")
    case = Case(declared, work, question or None, not_claims=others, no_claims=not statements)
    scope = Scope(material, declared.supersedes)
    try:
        for rung in case.ladder():
            audited = _audit(case, statements, scope, rung)
            with case.stage("analyse"):
                case.record(analyse(audited, case.sources), audited)
            if not _draft_in_doubt(case, audited):
                break
        return _conclude_draft(case, draft)
    except Unfinished as error:
        return case.unaudited(error.cause)


def ask(question: str, declared: Declared, material: Material, work: Coordinator) -> Report:
    """The conclusion rests on the claims that answer the question and are credible, or over which sources disagree."""
    case, scope = Case(declared, work, question), Scope(material, declared.supersedes)
    producers, answer = Producers(question, scope, work), None
    try:
        for rung in case.ladder():
            with case.stage("produce"):
                production = producers.produce(rung, rung.producers if not answer or answer.split else 2)
                if production.silent:
                    raise Unfinished(next(iter(production.lost.values())))
            audited = _audit(case, production.statements, scope, rung)
            with case.stage("analyse"):
                found = relevance([item.verified for item in audited], production.readings, work)
                audited = with_doubt(audited, found)
                case.record(analyse(audited, case.sources), audited, found)
                answer = choose(question, case.claims, audited, found, work.config.deliberation.threshold)
            if not answer.calls_for_more(rung):
                break
        assert answer is not None
        return _conclude_answer(case, answer, production)
    except Unfinished as error:
        return case.unaudited(error.cause)


def _audit(case: Case, statements: Sequence[Statement], scope: Scope, rung: Rung) -> list[Challenged]:
    work = case.work
    case.start(
        [unscored(i, Verified(statement, "not_checked"), case.sources) for i, statement in enumerate(statements)]
    )
    with case.stage("verify"):
        verified = verify(statements, scope, work, rung)
        case.claims = [unscored(place, claim, case.sources) for place, claim in enumerate(verified)]
        if skipped := [claim.claim_id for claim in case.claims if claim.verdict == "not_checked"]:
            raise Unfinished(f"{', '.join(skipped)}: too long for the judge; use shorter sentences")
    case.verified = True
    with case.stage("challenge"):
        # Unless the user asks for this rung, a check loads no generator.
        critic = work.config.aide("critic") if rung.deep and work.config.deliberation.effort == "deep" else None
        suggested = criticise(verified, scope, work, critic) if critic else [() for _ in verified]
        challenged = challenge(verified, scope, work, rung, suggested)
    case.challenged = True
    return challenged


def _draft_in_doubt(case: Case, audited: Sequence[Challenged]) -> bool:
    """Whether a closer look could change the status. One claim that has fallen for good settles the draft."""
    doubts = [item.verified.unsure for item in audited]
    fallen = any(not case.credible(claim) and not unsure for claim, unsure in zip(case.claims, doubts, strict=True))
    accused = any(
        unsure and claim.classification == "challenged" for claim, unsure in zip(case.claims, doubts, strict=True)
    )
    return accused or (any(doubts) and not fallen)


def _conclude_draft(case: Case, draft: str) -> Report:
    case.note_language()
    if case.no_claims:
        case.leave_open("What does the text claim?", "It asserts nothing, so there is nothing to release.")
    for aside in [aside for aside in case.not_claims if reports_absence(aside.text) and not case.no_claims]:
        case.leave_open(f'Is it true that "{aside.text}"?', "No quote can show that the sources are silent.")
    short = [claim for claim in case.claims if not case.credible(claim) and claim.classification != "challenged"]
    for claim in short:
        case.leave_open(f"Is {claim.claim_id} true?", "The material does not settle it. Add a source that states it.")
    if (short or case.no_claims or case.incomplete) and not _any_challenged(case.claims):
        return case.insufficient(case.claims)
    return _lock(case, draft, as_written(case.claims), case.claims)


def _conclude_answer(case: Case, answer: Answer, production: Production) -> Report:
    case.note_language()
    for name, failure in production.lost.items():
        case.leave_open(f"What would {name} have found?", f"It did not finish ({failure}).")
    wanted = f"that gives: {'; '.join(production.missing)}" if production.missing else "that does"
    for question in [question for question in production.readings if question not in answer.answered]:
        case.leave_open(question, f"No passage was found that answers this. Add a source {wanted.rstrip('.')}.")
    for one, other in answer.clashes:
        case.leave_open(
            f"Which applies: {one.claim_id} or {other.claim_id}?",
            "They answer with different figures.",
        )
    if not answer.rests_on or (case.incomplete and not _any_challenged(answer.rests_on)):
        return case.insufficient(answer.rests_on or [claim for claim in case.claims if claim.answers_question])
    with case.stage("consolidate"):
        sentences = consolidate(case.question or "", answer.rests_on, case.work)
    return _lock(case, " ".join(sentence.text for sentence in sentences), sentences, answer.rests_on)


def _lock(case: Case, text: str, sentences: tuple[ConcludingSentence, ...], rests_on: Sequence[Claim]) -> Report:
    with case.stage("lock"):
        findings = Findings() if _any_challenged(rests_on) else coherence.find(sentences, rests_on, case.work)
        report = case.candidate(text, sentences, rests_on)
        if reason := lock(report, findings, case.texts):
            return case.blocked(reason)
    return report.model_copy(update={"audit": report.audit.model_copy(update={"coherence_lock_passed": True})})


def _any_challenged(claims: Sequence[Claim]) -> bool:
    return any(claim.classification == "challenged" for claim in claims)
