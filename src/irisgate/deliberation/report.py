"""The result of a deliberation.

Invariants, which the pipeline keeps and the lock checks again:
- A conclusion that is not released has no text. Its claims and objections stay visible.
- An unaudited conclusion has no credibility, and a blocked one has 0.
- Every quote is a verbatim slice of its source's text.
"""

from typing import Literal

from pydantic import Field

from irisgate.frozen import Frozen, omitted
from irisgate.models.protocols import ModelInfo, Usage

Status = Literal["supported", "supported_with_reservations", "insufficient_support", "blocked", "unaudited"]
Verdict = Literal["supported", "contradicted", "disputed", "insufficient", "not_checked"]
Classification = Literal["declared", "verified", "inferred", "challenged", "unconfirmed"]
ObjectionKind = Literal[
    "unsupported_claim",
    "contradiction",
    "weak_evidence",
    "alternative_explanation",
    "unresolved_objection",
    "excessive_confidence",
]
Effort = Literal["quick", "standard", "deep"]
Aside = Literal["greeting", "heading", "lead_in", "question", "refusal"]
LockCode = Literal[
    "COHERENCE_CONTRADICTION",
    "UNANSWERED_OBJECTION",
    "INFERENCE_AS_VERIFIED",
    "CONFIDENCE_EXCEEDS_SUPPORT",
    "INCOMPATIBLE_SECTIONS",
    "AUDIT_INCOMPLETE",
]


class Evidence(Frozen):
    """`start` and `end` cut the quote from its source's text. `ocr` marks one that was read from a picture.

    A `superseded` quote is one that a later source replaces.
    """

    source_id: str
    retrieved_at: str
    supports_claim: bool
    quote: str
    locator: str
    start: int | None = None
    end: int | None = None
    ocr: bool = False
    superseded: bool = False


class Objection(Frozen):
    kind: ObjectionKind
    severity: Literal["major", "minor"]
    text: str
    answered: bool = False
    evidence: Evidence | None = None


class Terms(Frozen):
    """What a score is made of: `min(support, reliability) * objections`. `cap` names the lowest of the three."""

    support: float
    reliability: float
    objections: float
    cap: Literal["support", "reliability", "objections"]


class Claim(Frozen):
    """`start` and `end` are offsets in the draft. `checked_as` is the wording that was judged, where that differs.

    `working` says what code calculated or compared.
    """

    claim_id: str
    statement: str
    classification: Classification
    verdict: Verdict
    confidence: float | None
    terms: Terms | None = None
    evidence: tuple[Evidence, ...] = ()
    objections: tuple[Objection, ...] = ()
    premises: tuple[str, ...] = ()
    checked_as: str | None = None
    start: int | None = None
    end: int | None = None
    producers: tuple[str, ...] = ()
    answers_question: bool | None = None
    short_answer: str | None = None
    working: str | None = None


class NotAClaim(Frozen):
    """A sentence of the draft that asserts nothing."""

    text: str
    kind: Aside
    start: int
    end: int


class ConcludingSentence(Frozen):
    text: str
    claims: tuple[str, ...]


class Conclusion(Frozen):
    """`terms` are those of the weakest claim, which sets the credibility."""

    text: str
    status: Status
    credibility: float | None
    terms: Terms | None = None
    weakest_claim: str | None = None
    sentences: tuple[ConcludingSentence, ...] = ()


class Unresolved(Frozen):
    question: str
    reason: str


class SourceRecord(Frozen):
    source_id: str
    name: str
    sha256: str
    retrieved_at: str
    reliability: float = 1.0


class Audit(Frozen):
    """`scripted` says that a script stood in for a model, so that the result says nothing about the documents.

    `effort` is the highest rung that was reached, and `budget_spent` the budget that kept the run from the next.
    """

    verification_completed: bool
    adversarial_challenge_completed: bool
    coherence_lock_passed: bool
    threshold: float = 0.5
    effort: Effort | None = None
    budget_spent: str | None = None
    unread_allowed: bool = False
    scripted: bool = False
    models: dict[str, ModelInfo] = Field(default_factory=dict)
    usage: Usage | None = omitted()


class BlockReason(Frozen):
    code: LockCode
    message: str
    affected_claims: tuple[str, ...]


class Report(Frozen):
    """What `check` and `ask` return. `no_claims` marks a draft that asserts nothing, such as an honest refusal."""

    schema_version: int = Field(default=1, alias="schema")
    run_id: str
    question: str | None = None
    conclusion: Conclusion
    claims: tuple[Claim, ...]
    not_claims: tuple[NotAClaim, ...] = ()
    no_claims: bool = False
    unresolved: tuple[Unresolved, ...] = ()
    sources: tuple[SourceRecord, ...]
    audit: Audit
    block_reason: BlockReason | None = Field(default=None, exclude_if=lambda reason: reason is None)

    @property
    def released(self) -> bool:
        """Whether the conclusion passed the gate."""
        return self.conclusion.status in {"supported", "supported_with_reservations"}


def cited(report: Report) -> list[Claim]:
    """The claims that the conclusion rests on, in the order of the report."""
    names = {name for sentence in report.conclusion.sentences for name in sentence.claims}
    return [claim for claim in report.claims if claim.claim_id in names]
