"""The verifier. It sees only a claim's words, and looks for the evidence itself, in all the material."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from irisgate.deliberation.evidence import Group, groups, pair
from irisgate.deliberation.stages import Statement, Verified
from irisgate.deliberation.wording import CONSEQUENCE, names, overlap
from irisgate.documents.document import Passage
from irisgate.documents.material import Material
from irisgate.documents.numbers import unstated
from irisgate.documents.terms import terms
from irisgate.models.protocols import Pair, Scores
from irisgate.workers.coordinator import Coordinator
from irisgate.workers.registry import VERIFIER
from irisgate.workers.worker import Failure

LIKELY = 0.5
SURE = 0.9
_HITS = 8
_SINGLES = 3
_PREMISES = 4
_OVERLAP_TO_CONTRADICT = 0.6
_OVERLAP_TO_DISPUTE = 0.8

Judged = Mapping[Pair, Scores | None]


def verify(statements: Sequence[Statement], material: Material, work: Coordinator) -> list[Verified] | Failure:
    """Single passages are tried first, then groups for the claims that those leave open, then inference."""
    hits = [material.search(terms(s.reading), _HITS) or material.passages[:_SINGLES] for s in statements]
    tried: list[list[Group]] = [[(hit,) for hit in found[:_SINGLES]] for found in hits]
    scores = _judge(statements, tried, work)
    if isinstance(scores, Failure):
        return scores
    wider = [
        groups(material, found) if _weigh(statement, singles, scores).support < SURE else []
        for statement, found, singles in zip(statements, hits, tried, strict=True)
    ]
    more = _judge(statements, wider, work)
    if isinstance(more, Failure):
        return more
    scores = {**scores, **more}
    return _infer([_weigh(s, a + b, scores) for s, a, b in zip(statements, tried, wider, strict=True)], work)


def disputes(claim: str, passage: Passage, supporting: Group) -> bool:
    """Whether a passage is near enough to a supported claim that its contradicting it would be a real disagreement."""
    if passage in supporting or overlap(claim, passage) < _OVERLAP_TO_DISPUTE:
        return False
    # A document seldom contradicts itself: there, another name means another matter.
    return passage.source != supporting[0].source or names(claim) <= set(terms(f"{passage.setting} {passage.reading}"))


def _judge(
    statements: Sequence[Statement], candidates: Sequence[Sequence[Group]], work: Coordinator
) -> Judged | Failure:
    pairs = [pair(group, s.reading) for s, found in zip(statements, candidates, strict=True) for group in found]
    return work.judge(VERIFIER, work.config.roles.verifier, pairs)


def _weigh(statement: Statement, candidates: Sequence[Group], judged: Judged) -> Verified:
    claim = statement.reading
    scored = {group: scores for group in candidates if (scores := judged[pair(group, claim)])}
    if any(len(group) == 1 and group not in scored for group in candidates):
        return Verified(statement, "not_checked", gap="It is too long for the judge. Split it into shorter sentences.")
    # A bound, as in "under 80%", need not be in the source, but then the judge must be sure of it.
    lacking = {
        group: unstated(claim, " ".join(f"{p.setting} {p.reading}" for p in group), with_bounds=scores.supported < SURE)
        for group, scores in scored.items()
    }
    against = [group[0] for group, scores in scored.items() if len(group) == 1 and scores.contradicted >= SURE]
    refuting = tuple(passage for passage in against if overlap(claim, passage) >= _OVERLAP_TO_CONTRADICT)
    # Reading several passages at once, the judge may join the name in one row to the role in the next.
    usable = [group for group in scored if not lacking[group] and not any(p in refuting for p in group)]
    support, best = max(((scored[g].supported, g) for g in usable), key=lambda found: found[0], default=(0.0, ()))
    if support >= LIKELY:
        opposing = tuple(passage for passage in against if disputes(claim, passage, best))
        return Verified(statement, "disputed" if opposing else "supported", support, best, opposing)
    if refuting:
        return Verified(statement, "contradicted", support, opposing=refuting[:1])
    figures = min(lacking.values(), key=len, default=[])
    gap = (
        f"No passage on this subject states {', '.join(figures)}."
        if figures
        else "No passage was found that says this."
    )
    return Verified(statement, "insufficient", support, gap=gap)


def _infer(claims: list[Verified], work: Coordinator) -> list[Verified] | Failure:
    """A sentence that draws a consequence ("So …") may rest on the supported claims just before it."""
    steps: dict[int, tuple[tuple[int, ...], Pair]] = {}
    for place, claim in enumerate(claims):
        marker = CONSEQUENCE.match(claim.statement.reading)
        premises = tuple(i for i in range(max(0, place - _PREMISES), place) if claims[i].verdict == "supported")
        if marker and premises and claim.verdict == "insufficient":
            given = " ".join(claims[i].statement.reading for i in premises)
            drawn = claim.statement.reading[marker.end() :]
            if not unstated(drawn, given):
                steps[place] = premises, Pair(evidence=given, claim=drawn)
    judged = work.judge(VERIFIER, work.config.roles.verifier, [step for _, step in steps.values()])
    if isinstance(judged, Failure):
        return judged
    for place, (premises, step) in steps.items():
        if (scores := judged[step]) and scores.supported >= SURE:
            claims[place] = replace(claims[place], verdict="supported", support=scores.supported, premises=premises)
    return claims
