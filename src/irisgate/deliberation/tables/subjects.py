"""What a clause is about where it does not say so itself."""

import re

from irisgate.deliberation.tables import vocabulary as v
from irisgate.deliberation.tables.clauses import Clause
from irisgate.deliberation.tables.grid import Grid
from irisgate.deliberation.tables.mentions import Mention, own_system
from irisgate.deliberation.tables.pairing import completed, sides, subject
from irisgate.deliberation.tables.selection import columns_of, counter

# A clause that opens with one of these comments on the one before, and has a subject of its own.
_COMMENTS = ("showing", "indicating", "suggesting", "demonstrating", "because", "since", "porque")


def main_cue(clause: Clause) -> int:
    """In "our best model beats the strongest baseline", it is "beats"."""

    def weight(at: int) -> tuple[bool, bool, bool, bool]:
        kind = clause.cues[at].kind
        pivoted = kind == "beats" or (kind != "top" and clause.find(v.PIVOTS, at) is not None)
        describes = clause.before(at) in ("over", "than", "upon") or (kind == "top" and len(clause.cues) > 1)
        return not describes, pivoted, not clause.text(at).endswith("ing"), at + 1 not in clause.cues

    return max(clause.cues, key=weight)


def _subjects(clause: Clause) -> list[Mention]:
    """The mentions of a clause, but for what it compares with."""
    at = main_cue(clause) if clause.cues else None
    return clause.named() if at is None or clause.cues[at].kind == "top" else sides(clause, clause.named(), at)[0]


def supply(clause: Clause, earlier: Clause | None, grid: Grid) -> None:
    """Add what the clause takes over from the one before, and in a paper the system that it leaves unnamed."""
    if earlier and clause.text(clause.first) not in _COMMENTS:
        own, theirs = _subjects(clause), _subjects(earlier)
        clause.mentions[:0] = [mention for mention in completed(own, theirs) if mention not in own]
        if not any(mention.axis == "rows" for mention in own):
            others = [m for m in earlier.named() if m not in theirs and earlier.before(m.first) not in v.PLACES]
            clause.rivals = [mention for mention in others if mention.axis == "rows"] or earlier.rivals
    if not grid.of_results:
        clause.mentions[:0] = _total(clause, grid)
    elif not subject(clause, _subjects(clause), grid):
        clause.mentions[:0] = _by_score(clause, grid) or _by_pronoun(clause, grid)


def _total(clause: Clause, grid: Grid) -> list[Mention]:
    """A clause that names no row, and counts none, is about the row of totals."""
    totals = [row for row in grid.totals if grid.name(row).lower() in ("total", "grand total", "totals")]
    picks = clause.find(v.EVERY | v.NONE | v.MOST | v.SOME | v.MEAN) is not None or bool(counter(clause, grid))
    picks = picks or any(cue.kind == "top" for cue in clause.cues.values())
    if len(totals) != 1 or picks or any(mention.axis != "columns" for mention in clause.mentions):
        return []
    return [Mention(clause.first, clause.first, "rows", frozenset(totals), grid.labels[0])]


def _by_score(clause: Clause, grid: Grid) -> list[Mention]:
    """The one row that has the clause's score."""
    for figure in clause.figures:
        if figure.quantity.bound == "exact" and len(re.sub(r"\D", "", figure.quantity.text).lstrip("0")) >= 3:
            cells = grid.cells(grid.body, columns_of(clause.named(), grid))
            rows = frozenset(cell.row for cell in cells if cell.value in figure.quantity.values)
            if len(rows) == 1:
                return [Mention(clause.first, clause.first, "rows", rows, grid.labels[0], loose=True)]
    return []


def _by_pronoun(clause: Clause, grid: Grid) -> list[Mention]:
    """In a paper, "it" and "the model" are the authors' own."""
    end = min(clause.cues, default=clause.first)
    for at in range(max(clause.first, end - 5), end):
        generic = clause.words[at].key in v.SYSTEMS and clause.text(at - 1) in ("the", "this")
        if (generic or clause.text(at) in ("it", "we")) and (own := own_system(grid, at)):
            return [] if any(m.axis == own.axis and m.members & own.members for m in clause.named()) else [own]
    return []
