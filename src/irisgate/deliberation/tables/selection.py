"""The cells that some mentions select, and what comes of looking at them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from irisgate.deliberation.matching import keeps_to, rounds
from irisgate.deliberation.tables import vocabulary as v
from irisgate.deliberation.tables.clauses import Clause, Figure
from irisgate.deliberation.tables.grid import Cell, Grid
from irisgate.deliberation.tables.mentions import Mention
from irisgate.documents.quantities import Quantity


@dataclass(frozen=True, slots=True)
class Outcome:
    """The `rows` that decide it come most telling first. It is `sure` where the claim left nothing to choose."""

    holds: bool
    working: str
    rows: Sequence[int]
    columns: Sequence[int]
    sure: bool = True


def outcome(holds: bool, working: str, cells: Sequence[Cell], *, sure: bool = True) -> Outcome:
    return Outcome(holds, working, [cell.row for cell in cells], sorted({cell.column for cell in cells}), sure)


def exclusive(one: Mention, other: Mention) -> bool:
    """Whether two mentions are alternatives, as North and South are, or Q1 and Q2."""
    return one.axis == other.axis and one.members.isdisjoint(other.members)


def alternatives(named: Iterable[Mention]) -> list[list[Mention]]:
    """The mentions in groups of alternatives. A cell must be in one of each group."""
    groups: list[list[Mention]] = []
    for mention in named:
        for group in groups:
            if group[0].column == mention.column and all(exclusive(mention, other) for other in group):
                group.append(mention)
                break
        else:
            groups.append([mention])
    return groups


def rows_of(named: Iterable[Mention], grid: Grid) -> list[int]:
    chosen = _common([mention for mention in named if mention.axis == "rows"], grid)
    if chosen is None:
        return grid.body
    return sorted(chosen.intersection(grid.body) or chosen)


def columns_of(named: Iterable[Mention], grid: Grid) -> list[int]:
    chosen = _common([mention for mention in named if mention.axis == "columns"], grid)
    return grid.main_measures if chosen is None else sorted(chosen)


def _common(named: list[Mention], grid: Grid) -> set[int] | None:
    chosen: set[int] | None = None
    for group in alternatives(sorted(named, key=lambda mention: mention.loose)):
        members = {member for mention in group for member in mention.members}
        # Papers use the words of their tables in passing, so there a mention that leaves nothing is set aside.
        chosen = members if chosen is None else (chosen & members) or (chosen if grid.of_results else set())
    return chosen


def without_exceptions(clause: Clause) -> tuple[list[Mention], list[Mention]]:
    """The mentions of a clause, and those that it excepts."""
    at = clause.find(v.EXCEPT | {"but"}, clause.first + 1)
    at = next((place for place in clause.free if (clause.text(place), clause.text(place + 1)) == ("other", "than")), at)
    if at is None or not (following := clause.named(at)):
        return clause.named(), []
    clause.used.add(at)
    excepted = next(group for group in alternatives(following) if following[0] in group)
    return [mention for mention in clause.named() if mention not in excepted], excepted


def is_among(cell: Cell, named: list[Mention]) -> bool:
    return any((cell.row if mention.axis == "rows" else cell.column) in mention.members for mention in named)


def commensurable(cells: Iterable[Cell]) -> bool:
    """Euros and dollars can be neither added nor ranked."""
    return len({cell.units[0].base for cell in cells} - {""}) <= 1


def gives(cell: Cell, quantity: Quantity) -> bool | None:
    """Whether a cell, or a result made to look like one, is what the quantity says. None where units differ in kind."""
    if not quantity.values:
        return None
    if not quantity.unit or not cell.units[0].name:
        values = [cell.size / cell.units[0].size]
        if not quantity.unit and not quantity.scale and quantity.bound == "exact":
            values.append(cell.value)
        if quantity.kind == "percent" and abs(cell.value) <= 1:
            values.append(100 * cell.value)
        return any(fits(value, quantity) for value in values)
    for unit in quantity.units:
        if any(unit.base == other.base for other in cell.units):
            return fits(cell.size / unit.size, quantity)
    return False if quantity.kind == cell.units[0].kind == "money" and quantity.bound == "exact" else None


def fits(value: Decimal, quantity: Quantity) -> bool:
    """Whether a value is the stated one, honestly rounded, or lies within the stated bound."""
    if quantity.bound in ("exact", "about"):
        loosely = quantity.bound == "about"
        return any(value == shown or _rounded(value, shown, loosely) for shown in quantity.values)
    edge = _nearest(quantity.values, value)
    if quantity.upper:
        return edge <= value <= _nearest(quantity.upper.values, value)
    return keeps_to(value, quantity.bound, edge)


def _rounded(value: Decimal, shown: Decimal, loosely: bool) -> bool:
    """In a table, 50,000 is not 52,000 unless the claim says "about"."""
    if loosely:
        return rounds(value, shown, loosely=True)
    error = abs(value - shown)
    return 2 * error <= Decimal(1).scaleb(int(shown.as_tuple().exponent)) and 5 * error <= abs(shown)


def _nearest(readings: Sequence[Decimal], value: Decimal) -> Decimal:
    """Of 1.5 and 1,500, a limit is the one of the value's size."""
    return min(readings, key=lambda reading: max(abs(reading), abs(value)) / (min(abs(reading), abs(value)) or 1))


def result(cells: Sequence[Cell], size: Decimal) -> Cell:
    """A sum, mean or difference in the unit and scale of the cells that it comes from."""
    model = next((cell for cell in cells if cell.size), cells[0])
    return model._replace(value=size * model.value / model.size if model.size else size, size=size)


def pooled(cells: Sequence[Cell], *, mean: bool) -> Cell:
    total = sum((cell.size for cell in cells), Decimal(0))
    return result(cells, total / len(cells) if mean else total)


def shown(value: Decimal) -> str:
    return f"{value:,.{2 if abs(value) >= 1 else 4}f}".rstrip("0").rstrip(".")


def counter(clause: Clause, grid: Grid) -> tuple[Figure, Figure | None] | None:
    """The figure that counts rows or columns, as in "three regions", and the second of "7 out of 11"."""
    figures = [figure for figure in clause.figures if figure.quantity.kind == "number"]
    for figure, following in zip(figures, [*figures[1:], None], strict=False):
        if figure.quantity.values[0] % 1 and figure.quantity.values[-1] % 1:
            continue
        between = [clause.text(at) for at in range(figure.last, following.first)] if following else []
        if " ".join(between) in ("out of", "of", "of the", "out of the", "de", "de los", "de las"):
            return figure, following
        after = [mention for mention in clause.mentions if figure.last <= mention.first <= figure.last + 2]
        opens = not any(clause.first <= mention.first < figure.first for mention in clause.named())
        if after and after[0].axis == "heading" and (after[0].first == figure.last or opens):
            return figure, None
        noun = clause.words[figure.last].key if figure.last in clause.free else ""
        counts = (
            noun in grid.caption_keys | {"row", "entry", "item", "record", "peopl", "persona"} and noun not in v.STOP
        )
        if counts and opens and not grid.of_results:
            return figure, None
    return None


def quantified(clause: Clause, passed: int, count: int, counted: tuple[Figure, Figure | None] | None) -> bool | None:
    """Whether so many of so many are what the clause says: all, none, most, some or a number, if any."""
    if counted:
        figure, of = counted
        clause.take(v.ONLY)
        if clause.before(figure.first) in ("all", "todos", "todas") and clause.take(v.EVERY) and passed != count:
            return False
        return fits(Decimal(passed), figure.quantity) and (not of or count in of.quantity.values)
    clause.negated()
    if (at := clause.find(v.NONE)) is not None and at not in clause.used:
        clause.used.add(at)
        clause.take({"nor"})
        return passed == 0
    if clause.take(v.MOST):
        clause.take(v.EVERY)
        return 2 * passed > count
    if clause.take(v.EVERY):
        return passed == count
    return passed > 0 if clause.take(v.SOME) else None
