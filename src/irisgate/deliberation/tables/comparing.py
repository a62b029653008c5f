"""Clauses that set one thing against another: higher, better, rose, fell, the same, and by how much."""

from collections import defaultdict
from dataclasses import replace
from decimal import ROUND_DOWN, Decimal

from irisgate.deliberation.tables import vocabulary as v
from irisgate.deliberation.tables.clauses import Clause, Figure
from irisgate.deliberation.tables.grid import Cell, Grid
from irisgate.deliberation.tables.mentions import Mention, is_ablated
from irisgate.deliberation.tables.pairing import (
    Pair,
    base,
    completed,
    lead,
    merit,
    paired,
    periods,
    rest,
    sides,
    subject,
)
from irisgate.deliberation.tables.selection import (
    Outcome,
    alternatives,
    columns_of,
    commensurable,
    counter,
    exclusive,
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
from irisgate.documents.quantities import Quantity

# Scores within this share of each other are "comparable".
_NEAR = Decimal("0.05")


def compare(clause: Clause, grid: Grid, at: int) -> Outcome | None:
    cue = clause.cues[at]
    named, excepted = without_exceptions(clause)
    left, right, two_sided = sides(clause, named, at)
    if not two_sided and clause.rivals and (cue.kind == "than" or grid.of_results):
        right = clause.rivals
    sure = True
    main = subject(clause, [mention for mention in left if mention.first < at], grid) if grid.of_results else None
    contrasted = [mention for mention in left if not main or mention.axis == main.axis]
    if any(exclusive(one, other) or _narrows(one, other) for one in contrasted for other in right):
        # The more important part is the one whose removal leaves the lower score.
        weighs_parts = clause.find(v.WORTH) is not None and clause.find(v.REMOVAL) is None
        rows = [row for mention in (*left, *right) if mention.axis == "rows" for row in mention.members]
        if grid.of_results and weighs_parts and rows and all(is_ablated(grid.name(row)) for row in rows):
            cue = cue._replace(sign=-cue.sign)
    else:
        if not (implied := _implied(clause, grid, at, left, right, two_sided)):
            return None
        left, right, flipped = implied
        cue = cue._replace(sign=-cue.sign) if flipped else cue
        sure = not grid.of_results and not any(mention.loose for mention in right)
    if pools := _pools(clause, grid, left, right):
        pairs, cells = pools
    else:
        pairs = [pair for pair in paired(left, right, grid) if not any(is_among(cell, excepted) for cell in pair)]
        cells = []
    if not pairs:
        return None
    if cue.merit and not grid.of_results and not all(merit(pair, grid) for pair in pairs[:100]):
        return None
    roughly = clause.text(at) in v.ROUGHLY_SAME or grid.of_results
    counted = counter(clause, grid)
    passed = [pair for pair in pairs if (_same(pair, roughly) if cue.kind == "same" else lead(pair, cue, grid) > 0)]
    holds = _verdict(clause, grid, pairs, passed, counted)
    if holds is None:
        return None
    figures = [figure for figure in clause.figures if figure not in (counted or ())]
    telling = passed if holds and passed else sorted(pairs, key=set(passed).__contains__)
    if holds and (figures or clause.text(at) in (*v.FACTORS, "halved")):
        sized = _sized(clause, grid, at, passed or pairs, figures)
        if sized is None:
            return None
        holds, telling = bool(sized), sized or telling
    if holds and clause.take(v.ONLY) and not figures and not counted and not grid.of_results:
        scope = [mention for mention in left if mention.axis == "columns"], [m for m in right if m.axis == "columns"]
        everyone = [pair for pair in paired(*scope, grid) if lead(pair, cue, grid) > 0]
        if not everyone:
            return None
        holds, telling = everyone == passed, sorted(everyone, key=set(passed).__contains__)
    if clause.negated():
        if grid.of_results and not holds and passed and (3 * len(passed) > len(pairs) or figures):
            return None
        if holds and clause.find(v.STRONGLY) is not None:
            return None
        holds = not holds
    working = _working(telling[0], grid, gap=bool(figures), pooled=bool(cells))
    if len(pairs) > 1:
        working += f", and {len(passed)} of {len(pairs)} such pairs go the way of “{clause.text(at)}”"
    unanimous = len(passed) in (0, len(pairs)) or bool(counted) or clause.find(v.EVERY | v.NONE | v.MOST) is not None
    unanimous = unanimous or not grid.of_results
    sure = sure and unanimous and not (cue.kind == "same" and roughly)
    return outcome(holds, working, cells or [cell for pair in (*telling, *pairs) for cell in pair], sure=sure)


def _narrows(one: Mention, other: Mention) -> bool:
    """Whether one name is a case of the other, as in "BERT large beats BERT"."""
    same_place = one.axis == other.axis == "rows" and one.column == other.column
    return same_place and (one.members < other.members or other.members < one.members)


def _implied(
    clause: Clause, grid: Grid, at: int, left: list[Mention], right: list[Mention], two_sided: bool
) -> tuple[list[Mention], list[Mention], bool] | None:
    """Both sides where the clause names one, and whether they are the other way round than it says."""
    named = [*left, *right]
    if not grid.of_results and clause.cues[at].kind in ("change", "same") and not two_sided:
        if not (found := periods(named, grid)):
            return None
        late, early = found
        return [*named, late], [early], False
    if not (main := subject(clause, [m for m in left if m.first < at], grid) or subject(clause, left, grid)):
        return None
    chosen = next(group for group in alternatives(left) if main in group)
    if not grid.of_results:
        return (named, [rest(chosen, grid)], False) if clause.take(v.OTHERS) else None
    every = clause.find(v.EVERY | {"any"})
    others = clause.find(v.OTHERS - v.EVERY - {"any"}) is not None
    others = others or (every is not None and clause.find(v.SYSTEMS, every, every + 4) is not None)
    removes = clause.find(v.REMOVAL, end=clause.find(v.PIVOTS, at)) is not None
    if main.axis == "rows" and not others and (variant := _variant(clause, chosen, grid)):
        changed, before, ablated = variant
        return [changed, *(mention for mention in named if mention not in chosen)], [before], ablated != removes
    if removes or (two_sided and not others and clause.find(v.SYSTEMS, at) is None):
        return None
    return named, [rest(chosen, grid)], False


def _variant(clause: Clause, chosen: list[Mention], grid: Grid) -> tuple[Mention, Mention, bool] | None:
    """Rows that add or remove a part, the rows that they vary, and whether the part is named but they lack it."""
    parts = [mention for mention in chosen if not mention.guessed and base(mention, grid)]
    for mention in chosen:
        without = frozenset(row for row in mention.members if is_ablated(grid.texts[row][mention.column]))
        if without and without != mention.members:
            return replace(mention, members=mention.members - without), replace(mention, members=without), False
    if not parts:
        return None
    changed = replace(parts[0], members=frozenset().union(*(mention.members for mention in parts)))
    ablated = all(is_ablated(grid.texts[row][changed.column]) for row in changed.members)
    before = base(changed, grid)
    return (
        (changed, before, ablated and not is_ablated(clause.written(changed.first, changed.last))) if before else None
    )


def _pools(
    clause: Clause, grid: Grid, left: list[Mention], right: list[Mention]
) -> tuple[list[Pair], list[Cell]] | None:
    """The two sums or means, where the clause compares those."""
    if grid.of_results or clause.find(v.SUM | v.MEAN) is None:
        return None
    mean = clause.take(v.MEAN)
    clause.take(v.SUM)
    both = [completed(left, right), completed(right, left)]
    one, other = (grid.cells(rows_of(side, grid), columns_of(side, grid)) for side in both)
    one, other = ([cell for cell in side if not grid.is_total(cell.column)] or side for side in (one, other))
    measures = {v.MEASURES.intersection(grid.header_keys[cell.column]) for cell in (*one, *other)}
    if not one or not other or not commensurable([*one, *other]) or len(measures) > 2 or not set(one).isdisjoint(other):
        return [], []
    return [(pooled(one, mean=mean), pooled(other, mean=mean))], [*one, *other]


def _same(pair: Pair, roughly: bool) -> bool:
    one, other = pair
    return abs(one.size - other.size) <= (_NEAR * max(abs(one.size), abs(other.size)) if roughly else 0)


def _verdict(
    clause: Clause, grid: Grid, pairs: list[Pair], passed: list[Pair], counted: tuple[Figure, Figure | None] | None
) -> bool | None:
    """Whether enough of the pairs go the claim's way."""
    every = clause.find(v.EVERY)
    of_rivals = every is not None and clause.find(v.OTHERS - v.EVERY | v.SYSTEMS, every, every + 4) is not None
    lists = grid.of_results and (of_rivals or clause.text(every or -1) == "both")
    if not lists and (holds := quantified(clause, len(passed), len(pairs), counted)) is not None:
        return holds
    if len(passed) in (0, len(pairs)):
        return bool(passed)
    if not grid.of_results:
        listed = any(len(group) > 2 for group in alternatives(clause.named())) or clause.find({"and", "y"}) is not None
        return False if listed or clause.find(v.OTHERS) is not None else None
    # A system beats another that it leads on most measures.
    tally: dict[int, int] = defaultdict(int)
    won = set(passed)
    for pair in pairs:
        tally[pair[1].row if pair[0].row != pair[1].row else pair[1].column] += 1 if pair in won else -1
    if of_rivals or len(tally) <= 2:
        return all(margin > 0 for margin in tally.values())
    return 3 * len(passed) >= 2 * len(pairs)


def _sized(clause: Clause, grid: Grid, at: int, pairs: list[Pair], figures: list[Figure]) -> list[Pair] | None:
    """The pairs that have the clause's figures: none if one is wrong, and None if one cannot be placed."""
    if factor := (Decimal("0.5") if clause.text(at) == "halved" else v.FACTORS.get(clause.text(at))):
        more = clause.text(at - 1) == "than" and clause.text(at - 2) == "more"
        clause.used.update([at - 2] if more else [])
        ratios = [(pair, pair[0].size / pair[1].size / factor) for pair in pairs if pair[1].size > 0]
        pairs = [pair for pair, ratio in ratios if (ratio > 1 if more else 2 * abs(ratio - 1) <= _NEAR)]
    found = []
    for figure in figures:
        verdicts = [_has(clause, grid, at, pair, figure) for pair in pairs]
        if pairs and all(verdict is None for verdict in verdicts):
            return None
        fitting = [pair for pair, verdict in zip(pairs, verdicts, strict=True) if verdict]
        if not fitting and grid.of_results and len(pairs) > 1:
            means = (pooled([one for one, _ in pairs], mean=True), pooled([other for _, other in pairs], mean=True))
            fitting = pairs if _has(clause, grid, at, means, figure) else []
        if not grid.of_results and len(fitting) < len(pairs) and fitting:
            return None
        if not fitting:
            return []
        found += fitting
    return found or pairs


def _has(clause: Clause, grid: Grid, at: int, pair: Pair, figure: Figure) -> bool | None:
    """Whether a figure is one of the two cells, their difference or their ratio, as its place in the clause says."""
    one, other = pair
    quantity, before = figure.quantity, clause.before(figure.first)
    if not quantity.values:
        return None
    if clause.text(figure.last) in ("times", "veces", "x", "fold") or quantity.text.endswith("x"):
        low, high = sorted((abs(one.size), abs(other.size)))
        return fits(high / low, quantity) if low else None
    gap = result(pair, abs(one.size - other.size))
    change = 100 * gap.size / abs(other.size) if other.size else None
    relative = change is not None and quantity.unit == "percent" and fits(change, quantity)
    if grid.of_results:
        exact = quantity.bound in ("exact", "about")
        in_points = abs(one.value) <= 1 and abs(other.value) <= 1 and fits(100 * gap.value, quantity)
        # Each cell is rounded, so their difference can be off by one in its last digit.
        step = Decimal(1).scaleb(int(one.value.as_tuple().exponent))
        relative = relative or (quantity.unit == "percent" and change is not None and _cut_to(change, quantity))
        relative = relative or _cut_to(gap.value, quantity)
        relative = relative or (exact and step < 1 and any(abs(gap.value - value) <= step for value in quantity.values))
        return bool(
            gives(gap, quantity)
            or relative
            or in_points
            or (exact and (gives(one, quantity) or gives(other, quantity)))
        )
    if before in ("from", "desde") or (before == "de" and clause.find({"a"}, figure.last) is not None):
        return gives(other, quantity)
    if before in ("to", "a", "hasta", "at", "with"):
        return gives(other if clause.text(figure.first - 2) == "compared" else one, quantity)
    if (
        before in ("by", "en")
        or (0 <= at - figure.last <= 1 and "," not in clause.words[at].gap)
        or (figure.first - at in (1, 2) and before not in ("than", "que"))
    ):
        if quantity.unit == "percent":
            return relative or (one.units[0].kind == "percent" and bool(gives(gap, quantity)))
        return gives(gap, quantity)
    return gives(one if figure.first < at else other, quantity)


def _cut_to(value: Decimal, quantity: Quantity) -> bool:
    """Papers also cut digits off: 4.467 becomes 4.46."""
    return quantity.bound == "exact" and any(
        0 < shown == value.quantize(shown, ROUND_DOWN)
        for shown in quantity.values
        if value < 1000 and shown.as_tuple().exponent in range(-6, 1)
    )


def _working(pair: Pair, grid: Grid, *, gap: bool, pooled: bool) -> str:
    one, other = pair
    relation = "equals" if one.size == other.size else "is above" if one.size > other.size else "is below"
    if pooled:
        text = (
            f"taken over their rows, {shown(one.value)} in {grid.headers[one.column]} {relation} {shown(other.value)}"
        )
    elif one.row == other.row:
        text = f"{grid.name(one.row)}: {grid.show(one)} {relation} {grid.show(other)}"
    else:
        text = f"{grid.name(one.row)}: {grid.show(one)} {relation} {grid.show(other)} for {grid.name(other.row)}"
    if gap and other.size:
        difference = result(pair, abs(one.size - other.size))
        text += f" by {shown(difference.value)} ({shown(100 * difference.size / abs(other.size))}%)"
    return text
