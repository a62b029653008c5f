"""Pass 2 of the analysis: what the facts may mean.

Invariants:
- It reads the facts and cannot alter them.
- A plan is implicitly destructive only if a term matches, the plan writes or deletes, and the term stands in a path, an
  argument or an action's description. Pass 1 has already left commentary out of the terms.
"""

from collections.abc import Iterable

from irisgate.actions.facts import Facts
from irisgate.frozen import Frozen

_ENDINGS = ("", "s", "d", "ed", "ing", "up")


class Interpretation(Frozen):
    implicit_destructive: bool
    matched_terms: tuple[str, ...]


def interpret(facts: Facts, destructive_terms: Iterable[str]) -> Interpretation:
    forms = {term.casefold() + ending for term in destructive_terms for ending in _ENDINGS}
    matched = tuple(term for term in facts.raw_terms if term in forms)
    return Interpretation(implicit_destructive=bool(matched) and (facts.write or facts.delete), matched_terms=matched)
