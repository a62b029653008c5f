"""What a deliberation has gathered so far, and the report that it makes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

from irisgate.deliberation import credibility, ladder
from irisgate.deliberation.judging import LIKELY, reads_other_languages
from irisgate.deliberation.relevance import Relevance
from irisgate.deliberation.report import (
    Audit,
    BlockReason,
    Claim,
    ConcludingSentence,
    Conclusion,
    Effort,
    NotAClaim,
    Report,
    SourceRecord,
    Status,
    Unresolved,
)
from irisgate.deliberation.stages import Challenged
from irisgate.deliberation.support import Answering, Signals
from irisgate.documents.document import Document, Unread
from irisgate.documents.terms import looks_english
from irisgate.frozen import Frozen
from irisgate.ledger.tape import clock
from irisgate.models.protocols import ModelInfo
from irisgate.workers.coordinator import Coordinator


@dataclass(frozen=True)
class Declared:
    """The material as it was read."""

    documents: Sequence[Document]
    unread: Sequence[Unread]
    retrieved_at: str
    allow_unread: bool
    # (newer, older) places in `documents`: the first replaces the second where they disagree. Chains are spelled out.
    supersedes: tuple[tuple[int, int], ...] = ()


_CHECKS = {"produce": "producers", "verify": "verifier", "challenge": "adversary", "analyse": "analysis"}


class _Analysis(Frozen):
    """With each claim, what its support and its relevance were worked out from."""

    claims: tuple[Claim, ...]
    signals: tuple[Signals | None, ...]
    answering: tuple[Answering | None, ...]


@dataclass
class Case:
    """Its audit flags start false, and only a stage that has finished sets one."""

    declared: Declared
    work: Coordinator
    question: str | None = None
    claims: Sequence[Claim] = ()
    not_claims: Sequence[NotAClaim] = ()
    no_claims: bool = False
    verified: bool = False
    challenged: bool = False
    unresolved: list[Unresolved] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._stage = ""
        self._effort: Effort | None = None
        self._budget_spent: str | None = None
        self._judged: list[str] = []
        self.sources = tuple(
            SourceRecord(
                source_id=f"source-{number:03}",
                name=document.name,
                sha256=document.sha256,
                retrieved_at=self.declared.retrieved_at,
                reliability=document.reliability,
            )
            for number, document in enumerate(self.declared.documents, 1)
        )
        self.texts = {s.source_id: d.text for s, d in zip(self.sources, self.declared.documents, strict=True)}
        unread = [*self.declared.unread, *(page for document in self.declared.documents for page in document.unread)]
        self.incomplete = bool(unread) and not self.declared.allow_unread
        advice = ", or go on without it (--allow-unread)" if self.incomplete else ""
        for item in unread:
            self.leave_open(f"What does {item.place} say?", f"It {item.reason}{advice}.")

    def leave_open(self, question: str, reason: str) -> None:
        self.unresolved.append(Unresolved(question=question, reason=reason))

    def ladder(self) -> Iterator[ladder.Rung]:
        """The rungs, for as long as the caller goes on and the budgets last."""
        work, policy = self.work, self.work.config.deliberation
        before, started = work.usage, self._now()
        for rung in ladder.rungs(policy):
            if self._effort:
                calls, tokens = work.usage.calls - before.calls, work.usage.tokens - before.tokens
                spent = ladder.Spent(calls, tokens, (self._now() - started).total_seconds())
                self._budget_spent = ladder.exhausted(policy.budget, spent)
            if self._budget_spent:
                reason = f"The run was in doubt, and had spent its budget of {self._budget_spent}. Raise that budget."
                return self.leave_open("What would a closer look have found?", reason)
            self._effort = rung.name
            yield rung

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self._stage = name
        with self.work.stage(name):
            yield

    def start(self, claims: Sequence[Claim]) -> None:
        """Begin a rung. What a lower one completed does not count for it."""
        self.claims, self.verified, self.challenged = claims, False, False

    def record(self, claims: Sequence[Claim], audited: Sequence[Challenged], found: Sequence[Relevance] = ()) -> None:
        self.claims = list(claims)
        for place, relevance in enumerate(found):
            answer = relevance.answer or next(iter(audited[place].verified.statement.answers), None)
            update = {"answers_question": relevance.chance >= LIKELY, "short_answer": answer}
            self.claims[place] = claims[place].model_copy(update=update)
        verified = [item.verified for item in audited]
        self._judged = [t for v in verified for t in (v.statement.reading, " ".join(p.reading for p in v.supporting))]
        signals, answering = tuple(v.signals for v in verified), tuple(relevance.signals for relevance in found)
        self.work.tape.note("analysis", _Analysis(claims=tuple(self.claims), signals=signals, answering=answering))

    def credible(self, claim: Claim) -> bool:
        return claim.verdict == "supported" and (claim.confidence or 0) >= self.work.config.deliberation.threshold

    def note_language(self) -> None:
        """An English judge takes "prohíbe" to support "permite", so its word on another language releases nothing."""
        if reads_other_languages(self.work):
            return
        misread = not all(map(looks_english, self._judged))
        if misread or not all(looks_english(document.text[:2000]) for document in self.declared.documents):
            self.incomplete = self.incomplete or misread
            reason = "Some of it is not in English, and the judge covers only English. Configure a multilingual judge."
            self.leave_open("Did the judge understand the text?", reason)

    def unaudited(self, cause: object) -> Report:
        check = _CHECKS.get(self._stage, "coherence lock")
        self.leave_open(f"What would the {check} have found?", f"It did not finish ({cause}).")
        self.claims = [claim.model_copy(update={"confidence": None, "terms": None}) for claim in self.claims]
        return self._report(Conclusion(text="", status="unaudited", credibility=None))

    def insufficient(self, rests_on: Sequence[Claim]) -> Report:
        return self._report(_scored("insufficient_support", rests_on))

    def candidate(self, text: str, sentences: tuple[ConcludingSentence, ...], rests_on: Sequence[Claim]) -> Report:
        """The report as it will be released if the lock lets it pass."""
        doubts = self.unresolved or any(not objection.answered for claim in rests_on for objection in claim.objections)
        weak = any((claim.confidence or 0) < credibility.WITHOUT_RESERVATIONS or claim.premises for claim in rests_on)
        conclusion = _scored("supported_with_reservations" if doubts or weak else "supported", rests_on)
        return self._report(conclusion.model_copy(update={"text": text, "sentences": sentences}))

    def blocked(self, reason: BlockReason) -> Report:
        report = self._report(Conclusion(text="", status="blocked", credibility=0))
        return report.model_copy(update={"block_reason": reason})

    def _now(self) -> datetime:
        return datetime.fromisoformat(clock(self.work.tape))

    def _report(self, conclusion: Conclusion) -> Report:
        config = self.work.config
        # A role that had nothing to score was never loaded, so its model is known only from the configuration.
        specs = {"verifier": config.models[config.roles.verifier], "adversary": config.models[config.roles.adversary]}
        models = {role: ModelInfo(provider=s.provider, model=s.model, revision=s.revision) for role, s in specs.items()}
        models |= self.work.models
        audit = Audit(
            verification_completed=self.verified,
            adversarial_challenge_completed=self.challenged,
            coherence_lock_passed=False,
            threshold=config.deliberation.threshold,
            effort=self._effort,
            budget_spent=self._budget_spent,
            unread_allowed=self.declared.allow_unread,
            scripted=any(model.provider == "scripted" for model in models.values()),
            models=models,
        )
        return Report(
            run_id=self.work.tape.run_id,
            question=self.question,
            conclusion=conclusion,
            claims=tuple(self.claims),
            not_claims=tuple(self.not_claims),
            no_claims=self.no_claims,
            unresolved=tuple(self.unresolved),
            sources=self.sources,
            audit=audit,
        )


def _scored(status: Status, rests_on: Sequence[Claim]) -> Conclusion:
    weakest = credibility.weakest(rests_on)
    if weakest is None:
        return Conclusion(text="", status=status, credibility=0)
    return Conclusion(
        text="", status=status, credibility=weakest.confidence, terms=weakest.terms, weakest_claim=weakest.claim_id
    )
