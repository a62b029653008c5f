"""Which cells a comparison sets against which."""

import re
from collections import defaultdict
from dataclasses import replace

from irisgate.deliberation.tables import vocabulary as v
from irisgate.deliberation.tables.clauses import Clause, is_measure
from irisgate.deliberation.tables.grid import Cell, Grid
from irisgate.deliberation.tables.mentions import Mention, is_ablated, own_system
from irisgate.deliberation.tables.selection import alternatives, columns_of, commensurable, exclusive, rows_of
from irisgate.documents.dates import MONTH_NUMBERS
from irisgate.documents.quantities import fold

Pair = tuple[Cell, Cell]
_FEW = 400
_TAKE_TO = ("superior", "inferior", "superiores", "inferiores")


def sides(clause: Clause, named: list[Mention], at: int) -> tuple[list[Mention], list[Mention], bool]:
    """The mentions on each side of the comparison at this place, and whether the clause has a second side at all."""
    kind = clause.cues[at].kind

    def between(start: int, end: int = clause.last) -> list[Mention]:
        return [mention for mention in named if start <= mention.first < end]

    def against(right: list[Mention]) -> tuple[list[Mention], list[Mention], bool]:
        return [mention for mention in named if mention not in right], right, True

    if kind in ("change", "same"):
        for group in alternatives(named):
            opens = clause.before(group[0].first) in ("from", "de", "del", "desde", "between", "entre")
            if opens and len(group) == 2 and clause.before(group[1].first) in ("to", "a", "al", "and", "y", "hasta"):
                return against(group[:1])
        start = clause.find({"from", "desd"}, at) if kind == "change" else None
        if start is not None and (right := between(start, clause.find({"to", "a"}, start) or clause.last)):
            return against(right)
    fronted = clause.find({"compared", "comparison", "relativ", "comparado"}, end=at)
    if fronted is not None and clause.text(fronted + 1) in ("to", "with", "con"):
        comma = next((place for place in range(fronted + 1, at) if "," in clause.words[place].gap), at)
        return against(between(fronted, comma))
    pivots = v.PIVOTS | ({"as", "to", "with"} if kind == "same" or clause.text(at) in _TAKE_TO else set())
    pivot = (
        at if kind == "beats" or clause.text(at) in ("above", "below", "twice", "double") else clause.find(pivots, at)
    )
    if pivot is not None:
        return against(between(pivot))
    if kind == "same":
        for group in alternatives(named):
            if len(group) == 2:
                return against(group[1:])
    return named, [], False


def subject(clause: Clause, named: list[Mention], grid: Grid) -> Mention | None:
    """The mention that a clause is about: no measure, and not one that only says where."""
    things = [mention for mention in named if not is_measure(clause, mention)]
    free = [mention for mention in things if v.key(clause.before(mention.first)) not in v.PLACES]
    rows = [mention for mention in free if mention.axis == "rows"]
    if grid.of_results:
        columns = [m for m in free if (m.whole or m.loose or len(m.members) == 1) and not grid.lists_systems]
        return next(iter(rows or columns), None)
    return next(iter(rows or free or things), None)


def rest(chosen: list[Mention], grid: Grid) -> Mention:
    """Everything else on the axis of these mentions."""
    columns = {column for column in grid.main_measures if not grid.is_total(column)}
    everything = set(grid.body) - grid.ceilings if chosen[0].axis == "rows" else columns
    members = frozenset(everything).difference(*(mention.members for mention in chosen))
    return replace(chosen[0], members=members, whole=True, elsewhere={})


def base(changed: Mention, grid: Grid) -> Mention | None:
    """The row that "+ X" adds to, or that "- X" takes from."""
    rows: set[int] = set()
    if len(grid.body) > _FEW:
        return None
    for row in changed.members:
        name = grid.texts[row][changed.column]
        words = set(v.keys(name))
        within = [
            r
            for r in grid.body
            if r not in changed.members and set() < set(v.keys(grid.texts[r][changed.column])) < words
        ]
        if within:
            longest = max(len(grid.texts[other][changed.column]) for other in within)
            rows.update(other for other in within if len(grid.texts[other][changed.column]) == longest)
        elif is_ablated(name) or name.startswith(("+", "w/", "with ")):
            plain = [r for r in grid.body if not is_ablated(text := grid.texts[r][changed.column]) and text[:1] != "+"]
            own = own_system(grid, 0) if is_ablated(name) else None
            above = [other for other in plain if other < row][-1:]
            rows.update(own.members if own and own.axis == "rows" and not own.guessed else above or plain[:1])
    return replace(changed, members=frozenset(rows - changed.members)) if rows - changed.members else None


def periods(named: list[Mention], grid: Grid) -> tuple[Mention, Mention] | None:
    """For a change with no "from": the period that is named and the one before it, or the last and the first."""
    places = [(Mention(-1, -1, "columns", frozenset()), {c: grid.headers[c] for c in grid.measures})]
    places += [(Mention(-1, -1, "rows", frozenset(), c), {r: grid.texts[r][c] for r in grid.body}) for c in grid.labels]
    for blank, names in places:
        times = {name: period(name) for name in set(names.values())}
        members = defaultdict(set)
        for place, name in names.items():
            if times[name]:
                members[times[name]].add(place)
        order = sorted(members)
        if len(order) < 2:
            continue
        chosen = set(columns_of(named, grid) if blank.axis == "columns" else rows_of(named, grid))
        meant = [time for time in order if members[time] & chosen]
        if not meant or meant == order[:1]:
            return None
        earlier = order[order.index(meant[0]) - 1] if len(meant) == 1 else meant[0]
        late, early = (
            replace(blank, members=frozenset(members[time]), loose=len(meant) > 2) for time in (meant[-1], earlier)
        )
        return late, early
    return None


def period(name: str) -> tuple[int, ...]:
    """The year, and the quarter or month, that a name holds."""
    folded = fold(name)
    year = re.search(r"(?<!\d)(?:19|20)\d\d(?!\d)", folded)
    quarter = re.search(r"\b[qth]([1-4])\b", folded)
    month = next((MONTH_NUMBERS[word] for word in v.WORD.findall(folded) if word in MONTH_NUMBERS), 0)
    part = int(quarter[1]) if quarter else month
    return (int(year[0]) if year else 0, part) if year or part else ()


def completed(own: list[Mention], other: list[Mention]) -> list[Mention]:
    """One side with what the other says for both: "A beats B on F1"."""
    return own + [mention for mention in other if not any(_rivals(mention, mine) for mine in own)]


def _rivals(one: Mention, other: Mention) -> bool:
    return exclusive(one, other) or (one.axis == other.axis == "rows" and one.column == other.column)


def paired(left: list[Mention], right: list[Mention], grid: Grid) -> list[Pair]:
    """Like with like: the same column of two rows, or the same row of two columns."""
    left, right = completed(left, right), completed(right, left)
    rows, other_rows = rows_of(left, grid), rows_of(right, grid)
    columns, other_columns = columns_of(left, grid), columns_of(right, grid)
    if rows != other_rows and grid.of_results and any(m.axis == "rows" for m in left):
        columns = other_columns = columns_of([*left, *right], grid)
    if rows == other_rows and columns == other_columns:
        return []
    row_pairs = [(row, row) for row in rows] if rows == other_rows else _row_pairs(left, right, grid)
    if columns == other_columns:
        column_pairs = [(column, column) for column in columns]
    else:
        likeness = [set(keys) for keys in grid.header_keys]
        groups = [[c for c in other_columns if c in m.members] for m in right if m.axis == "columns" and m not in left]
        column_pairs = [
            (column, other)
            for column in columns
            for group in groups or [other_columns]
            for other in _closest(likeness[column], {c: likeness[c] for c in group if c not in columns})
        ]
    pairs = ((grid.cell(a, c), grid.cell(b, d)) for a, b in row_pairs for c, d in dict.fromkeys(column_pairs))
    return [(one, other) for one, other in pairs if one and other and commensurable((one, other))]


def _row_pairs(left: list[Mention], right: list[Mention], grid: Grid) -> list[tuple[int, int]]:
    """Rows pair up by their other names. Two large groups that do not are not compared."""
    pairs: list[tuple[int, int]] = []
    rows, others = set(rows_of(left, grid)), set(rows_of(right, grid))
    # Where one side holds the other, as "BERT" holds "BERT large", it means the remainder.
    rows, others = (rows - others, others) if others < rows else (rows, others - rows)
    differing = {m.column for m in (*left, *right) if m.axis == "rows" and not (m in left and m in right)}
    named = [m for m in right if m.axis == "rows" and m not in left]
    for group in [others & mention.members for mention in named] or [others]:
        context = [
            column
            for column in grid.labels
            if column not in differing
            and {grid.texts[r][column] for r in rows} & {grid.texts[r][column] for r in group}
        ]
        alike = defaultdict(list)
        for row in sorted(group):
            alike[tuple(grid.texts[row][column] for column in context)].append(row)
        matched = {row: alike[tuple(grid.texts[row][column] for column in context)] for row in sorted(rows)}
        if sum(map(len, matched.values())) > max(_FEW, len(rows) + len(group)):
            return []
        for row, partners in matched.items():
            if len(rows) > 1 and len(partners) > 1 and named and not named[0].whole:
                partners = _closest(set(v.keys(grid.name(row))), {r: set(v.keys(grid.name(r))) for r in partners})
            pairs += [(row, partner) for partner in partners]
    return pairs


def _closest(words: set[str], others: dict[int, set[str]]) -> list[int]:
    most = max((len(words & theirs) for theirs in others.values()), default=0)
    return [place for place, theirs in others.items() if len(words & theirs) == most]


def lead(pair: Pair, cue: v.Cue, grid: Grid) -> int:
    """1 where the first cell stands to the second as the cue says, -1 where it is the other way, 0 where they tie."""
    one, other = pair
    sign = (one.size > other.size) - (one.size < other.size)
    return sign * (cue.sign or 1) * ((merit(pair, grid) or 1) if cue.merit else 1)


def merit(pair: Pair, grid: Grid) -> int:
    one, other = pair
    by_column = grid.merit(grid.headers[one.column])
    if one.column != other.column and by_column != grid.merit(grid.headers[other.column]):
        by_column = 0
    return by_column or (grid.merit(grid.name(one.row)) if one.row == other.row else 0) or grid.usual_merit
