"""Clauses that say which is the highest, the lowest, the best or the worst."""

from collections import Counter, defaultdict

from irisgate.deliberation.tables import vocabulary as v
from irisgate.deliberation.tables.clauses import Clause, is_measure
from irisgate.deliberation.tables.grid import Cell, Grid
from irisgate.deliberation.tables.mentions import Mention
from irisgate.deliberation.tables.pairing import lead, merit, period, subject
from irisgate.deliberation.tables.selection import (
    Outcome,
    alternatives,
    columns_of,
    commensurable,
    counter,
    gives,
    is_among,
    outcome,
    pooled,
    quantified,
    rows_of,
    shown,
    without_exceptions,
)

# The candidate's cells, and all that compete, the leader first.
_Contest = tuple[list[Cell], list[Cell]]
_IS = ("is", "was", "were", "are")


def rank(clause: Clause, grid: Grid, at: int) -> Outcome | None:
    cue = clause.cues[at]
    named, excepted = without_exceptions(clause)
    place = v.RANKS.get(clause.text(at - 1)) or v.RANKS.get(clause.text(at - 2)) or 1
    clause.take(v.RANKS if place > 1 else ())
    counted = counter(clause, grid)
    figures = [figure for figure in clause.figures if figure not in (counted or ())]
    main = _candidate(clause, named, grid, at)
    chosen = next((group for group in alternatives(named) if main in group), [])
    if not chosen and not figures:
        return None
    scope = [mention for mention in named if mention not in chosen]
    mean, total = not grid.of_results and clause.take(v.MEAN), not grid.of_results and clause.take(v.SUM)
    contests = []
    for field in _fields(main, scope, grid):
        field = [cell for cell in field if not is_among(cell, excepted)]
        if main and (mean or total):
            field = _pooled(field, main, grid, mean=mean)
        if len(field) < 2 or not commensurable(field):
            continue
        pair = (field[0], field[-1])
        if cue.merit and not grid.of_results and not merit(pair, grid):
            return None
        way = lead((pair[0]._replace(size=pair[1].size + 1), pair[1]), cue, grid)
        field.sort(key=lambda cell: -way * cell.size)
        own = [cell for cell in field if is_among(cell, chosen)] if chosen else field[place - 1 : place]
        if own and len(field) >= place and len(own) < len(field):
            contests.append((own, field))
    if not contests:
        return None
    several = len(chosen) if not grid.of_results and len(chosen) > 1 else 1
    won = [
        (own, field)
        for own, field in contests
        if [cell.size for cell in own[:several]] == [cell.size for cell in field[place - 1 : place - 1 + several]]
    ]
    holds = quantified(clause, len(won), len(contests), counted) if len(contests) > 1 else None
    clause.take(v.EVERY)
    settled = holds is not None or len(won) in (0, len(contests))
    if holds is None:
        if not settled and not grid.of_results:
            return None
        holds = 2 * len(won) >= len(contests) or _leads_on_the_whole(contests, won, main, grid)
    own, field = won[0] if won and holds else next(iter(_lost(contests, won)), contests[0])
    if not grid.of_results and len(own) > several and not _also_by_sum(field, main, grid, holds):
        return None
    for figure in figures if holds or grid.of_results else ():
        fitting = [contest for contest in won if gives(contest[0][0], figure.quantity)]
        holds, (own, field) = bool(fitting), fitting[0] if fitting else (own, field)
    if clause.negated():
        if grid.of_results and won and not holds:
            return None
        holds = not holds
    mine = set(own)
    rival = next(cell for cell in field if cell not in mine)
    tied = rival.size == own[0].size
    one, other = (_state(cell, main, grid, pooled=mean or total) for cell in (own[0], rival))
    position = 1 + sum(cell.size != own[0].size for cell in field[: field.index(own[0])])
    working = f"{one} ranks {position} of {len(field)} for “{clause.text(at)}”, beside {other}"
    if len(contests) > 1:
        working += f", and leads in {len(won)} of {len(contests)} such rankings"
    return outcome(holds, working, [own[0], rival, *field], sure=settled and not tied and len(own) == several)


def _lost(contests: list[_Contest], won: list[_Contest]) -> list[_Contest]:
    leaders = {own[0] for own, _ in won}
    return [contest for contest in contests if contest[0][0] not in leaders]


def _leads_on_the_whole(contests: list[_Contest], won: list[_Contest], main: Mention | None, grid: Grid) -> bool:
    """Whether the candidate wins the column that sums up the others, or wins more often than anything else."""
    if not main or not won:
        return False
    if any(grid.is_total(own[0].column) for own, _ in won):
        return True
    winners = [field[0] for _, field in _lost(contests, won)]
    others = Counter(grid.texts[cell.row][main.column] if main.axis == "rows" else cell.column for cell in winners)
    return len(won) >= max(others.values())


def _candidate(clause: Clause, named: list[Mention], grid: Grid, at: int) -> Mention | None:
    """What is said to lead: South in "South was highest in Q1", but Q1 in "revenue in the South was highest in Q1"."""
    before, after = [m for m in named if m.first < at], [m for m in named if m.first > at]
    things = [mention for mention in after if not is_measure(clause, mention)]
    measured = any(is_measure(clause, mention) for mention in before)
    own = clause.text(at - 1) in ("its", "their", "su", "s") or clause.text(at) == "peaked"
    if things and not grid.of_results and (own or (measured and clause.before(at) in _IS and at + 1 in clause.free)):
        return things[-1]
    verb = clause.find({*map(v.key, _IS), "es", "fue"}, at)
    if verb is not None and (following := [mention for mention in things if mention.first > verb]):
        leading = subject(clause, before, grid)
        if not leading or clause.text(verb + 1) != "in" or not grid.of_results:
            return leading if leading and not grid.of_results and clause.find(_IS, end=at) is not None else following[0]
    if verb is not None and not before and any(figure.first > verb for figure in clause.figures):
        return None
    if before and not grid.of_results:
        free = [m for m in before if v.key(clause.before(m.first)) not in v.PLACES and not is_measure(clause, m)]
        return next(iter(free), None) or subject(clause, before, grid)
    return subject(clause, before, grid) or subject(clause, after, grid)


def _fields(main: Mention | None, scope: list[Mention], grid: Grid) -> list[list[Cell]]:
    """Each set of cells that compete."""
    rows, columns = rows_of(scope, grid), columns_of(scope, grid)
    if main and main.axis == "columns":
        fields = []
        for column in [column for column in sorted(main.members) if column in columns]:
            others = [c for c in columns if c not in main.members and not grid.is_total(c)]
            shared = {c: len(set(grid.header_keys[c]) & set(grid.header_keys[column])) for c in others}
            peers = [c for c in others if shared[c] == max(shared.values())]
            peers = [c for c in peers if bool(period(grid.headers[c])) == bool(period(grid.headers[column]))]
            fields += [grid.cells([row], [column, *peers]) for row in rows]
        return fields
    groups = defaultdict(list)
    rows = [row for row in rows if row not in grid.ceilings or (main and row in main.members)]
    context = _context(main, rows, grid) if main and grid.of_results else []
    for row in rows:
        groups[tuple(grid.texts[row][column] for column in context)].append(row)
    return [grid.cells(group, [column]) for group in groups.values() for column in columns]


def _context(main: Mention, rows: list[int], grid: Grid) -> list[int]:
    """The columns, such as a data set, under each of whose names the candidate runs again."""
    own = [row for row in rows if row in main.members]
    return [c for c in grid.labels if c != main.column and len({grid.texts[row][c] for row in own}) > 1]


def _pooled(field: list[Cell], main: Mention, grid: Grid, *, mean: bool) -> list[Cell]:
    if main.axis != "rows" or not commensurable(field):
        return []
    groups = defaultdict(list)
    for cell in field:
        groups[grid.texts[cell.row][main.column]].append(cell)
    return [pooled(cells, mean=mean) for cells in groups.values()]


def _also_by_sum(field: list[Cell], main: Mention | None, grid: Grid, holds: bool) -> bool:
    """A name with several rows can lead by its best row or by its sum. Both must give the same answer."""
    sums = _pooled(field, main, grid, mean=False) if main else []
    if not sums or not main:
        return False
    first = (max if field[0].size > field[-1].size else min)(sums, key=lambda cell: cell.size)
    return (first.row in main.members) == holds


def _state(cell: Cell, main: Mention | None, grid: Grid, *, pooled: bool) -> str:
    if pooled and main:
        return f"{grid.texts[cell.row][main.column]} ({shown(cell.value)} in {grid.headers[cell.column]})"
    return f"{grid.name(cell.row)} ({grid.show(cell)})"
