"""One row held against its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from irisgate.deliberation.report import Evidence, Report, cited
from irisgate.documents.terms import words
from irisgate.evaluation.rows import Row

APART = ("error", "unaudited", "no_claims")

_POLAR = {"yes": "yes", "si": "yes", "no": "no", "maybe": "maybe"}
_RUN = 4


@dataclass(frozen=True)
class Observation:
    """`right` says whether a released answer gives a gold one. `verbatim` is None where a source is not at hand."""

    row: Row
    status: str
    problem: str = ""
    released: bool = False
    credibility: float = 0.0
    threshold: float = 0.0
    scripted: bool = False
    claims: int = 0
    gold_found: int = 0
    verbatim: tuple[bool | None, ...] = ()
    right: bool = False

    @property
    def scored(self) -> bool:
        return self.status not in APART

    @property
    def polar(self) -> bool:
        return _is_polar(self.row)


def observe(row: Row, result: Report | str, texts: Mapping[str, str] | None = None) -> Observation:
    """`result` is a report or an error. `texts` holds, by source id, the sources that the row gives only by path."""
    if isinstance(result, str):
        return Observation(row, "error", result)
    status = result.conclusion.status
    quotes = list({q: None for c in result.claims for q in (*c.evidence, *(o.evidence for o in c.objections)) if q})
    sources = {s.source_id: row.texts.get(s.sha256, (texts or {}).get(s.source_id)) for s in result.sources}
    quoted = [words(evidence.quote) for evidence in quotes]
    cause = "".join(f" {item.question} {item.reason}" for item in result.unresolved[-1:])
    return Observation(
        row,
        "no_claims" if result.no_claims and status != "unaudited" else status,
        f"Line {row.line}: It was not audited.{cause}" if status == "unaudited" else "",
        released=result.released,
        credibility=result.conclusion.credibility or 0.0,
        threshold=result.audit.threshold,
        scripted=result.audit.scripted,
        claims=len(result.claims),
        gold_found=sum(any(_same_passage(gold, quote) for quote in quoted) for gold in map(words, row.evidence)),
        verbatim=tuple(_is_verbatim(evidence, sources.get(evidence.source_id)) for evidence in quotes),
        right=result.released and _gives_answer(row, result),
    )


def _contains(whole: Sequence[str], part: Sequence[str]) -> bool:
    return bool(part) and f" {' '.join(part)} " in f" {' '.join(whole)} "


def _same_passage(gold: Sequence[str], quote: Sequence[str]) -> bool:
    """Labels and quotes cut a source at different places, so half of the shorter one is enough."""
    if len(gold) < _RUN:
        return _contains(quote, gold)
    ours, theirs = ({tuple(w[i : i + _RUN]) for i in range(len(w) - _RUN + 1)} for w in (quote, gold))
    return bool(ours) and 2 * len(ours & theirs) >= min(len(ours), len(theirs))


def _is_verbatim(evidence: Evidence, text: str | None) -> bool | None:
    if text is None:
        return None
    return evidence.quote in text if evidence.start is None else text[evidence.start : evidence.end] == evidence.quote


def _is_polar(row: Row) -> bool:
    return bool(row.answers) and all(" ".join(words(answer)) in _POLAR for answer in row.answers)


def _gives_answer(row: Row, report: Report) -> bool:
    """A yes, no or maybe is right only if no claim of the conclusion says otherwise."""
    if not _is_polar(row):
        said = words(report.conclusion.text)
        return any(_contains(said, words(answer)) for answer in row.answers)
    short = [words(claim.short_answer or "") for claim in cited(report)]
    given = {_POLAR[answer[0]] for answer in short if answer and answer[0] in _POLAR}
    return bool(given) and given <= {_POLAR[words(answer)[0]] for answer in row.answers}
