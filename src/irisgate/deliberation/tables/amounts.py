"""Clauses that compare nothing: a cell's value, a limit, a sum, a mean, a share, a count, or what stands in a row."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from irisgate.deliberation.tables import vocabulary as v
from irisgate.deliberation.tables.clauses import Clause, Figure
from irisgate.deliberation.tables.grid import Cell, Grid
from irisgate.deliberation.tables.mentions import Mention
from irisgate.deliberation.tables.selection import (
    Outcome,
    alternatives,
    columns_of,
    commensurable,
    counter,
    fits,
    gives,
    is_among,
    outcome,
    pooled,
    quantified,
    result,
    rows_of,
    shown,
    without_exceptions,
)


def amounts(clause: Clause, grid: Grid) -> Outcome | None:
    counted = counter(clause, grid)
    figures = [figure for figure in clause.figures if figure not in (counted or ())]
    named, excepted = without_exceptions(clause)
    if not figures:
        return _count(clause, grid, counted) if counted and not excepted else None
    found = []
    for at, figure in enumerate(figures):
        own = _bound_to(figure, at, len(figures), named)
        if not (one := _figure(clause, grid, figure, own, excepted, counted)):
            return None
        found.append(one)
    if clause.negated():
        # That a figure is not in one of several cells says little.
        return replace(found[0], holds=not found[0].holds) if len(found) == 1 and found[0].sure else None
    return joined(found)


def joined(found: list[Outcome]) -> Outcome:
    """The first that fails, or all of them as one."""
    if failed := [one for one in found if not one.holds]:
        return max(failed, key=lambda one: one.sure)
    working = "; ".join(dict.fromkeys(one.working for one in found))
    rows, columns = [row for one in found for row in one.rows], [column for one in found for column in one.columns]
    return Outcome(True, working, rows, columns, all(one.sure for one in found))


def _bound_to(figure: Figure, at: int, figures: int, named: list[Mention]) -> list[Mention]:
    """Several figures go with as many alternatives in turn, or each with the nearest."""
    own = []
    for group in alternatives(named):
        if figures == 1:
            own += group
        elif len(group) == figures:
            own.append(group[at])
        else:
            own.append(min(group, key=lambda mention: max(mention.first - figure.last, figure.first - mention.last)))
    return own


def _figure(
    clause: Clause,
    grid: Grid,
    figure: Figure,
    named: list[Mention],
    excepted: list[Mention],
    counted: tuple[Figure, Figure | None] | None,
) -> Outcome | None:
    has_columns = any(mention.axis == "columns" for mention in named)
    columns = columns_of(named, grid) if has_columns else grid.measures
    cells = [cell for cell in grid.cells(rows_of(named, grid), columns) if not is_among(cell, excepted)]
    if not cells or not (named or len(columns) == 1):
        return None
    quantity = figure.quantity
    if quantity.kind == "date" and clause.before(figure.first) not in ("of", "was", "is", "de", "fue", "es"):
        return None
    mean, total = clause.take(v.MEAN), clause.take(v.SUM)
    if (mean or total) and len(cells) > 1 and not (grid.of_results and any(gives(cell, quantity) for cell in cells)):
        return _pool(clause, grid, cells, figure, counted, mean=mean)
    if len(cells) == 2 and commensurable(cells) and clause.take(v.GAP):
        gap = result(cells, abs(cells[0].size - cells[1].size))
        working = f"{' and '.join(_state(cell, grid) for cell in cells)} differ by {shown(gap.value)}"
        return None if (holds := gives(gap, quantity)) is None else outcome(holds, working, cells)
    if quantity.kind == "percent" and not grid.of_results and all(c.units[0].kind != "percent" for c in cells):
        return _share(clause, grid, cells, figure)
    if (
        grid.of_results
        and not has_columns
        and len(columns) > 1
        and (quantity.bound != "exact" or len(quantity.text) < 3)
    ):
        return None
    verdicts = [gives(cell, quantity) for cell in cells]
    if all(verdict is None for verdict in verdicts):
        return None
    passed = [cell for cell, verdict in zip(cells, verdicts, strict=True) if verdict]
    failed = [cell for cell, verdict in zip(cells, verdicts, strict=True) if not verdict]
    sure = (has_columns or len(columns) == 1) and (not quantity.unit or all(cell.units[0].name for cell in cells))
    if len(cells) == 1 and not counted:
        if clause.take(v.ONLY) and passed and quantity.bound != "exact":
            return _alone(grid, cells[0], figure, sure)
        return outcome(bool(passed), _state(cells[0], grid), cells, sure=sure)
    never = clause.find({"never", "nunca"}) is not None and not counted
    holds = bool(passed) if never else quantified(clause, len(passed), len(cells), counted)
    if holds is not None and not (grid.of_results and quantity.bound == "exact"):
        complete = len(cells) == len(rows_of(named, grid)) * len(columns) or bool(excepted)
        if counted and len(columns) > 1:
            return None
        telling = [*passed, *failed] if holds or counted or not failed or clause.find(v.NONE) is not None else failed
        working = f"{len(passed)} of {len(cells)} cells {_limit(figure)} ({_state(telling[0], grid)})"
        return outcome(holds, working, telling, sure=sure and complete) if complete or not holds or counted else None
    if not passed:
        several = len(columns) > 1 or len(cells) > 1
        if several and not grid.of_results and commensurable(cells) and gives(pooled(cells, mean=False), quantity):
            return (
                replace(found, sure=False) if (found := _pool(clause, grid, cells, figure, None, mean=False)) else None
            )
        working = f"none of {len(cells)} cells {_limit(figure).replace('are', 'is', 1)} ({_state(cells[0], grid)})"
        return outcome(False, working, cells, sure=False) if has_columns else None
    if not failed:
        return outcome(True, " and ".join(_state(cell, grid) for cell in cells[:3]), cells, sure=sure)
    for mention in (mention for group in alternatives(named) if len(group) > 1 for mention in group):
        if not grid.of_results and not any(is_among(cell, [mention]) for cell in passed):
            missed = [cell for cell in failed if is_among(cell, [mention])] or failed
            return outcome(False, _state(missed[0], grid), missed, sure=sure)
    if not grid.of_results and not any(mention.axis == "rows" for mention in named):
        return None
    if quantity.bound not in ("exact", "about") and 2 * len(passed) <= len(cells):
        return None
    return outcome(True, _state(passed[0], grid), passed, sure=False)


def _state(cell: Cell, grid: Grid) -> str:
    return f"{grid.name(cell.row)}: {grid.show(cell)}"


def _limit(figure: Figure) -> str:
    bound = {"exact": "", "range": "within "}.get(figure.quantity.bound, figure.quantity.bound.replace("_", " ") + " ")
    return f"are {bound}{figure.quantity.text}"


def _alone(grid: Grid, cell: Cell, figure: Figure, sure: bool) -> Outcome:
    """For a clause such as "only South is above 150"."""
    others = [c for c in grid.cells(grid.body, [cell.column]) if c != cell and gives(c, figure.quantity)]
    working = _state(others[0], grid) + " too" if others else f"{_state(cell, grid)}, and no other row"
    return outcome(not others, working, [*others[:1], cell], sure=sure)


def _pool(
    clause: Clause,
    grid: Grid,
    cells: list[Cell],
    figure: Figure,
    counted: tuple[Figure, Figure | None] | None,
    *,
    mean: bool,
) -> Outcome | None:
    cells = [cell for cell in cells if not grid.is_total(cell.column)] or cells
    columns = sorted({cell.column for cell in cells})
    measures = {v.MEASURES.intersection(grid.header_keys[column]) for column in columns}
    if not commensurable(cells) or (len(measures) > 1 and not grid.of_results):
        return None
    if counted and not fits(Decimal(len(cells)), counted[0].quantity):
        return None
    clause.take(v.EVERY)
    pool = pooled(cells, mean=mean)
    if (holds := gives(pool, figure.quantity)) is None:
        return None
    headers = " and ".join(grid.headers[column] for column in columns[:4])
    working = f"the {'mean' if mean else 'sum'} of {len(cells)} cells in {headers} is {shown(pool.value)}"
    return outcome(holds, working, cells, sure=not figure.quantity.unit or bool(pool.units[0].name))


def _share(clause: Clause, grid: Grid, cells: list[Cell], figure: Figure) -> Outcome | None:
    """A part of its column's sum."""
    columns = sorted({cell.column for cell in cells})
    whole = grid.cells(grid.body, columns)
    if len(columns) > 1 or clause.text(figure.last) not in ("of", "de", "del") or not commensurable(whole):
        return None
    if len(cells) == len(whole) or any(mention.axis == "rows" for mention in clause.named(figure.last)):
        return None
    part, total = pooled(cells, mean=False), pooled(whole, mean=False)
    if not total.size:
        return None
    share = 100 * part.size / total.size
    working = f"{grid.name(cells[0].row)}: {shown(part.value)} of {shown(total.value)} is {shown(share)}%"
    return outcome(fits(share, figure.quantity), f"{working} of {grid.headers[columns[0]]}", [*cells, *whole])


def _count(clause: Clause, grid: Grid, counted: tuple[Figure, Figure | None]) -> Outcome | None:
    named = clause.named()
    if grid.of_results or clause.negated() or any(mention.axis == "columns" for mention in named):
        return None
    rows, everyone = rows_of(named, grid), grid.body
    headings = [
        m for m in clause.mentions if m.axis == "heading" and 0 <= m.first - (counted[1] or counted[0]).last <= 2
    ]
    column = min(headings[0].members) if headings else None
    passed, count = (
        len(some) if column is None else len({grid.texts[row][column] for row in some} - {""})
        for some in (rows, everyone)
    )
    clause.take(v.SUM)
    holds = bool(quantified(clause, passed, count, counted))
    what = "rows" if column is None else f"different entries in {grid.headers[column]}"
    names = " and ".join(clause.written(m.first, m.last) for m in named)
    return Outcome(holds, f"the table has {passed} {what}" + (f" with {names}" if names else ""), rows or everyone, [])


def membership(clause: Clause, grid: Grid) -> Outcome | None:
    """Whether names from different columns stand in one row: "Ana works in Sales"."""
    named = clause.named()
    if grid.of_results or not named or any(mention.axis == "columns" for mention in named):
        return None
    for heading in (mention for mention in clause.mentions if mention.axis == "heading"):
        # In "Ana's manager" and "the tenant of 2B", the name is not what stands under the heading.
        owners = [
            mention
            for mention in named
            if (clause.text(mention.last) == "s" and mention.last + 1 == heading.first)
            or (clause.text(heading.last) in ("of", "de", "del") and 0 < mention.first - heading.last <= 3)
        ]
        column = min(heading.members)
        values = [m for m in named if m not in owners[:1] and (m.column == column or column in m.elsewhere)]
        if not values and (owners or clause.find(v.EVERY | v.NONE | v.MOST) is None):
            return None
        named = [replace(m, elsewhere={}) if m in owners[:1] else m for m in named]
        if values and (moved := values[-1]).column != column and moved in named:
            named[named.index(moved)] = replace(moved, members=moved.elsewhere[column], column=column, elsewhere={})
    groups = alternatives(named)
    if len(groups) == 1 and len(groups[0]) == 1:
        rows = rows_of(named, grid)
        if (holds := quantified(clause, len(rows), len(grid.body), None)) is None:
            return None
        working = f"{len(rows)} of {len(grid.body)} rows have {grid.texts[rows[0]][named[0].column]}"
        return Outcome(holds != clause.negated(), working, [*sorted(set(grid.body) - set(rows))[:1], *rows], [])
    rows = rows_of(named, grid)
    if len({group[0].column for group in groups}) < 2 or (not rows and any(m.elsewhere for m in named)):
        return None
    if sum(len(group) > 1 for group in groups) > 1:
        return _in_turn(groups, grid) if not clause.negated() else None
    missing = [mention for group in groups for mention in group if mention.members.isdisjoint(rows)]
    row = min((missing[0] if rows else min(named, key=lambda m: len(m.members))).members) if missing else rows[0]
    if clause.negated() and any(len(group) > 1 for group in groups):
        return None
    return Outcome(bool(missing) == clause.negated(), _in_one_row(row, named, grid), [row, *rows], [])


def _in_turn(groups: list[list[Mention]], grid: Grid) -> Outcome | None:
    """For a clause such as "Ana is in Sales and Pia is in Support"."""
    if len({len(group) for group in groups}) > 1:
        return None
    found = []
    for named in zip(*groups, strict=True):
        rows = rows_of(named, grid)
        row = rows[0] if rows else min(named[0].members)
        found.append(Outcome(bool(rows), _in_one_row(row, named, grid), [row], []))
    return joined(found)


def _in_one_row(row: int, named: Sequence[Mention], grid: Grid) -> str:
    columns = dict.fromkeys(mention.column for mention in named)
    return "in one row, " + ", ".join(f"{grid.headers[c]} is {grid.texts[row][c] or 'empty'}" for c in columns)
