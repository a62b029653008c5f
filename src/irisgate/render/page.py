"""What a report file says, in plain words. The HTML and Markdown templates only lay it out."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal

from irisgate.deliberation.report import Claim, Objection, Report
from irisgate.render.excerpts import Excerpt, Excerpts

Tone = Literal["good", "doubt", "bad", "plain"]

_VERDICTS: dict[str, tuple[str, Tone, str]] = {
    "supported": ("Supported", "good", "The sources support this {it}, and no objection to it is open."),
    "supported_with_reservations": (
        "Supported, with reservations",
        "doubt",
        "The sources support this {it}, but {why}.",
    ),
    "insufficient_support": (
        "Withheld: not enough support",
        "plain",
        "The checks could not confirm this text. That does not make it false, but do not rely on it.",
    ),
    "blocked": ("Blocked", "bad", "Do not rely on this {it}."),
    "unaudited": (
        "Not checked: a check did not finish",
        "bad",
        "This report says nothing for or against the {it}. Run it again once the cause below is mended.",
    ),
}
_NO_CLAIMS = ("Nothing to check", "plain", "The text asserts nothing, so nothing was confirmed.")
_NO_ANSWER = {
    "insufficient_support": (
        "No answer: not enough support",
        "No answer could be confirmed. The unknowns below say why.",
    ),
    "blocked": ("No answer: blocked", "An answer was drafted, and it did not pass the checks."),
    "unaudited": ("No answer: a check did not finish", "Ask again once the cause below is mended."),
}
_TERMS = {
    "support": "How strongly the quotes bear the claim out.",
    "reliability": "The trust that was declared for its source.",
    "objections": "1 if none is open. Each open one lowers it, unless it only says that the support is weak.",
}
_KINDS = {
    "unsupported_claim": "No support",
    "contradiction": "Contradiction",
    "weak_evidence": "Weak evidence",
    "alternative_explanation": "Another explanation",
    "unresolved_objection": "Open point",
    "excessive_confidence": "Overstated",
}
_SUPPORTED = {"declared": "In the source's own words", "inferred": "Inferred"}
_CHALLENGED = {"contradicted": "Contradicted", "disputed": "Sources disagree"}
_SIGNS = {"bad": "✗", "doubt": "?", "plain": "–", "good": "✓"}
_WORST_FIRST = list(_SIGNS)
_CLAIM_ID = re.compile(r"\bclaim-\d+\b")


@dataclass(frozen=True)
class Challenge:
    objection: Objection
    title: str
    tone: Tone
    quotes: Sequence[Excerpt]


@dataclass(frozen=True)
class Card:
    """One claim. `against` holds the opposing quotes that no objection shows."""

    claim: Claim
    number: int
    standing: str
    tone: Tone
    support: Sequence[Excerpt]
    against: Sequence[Excerpt]
    challenges: Sequence[Challenge]

    @property
    def sign(self) -> str:
        return _SIGNS[self.tone]

    @property
    def against_title(self) -> str:
        return "Replaced" if all(excerpt.evidence.superseded for excerpt in self.against) else "Against"


@dataclass(frozen=True)
class Piece:
    """A stretch of the draft or of the answer, with the claims that it makes."""

    text: str
    cards: Sequence[Card] = ()


class Page:
    """An empty `draft` means that a question was asked."""

    def __init__(self, report: Report, draft: str, texts: Mapping[str, str]) -> None:
        self.report = report
        self.asked = not draft
        self.unanswered = self.asked and not report.released
        excerpts = Excerpts(report, texts)
        self.cards = {c.claim_id: self._card(c, number, excerpts) for number, c in enumerate(report.claims, 1)}
        self.pieces = list(self._answer() if self.asked else self._marked(draft))
        self.weakest = self.cards.get(report.conclusion.weakest_claim or "")
        self.marked = {card.number: card for piece in self.pieces for card in piece.cards}
        self.tally = Counter((card.tone, card.sign, card.standing) for card in self.marked.values())
        open_ones = [(c, o) for c in self.cards.values() for o in c.challenges if not o.objection.answered]
        self.objections = sorted(open_ones, key=lambda pair: pair[1].objection.severity != "major")
        self.headline, self.tone, self.meaning = self._verdict()

    def set_aside(self, card: Card) -> bool:
        """Whether an answer was released that does not rest on this claim."""
        return self.asked and self.report.released and card.number not in self.marked

    @property
    def terms(self) -> list[tuple[str, float, str, bool]]:
        """The weakest claim's terms: name, value, meaning, and whether it is the one that holds the score down."""
        terms = self.report.conclusion.terms
        if terms is None or self.weakest is None:
            return []
        values = terms.model_dump()
        return [
            (name.capitalize(), values[name], meaning, terms.cap == name and values[name] < 1)
            for name, meaning in _TERMS.items()
        ]

    def method(self) -> Iterator[tuple[str, str]]:
        audit = self.report.audit
        yield "Verification", "finished" if audit.verification_completed else "did not finish"
        yield "Search for objections", "finished" if audit.adversarial_challenge_completed else "did not finish"
        stopped = f"failed ({self.report.block_reason.code})" if self.report.block_reason else "did not run"
        yield "Coherence check", "passed" if audit.coherence_lock_passed else stopped
        if audit.effort:
            yield "Effort", audit.effort
        if audit.unread_allowed:
            yield "Unread pages", "allowed; any that there were are listed as unknowns"
        for role, model in audit.models.items():
            yield f"Model ({role.replace('_', ' ')})", PurePath(model.model).name
        yield "Run", self.report.run_id

    def figure(self, value: float) -> str:
        """Rounded down, and in full where two places would put it on the wrong side of the threshold."""
        short = math.floor(round(value * 100, 6)) / 100
        return f"{value:.4f}" if short < self.report.audit.threshold <= value else f"{short:.2f}"

    def worded(self, text: str) -> str:
        """IRIS's own sentences name claims by their ids. A reader knows them by their numbers."""
        return _CLAIM_ID.sub(lambda id: f"claim {self.cards[id[0]].number}" if id[0] in self.cards else id[0], text)

    def _verdict(self) -> tuple[str, str, str]:
        status = self.report.conclusion.status
        headline, tone, meaning = _NO_CLAIMS if self.report.no_claims and status != "unaudited" else _VERDICTS[status]
        if self.unanswered:
            headline, meaning = _NO_ANSWER[status]
        return headline, tone, meaning.format(it="answer" if self.asked else "text", why=self._reservations())

    def _reservations(self) -> str:
        found = {
            "an objection is open": any(not self.set_aside(card) for card, _ in self.objections),
            "something is unknown": self.report.unresolved,
            "part of it is inferred": any(card.claim.premises for card in self.marked.values()),
        }
        return " and ".join(filter(found.get, found)) or "only moderately"

    def _card(self, claim: Claim, number: int, excerpts: Excerpts) -> Card:
        shown = [objection.evidence for objection in claim.objections]
        return Card(
            claim,
            number,
            *self._standing(claim),
            support=excerpts.of(quote for quote in claim.evidence if quote.supports_claim),
            against=excerpts.of(quote for quote in claim.evidence if not quote.supports_claim and quote not in shown),
            challenges=[_challenge(objection, excerpts) for objection in claim.objections],
        )

    def _standing(self, claim: Claim) -> tuple[str, Tone]:
        """Only a claim that passed every check, and that is not mistaken for a withheld answer, looks good."""
        if claim.verdict == "not_checked":
            return "Not checked", "doubt"
        if claim.confidence is None:
            return "Not fully checked", "doubt"
        if claim.classification == "challenged":
            return _CHALLENGED.get(claim.verdict, "Under a major objection"), "bad"
        if self.report.block_reason and claim.claim_id in self.report.block_reason.affected_claims:
            return "Blocked", "bad"
        if claim.verdict != "supported":
            return "Not confirmed", "doubt"
        if claim.confidence < self.report.audit.threshold:
            return "Too weakly supported", "doubt"
        if claim.answers_question is False:
            return "Does not answer the question", "plain"
        if self.unanswered:
            return "Not released", "plain"
        if any(not objection.answered for objection in claim.objections):
            return "Inferred, with an objection" if claim.premises else "Supported, with an objection", "doubt"
        return _SUPPORTED.get(claim.classification, "Supported"), "good"

    def _answer(self) -> Iterator[Piece]:
        for sentence in self.report.conclusion.sentences:
            yield Piece(sentence.text, [self.cards[name] for name in sentence.claims])
            yield Piece(" ")

    def _marked(self, draft: str) -> Iterator[Piece]:
        """Every character of the draft, once. Claims that overlap share a piece."""
        spans: list[tuple[int, int, list[Card]]] = []
        for card in sorted(self.cards.values(), key=lambda card: card.claim.start or 0):
            start, end = card.claim.start, card.claim.end
            if start is None or end is None:
                continue
            if spans and start < spans[-1][1]:
                spans[-1][2].append(card)
                spans[-1] = spans[-1][0], max(end, spans[-1][1]), spans[-1][2]
            else:
                spans.append((start, end, [card]))
        done = 0
        for start, end, cards in spans:
            yield Piece(draft[done:start])
            yield Piece(draft[start:end], sorted(cards, key=lambda card: _WORST_FIRST.index(card.tone)))
            done = end
        yield Piece(draft[done:].rstrip())


def _challenge(objection: Objection, excerpts: Excerpts) -> Challenge:
    state = "answered" if objection.answered else objection.severity
    tone: Tone = "plain" if objection.answered else "bad" if objection.severity == "major" else "doubt"
    return Challenge(objection, f"{_KINDS[objection.kind]} ({state})", tone, excerpts.of([objection.evidence]))
