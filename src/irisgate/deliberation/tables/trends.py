"""Clauses about a whole series: one thing grows with another, rose in every period, or rose the most."""

import re
from collections import defaultdict
from decimal import Decimal
from itertools import pairwise

from irisgate.deliberation.tables import vocabulary as v
from irisgate.deliberation.tables.clauses import Clause
from irisgate.deliberation.tables.grid import Cell, Grid
from irisgate.deliberation.tables.mentions import Mention
from irisgate.deliberation.tables.pairing import Pair, lead, paired, period, periods
from irisgate.deliberation.tables.selection import Outcome, columns_of, commensurable, outcome, rows_of

_PERIODS = frozenset(v.keys("year quarter month week period ano trimestre mes semana"))
_STEADILY = frozenset(v.keys("steadily continuously consistently constantly constantemente"))
_SETTING = re.compile(r"(?<![\w.])\d+(?:\.\d+)?(?![\w.])")


def is_steady(clause: Clause) -> bool:
    """Whether the clause says "every quarter" or "steadily"."""
    every = clause.find(v.EVERY)
    each = every is not None and any(word.key in _PERIODS for word in clause.words[every + 1 : every + 3])
    changes = any(cue.kind == "change" for cue in clause.cues.values())
    return changes and (each or clause.find(_STEADILY) is not None)


def steady(clause: Clause, grid: Grid, at: int) -> Outcome | None:
    """Each period against the one before it, in a single series."""
    named = clause.named()
    cells = grid.cells(rows_of(named, grid), columns_of(named, grid))
    when = {cell: period(grid.headers[cell.column]) or _period_of(cell.row, grid) for cell in cells}
    if len(cells) < 2 or len(set(when.values()) - {()}) < len(cells) or clause.figures or not commensurable(cells):
        return None
    if any(period(clause.text(place)) for place in range(clause.first, clause.last)) or clause.cues[at].merit:
        return None
    clause.take(v.EVERY | _PERIODS | _STEADILY)
    steps = [(later, earlier) for earlier, later in pairwise(sorted(cells, key=when.__getitem__))]
    against = [step for step in steps if lead(step, clause.cues[at], grid) <= 0]
    return _finding(clause, grid, steps, against, holds=not against, sure=True)


def _period_of(row: int, grid: Grid) -> tuple[int, ...]:
    return period(" ".join(grid.texts[row][column] for column in grid.labels))


def growth(clause: Clause, grid: Grid) -> Outcome | None:
    """Who rose or fell more, or most. The change and the percent change must agree."""
    [at], [degree] = (
        [place for place, cue in clause.cues.items() if (cue.kind == "change") == changes] for changes in (True, False)
    )
    named = clause.named()
    things = [m for m in named if m.axis == "rows" and not period(grid.texts[min(m.members)][m.column])]
    scope = [mention for mention in named if mention not in things]
    top = clause.cues[degree].kind == "top"
    if len(things) != (1 if top else 2) or clause.figures or clause.cues[at].merit or clause.negated():
        return None
    if not (span := periods(scope, grid)):
        return None
    late, early = span
    pairs = [pair for pair in paired([*scope, late], [early], grid) if pair[1].size > 0]
    own = [pair for pair in pairs if pair[0].row in things[0].members]
    others = [
        pair for pair in pairs if pair[0].row not in things[0].members and (top or pair[0].row in things[1].members)
    ]
    if len(own) != 1 or not others or (not top and len(others) > 1) or not commensurable(cell for cell, _ in pairs):
        return None
    way, verdicts = clause.cues[at].sign * clause.cues[degree].sign, []
    for relative in (False, True):
        moves = [way * (one.size - other.size) / (other.size if relative else 1) for one, other in (*own, *others)]
        verdicts.append(moves[0] > max(moves[1:]) and lead(own[0], clause.cues[at], grid) > 0)
    if verdicts[0] != verdicts[1]:
        return None
    clause.used.update((at, degree))
    rival = others[moves.index(max(moves[1:]), 1) - 1]
    states = [
        f"{grid.name(one.row)} went from {grid.show(other)} to {grid.show(one)}" for one, other in (own[0], rival)
    ]
    cells = [cell for pair in (own[0], rival, *others) for cell in pair]
    return outcome(verdicts[0], ", and ".join(states), cells, sure=not late.loose)


def compares_changes(clause: Clause) -> bool:
    return sorted(cue.kind for cue in clause.cues.values()) in (["change", "than"], ["change", "top"])


def driver(clause: Clause, grid: Grid) -> tuple[int, Mention, dict[int, Decimal]] | None:
    """In "more heads improve accuracy": the place of "more", the mention of heads, and each row's number of them."""
    for mention in clause.mentions:
        sizes = _sizes(mention, grid)
        if len(set(sizes.values())) < 3:
            continue
        for at in range(max(clause.first, mention.first - 5), min(clause.last, mention.last + 2)):
            cue = v.CUES.get(clause.text(at))
            if cue and cue.kind in ("than", "change") and not cue.merit and set(clause.cues) - {at}:
                return at, mention, sizes
    return None


def _sizes(mention: Mention, grid: Grid) -> dict[int, Decimal]:
    if mention.axis == "columns":
        return {}
    column, rows = (min(mention.members), grid.body) if mention.axis == "heading" else (mention.column, mention.members)
    found = {row: _SETTING.findall(grid.texts[row][column]) for row in rows}
    return {row: Decimal(numbers[0]) for row, numbers in found.items() if len(numbers) == 1}


def trend(clause: Clause, grid: Grid, driven: tuple[int, Mention, dict[int, Decimal]]) -> Outcome | None:
    """Whether most steps of a setting move the scores as the clause says."""
    place, setting, sizes = driven
    at = max((at for at in clause.cues if at != place), key=lambda at: clause.cues[at].merit)
    if clause.cues[at].kind not in ("than", "change") or clause.figures:
        return None
    clause.used.update((at, place))
    named = [mention for mention in clause.named() if mention is not setting]
    series: dict[tuple[int | str, ...], list[Cell]] = defaultdict(list)
    own = min(setting.members) if setting.axis == "heading" else setting.column
    for cell in grid.cells([row for row in rows_of(named, grid) if row in sizes], columns_of(named, grid)):
        series[cell.column, *(grid.texts[cell.row][column] for column in grid.labels if column != own)].append(cell)
    way = v.CUES[clause.text(place)].sign
    steps = [
        (later, earlier)
        for cells in series.values()
        for earlier, later in pairwise(sorted(cells, key=lambda cell: way * sizes[cell.row]))
    ]
    against = [step for step in steps if lead(step, clause.cues[at], grid) <= 0]
    if not steps or len(steps) < 3 * len(against) < 2 * len(steps):
        return None
    return _finding(clause, grid, steps, against, holds=2 * len(against) < len(steps), sure=False)


def _finding(clause: Clause, grid: Grid, steps: list[Pair], against: list[Pair], *, holds: bool, sure: bool) -> Outcome:
    later, earlier = min(steps, key=set(against).__contains__) if holds else against[0]
    states = [f"{grid.show(cell)} ({grid.name(cell.row)})" for cell in (earlier, later)]
    working = f"{len(steps) - len(against)} of {len(steps)} steps go that way; one is from {states[0]} to {states[1]}"
    cells = [earlier, later, *(cell for step in steps for cell in step)]
    return outcome(holds != clause.negated(), working, cells, sure=sure)
