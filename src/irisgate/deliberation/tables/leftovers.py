"""The words of a clause that the table does not account for, and whether they change what it is about."""

from irisgate.deliberation.tables import vocabulary as v
from irisgate.deliberation.tables.clauses import Clause
from irisgate.deliberation.tables.grid import Grid
from irisgate.deliberation.tables.mentions import covered
from irisgate.deliberation.tables.selection import Outcome

_OPERATORS = v.NEGATIONS | v.NONE | v.EVERY | v.MOST | v.SOME | v.ONLY | v.EXCEPT | v.SUM | v.MEAN | v.GAP
_SHADES = v.STRONGLY | frozenset(
    v.keys("""slightly sharply clearly notably marginally strongly still already indeed actually far well ligeramente
    mucho claramente""")
)
_DEGREES = frozenset(v.keys("alto alta bajo baja grande pequeno pequena"))


def unexplained(clause: Clause, grid: Grid) -> list[int]:
    named = covered(clause.mentions)
    known = v.GLUE | (v.RESULTS | v.SYSTEMS if grid.of_results else set())
    return [
        at
        for at in clause.free
        if at not in clause.used
        and at not in named
        and (word := clause.words[at].key) not in known
        and not (word in _DEGREES and at - 1 in clause.used)
        and (word not in grid.caption_keys or word in _OPERATORS or at in clause.cues)
    ]


def is_about_something_else(clause: Clause, found: Outcome, words: list[int], grid: Grid) -> bool:
    """Whether the clause speaks of a measure or a name that the cells do not hold."""
    headers = {word for column in found.columns for word in grid.header_keys[column]}
    if grid.of_results:
        # What may or will happen is not in a table.
        return clause.find(v.HEDGES) is not None or _names_a_stranger(clause, words, grid)
    said = {word.key for word in clause.words}
    if (headers & v.QUALIFIERS) - said - ({"per"} if headers - {"per"} <= said else set()):
        return True
    # A caption's "profit" does not make a column of revenue hold profits.
    named = covered(clause.mentions)
    measures = {clause.words[at].key for at in clause.free if at not in named and at not in clause.cues} & v.MEASURES
    if measures and headers & v.MEASURES and named.isdisjoint(clause.cues):
        return True
    has_measure = any(mention.axis == "columns" for mention in clause.mentions) or said & grid.caption_keys - v.GLUE
    if found.columns and not has_measure and len(grid.measures) > 1 and len(headers & v.MEASURES) > 1:
        return True
    return any(clause.words[at].key not in _SHADES for at in words)


def _names_a_stranger(clause: Clause, words: list[int], grid: Grid) -> bool:
    known = grid.caption_keys.union(*grid.header_keys, *(v.keys(grid.name(row)) for row in grid.body))
    for at in words:
        word = clause.words[at]
        if word.key in known or at in clause.cues:
            continue
        written = clause.claim[word.start : word.end]
        is_name = len(written) > 1 and not written[1:].islower() and written[0].isalpha() and word.gap[-1:] != "["
        if is_name or (
            word.key in v.MEASURES - v.TRADE - v.RESULTS
            and any(v.MEASURES.intersection(keys) for keys in grid.header_keys)
        ):
            return True
    return False
