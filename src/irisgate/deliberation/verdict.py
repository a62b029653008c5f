"""From what was heard about a claim to its verdict. What code can settle, code settles, whatever a judge said."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from irisgate.deliberation.evidence import Group, premise
from irisgate.deliberation.figures import conflicts, settle_range
from irisgate.deliberation.hearing import Hearing, Trial
from irisgate.deliberation.judging import LIKELY, SURE
from irisgate.deliberation.records import named_flags
from irisgate.deliberation.stages import Verified
from irisgate.deliberation.wording import names, overlap
from irisgate.documents.document import Passage
from irisgate.documents.terms import terms

_OVERLAP_TO_CONTRADICT = 0.6
_OVERLAP_TO_DISPUTE = 0.8
_TABLES = 3
_CERTAIN = 0.95
_PARTLY = 0.6
_PARTLY_AGAINST = 0.2


@dataclass(frozen=True)
class Calculation:
    """What code made of a claim. It is `certain` if it accounts for every word of it.

    `rivals` are passages from which code is as certain of the opposite.
    """

    holds: bool
    certain: bool
    passages: Group
    working: str
    rivals: Group = ()


def calculated(hearing: Hearing) -> Calculation | None:
    """The weightiest finding: a certain one before a partial one, and of two partial ones that against the claim."""
    if quoted := hearing.statement.quoted:
        return Calculation(holds=True, certain=True, passages=quoted, working="")
    found = [*_from_tables(hearing), *_from_flags(hearing), *_from_range(hearing)]
    against = tuple(passage for one in found if one.certain and not one.holds for passage in one.passages)
    if holding := next((one for one in found if one.certain and one.holds), None):
        return replace(holding, rivals=against)
    later = [hit for hit in hearing.hits if overlap(hearing.claim, hit) >= _OVERLAP_TO_CONTRADICT] if found else []
    standing = [one for one in found if not any(hearing.scope.supersedes(h, p) for h in later for p in one.passages)]
    return max(standing, key=lambda one: (one.certain, not one.holds), default=None)


def accusers(hearing: Hearing) -> list[Trial]:
    """The single passages on the claim's matter that the first judge held against it."""
    return [
        trial
        for trial in hearing.trials.values()
        if len(trial.group) == 1 and trial.first and trial.first.contradicted >= SURE
        if overlap(hearing.claim, trial.group[0]) >= _OVERLAP_TO_CONTRADICT
    ]


def disputes(claim: str, passage: Passage, supporting: Group) -> bool:
    """Whether a passage is near enough to a supported claim that its contradicting it would be a real disagreement."""
    if passage in supporting or overlap(claim, passage) < _OVERLAP_TO_DISPUTE:
        return False
    if passage.table is not None and any(passage.table == other.table for other in supporting):
        return False
    # A document seldom contradicts itself: there, another name means another matter.
    return passage.source != supporting[0].source or names(claim) <= set(terms(f"{passage.setting} {passage.reading}"))


def verdict(hearing: Hearing, by_code: Calculation | None, cut: float) -> Verified:
    """A claim counts as supported from the support `cut`."""
    statement, claim = hearing.statement, hearing.claim
    if by_code and by_code.certain:
        if by_code.holds:
            found = Verified(statement, "supported", _CERTAIN, by_code.passages, working=by_code.working)
            return with_rivals(found, by_code.rivals, hearing.scope.supersedes)
        return Verified(statement, "contradicted", opposing=by_code.passages, working=by_code.working)
    if any(len(group) == 1 and trial.first is None for group, trial in hearing.trials.items()):
        return Verified(statement, "not_checked", gap="It is too long for the judge. Split it into shorter sentences.")
    refuting = tuple(t.group[0] for t in accusers(hearing) if t.second is None or t.second.contradicted >= LIKELY)
    best, support = hearing.best, hearing.support
    # Reading several rows at once, a judge may join the name in one to the role in the next.
    if best and any(passage.cells and passage in refuting for passage in best.group):
        support = 0.0
    found = Verified(statement, "supported", support)
    if best:
        found = replace(found, supporting=best.group, signals=best.signals)
    if by_code and by_code.holds and support < _PARTLY:
        found = replace(found, support=_PARTLY, supporting=by_code.passages, working=by_code.working, signals=None)
    elif by_code and not by_code.holds:
        found = replace(found, support=min(support, _PARTLY_AGAINST), working=by_code.working, signals=None)
    if found.support < LIKELY and refuting:
        return replace(
            found, verdict="contradicted", supporting=(), opposing=refuting[:1], working=_clash(claim, refuting)
        )
    if found.support < cut:
        return replace(found, verdict="insufficient", supporting=(), gap=_gap(hearing))
    rivals = [passage for passage in refuting if disputes(claim, passage, found.supporting)]
    return with_rivals(found, rivals, hearing.scope.supersedes)


def with_rivals(found: Verified, rivals: Sequence[Passage], supersedes: Callable[[Passage, Passage], bool]) -> Verified:
    """Passages contradict a supported claim. They replace its evidence, or are replaced by it, or dispute it."""
    older = tuple(rival for rival in rivals if any(supersedes(own, rival) for own in found.supporting))
    if newer := tuple(r for r in rivals if r not in older and any(supersedes(r, own) for own in found.supporting)):
        return Verified(found.statement, "contradicted", opposing=newer, superseded=found.supporting)
    standing = tuple(rival for rival in rivals if rival not in older)
    return replace(
        found,
        verdict="disputed" if standing else "supported",
        opposing=standing,
        superseded=(*found.superseded, *older),
    )


def _clash(claim: str, refuting: Group) -> str:
    found = conflicts(claim, refuting[0].reading)
    return " ".join(f"The claim says {ours}, and the source {theirs}." for ours, theirs in found)


def _gap(hearing: Hearing) -> str:
    figures = min((trial.unmet for trial in hearing.trials.values()), key=len, default=[])
    if figures:
        return f"No passage on this subject states {', '.join(figures)}."
    return "No passage was found that says this."


def _from_tables(hearing: Hearing) -> Iterator[Calculation]:
    """The tables that a hit is in or stands before, or the only ones that there are."""
    material = hearing.scope.material
    if not material.tables:
        return
    from irisgate.deliberation import tables

    near = [other.table for hit in hearing.hits for other in material.around(hit, 2) if other.number >= hit.number]
    few = list(material.tables) if len(material.tables) <= _TABLES else []
    for table in [table for table in dict.fromkeys([*near, *few]) if table is not None][:_TABLES]:
        rows = material.tables[table]
        before = [p.reading for p in material.around(rows[0], 4) if p.number < rows[0].number and p.table is None]
        caption = " ".join(dict.fromkeys([rows[0].title, rows[0].heading, *before[:-1]]))
        if rows[0].source not in hearing.outside and (found := tables.settle(hearing.claim, rows, caption)):
            rest = f" No cell bears on: {' '.join(found.unexplained)}." if found.holds and found.unexplained else ""
            yield Calculation(found.holds, found.strength == "exact", found.rows, found.working + rest)


def _from_flags(hearing: Hearing) -> Iterator[Calculation]:
    for flag in named_flags(hearing.claim, hearing.record):
        if not flag.agrees:
            yield Calculation(
                False, flag.agrees is False, (flag.passage,), f'The record says "{flag.passage.reading}".'
            )


def _from_range(hearing: Hearing) -> Iterator[Calculation]:
    for group in hearing.around(hearing.hits):
        if not any(p.cells for p in group) and (holds := settle_range(hearing.claim, premise(group, ""))) is not None:
            yield Calculation(holds, True, group, f"{'Each' if holds else 'Not every'} figure is as the claim says.")
