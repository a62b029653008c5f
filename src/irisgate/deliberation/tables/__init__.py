"""Settling a claim about a table by looking up and comparing its cells.

Invariants: a finding rests on cells that were read, and names them; a finding is "exact" only where every word of the
claim is accounted for; a figure or a measure that the table does not account for never passes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from irisgate.deliberation.tables import vocabulary as v
from irisgate.deliberation.tables.amounts import amounts, joined, membership
from irisgate.deliberation.tables.clauses import Clause, clauses
from irisgate.deliberation.tables.comparing import compare
from irisgate.deliberation.tables.grid import Grid, bare
from irisgate.deliberation.tables.leftovers import is_about_something_else, unexplained
from irisgate.deliberation.tables.ranking import rank
from irisgate.deliberation.tables.selection import Outcome
from irisgate.deliberation.tables.subjects import main_cue, supply
from irisgate.deliberation.tables.trends import compares_changes, driver, growth, is_steady, steady, trend
from irisgate.documents.document import Passage
from irisgate.documents.quantities import Quantity

__all__ = ["Finding", "settle"]

_LONGEST_CLAIM = 1000
_MOST_ROWS = 12
_MOST_LEFT_OVER = 8


@dataclass(frozen=True, slots=True)
class Finding:
    """`rows` are at most twelve, the most telling first. `unexplained` are the claim's words that no cell bears on."""

    holds: bool
    strength: Literal["exact", "partial"]
    rows: tuple[Passage, ...]
    working: str
    unexplained: tuple[str, ...] = ()


def settle(claim: str, rows: Sequence[Passage], caption: str) -> Finding | None:
    """What the rows of one table say to a claim, or None where code cannot tell."""
    if len(claim) > _LONGEST_CLAIM or claim.rstrip().endswith("?") or not (grid := Grid(rows, caption)).body:
        return None
    found: list[Outcome] = []
    left_over: list[str] = []
    earlier: Clause | None = None
    unchecked = False
    for clause in clauses(bare(claim), grid):
        if clause.cues or clause.figures:
            supply(clause, earlier, grid)
        one = _settle(clause, grid)
        words = unexplained(clause, grid)
        if one and not is_about_something_else(clause, one, words, grid) and (one := _weighed(clause, one, words)):
            found.append(one)
        else:
            words = [at for at in range(clause.first, clause.last) if clause.words[at].key not in v.GLUE]
            unchecked |= any(not _is_in_table(figure.quantity, grid) for figure in clause.figures)
            # Results come with their interpretation, which no table holds. Elsewhere, another clause is another fact.
            unchecked |= bool(words) and not grid.of_results
        left_over += [clause.written(at, at + 1) for at in words]
        earlier = clause if clause.named() else earlier
    if not found or ((whole := joined(found)).holds and (unchecked or len(left_over) > _MOST_LEFT_OVER)):
        return None
    exact = whole.sure and not (whole.holds and left_over)
    passages = tuple(grid.passages[row] for row in list(dict.fromkeys(whole.rows))[:_MOST_ROWS])
    working = whole.working[0].upper() + whole.working[1:] + "."
    return Finding(whole.holds, "exact" if exact else "partial", passages, working, tuple(left_over))


def _settle(clause: Clause, grid: Grid) -> Outcome | None:
    if not clause.cues:
        return amounts(clause, grid) if clause.figures else membership(clause, grid)
    if grid.of_results and (driven := driver(clause, grid)):
        return trend(clause, grid, driven)
    if not grid.of_results and compares_changes(clause):
        return growth(clause, grid)
    at = main_cue(clause)
    clause.used.add(at)
    if is_steady(clause) and not grid.of_results:
        return steady(clause, grid, at)
    return rank(clause, grid, at) if clause.cues[at].kind == "top" else compare(clause, grid, at)


def _is_in_table(quantity: Quantity, grid: Grid) -> bool:
    """Whether a figure that could not be placed at least stands in a table of results."""
    return grid.of_results and any(
        abs(cell.value) in quantity.values for cell in grid.cells(range(len(grid.texts)), grid.measures)
    )


def _weighed(clause: Clause, one: Outcome, words: list[int]) -> Outcome | None:
    """A guess at which row is meant may support a claim that names it as a winner, and can refute nothing."""
    if any(mention.guessed for mention in clause.mentions):
        if not one.holds or clause.negated():
            return None
        one = replace(one, working=f"taking the last entry for the authors' own, {one.working}")
    return replace(one, sure=one.sure and not words and not any(mention.loose for mention in clause.mentions))
