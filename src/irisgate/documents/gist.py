"""The sentences that say most of what some documents say."""

import math
from collections import Counter

from irisgate.documents.document import Passage
from irisgate.documents.material import Material
from irisgate.documents.terms import terms

_TERMS = range(4, 50)


def gist(material: Material, most: int) -> list[Passage]:
    """In their order. Each is chosen for the recurring terms that it adds to those chosen before it."""
    prose = [p for p in material.passages if not (p.is_heading or p.cells) and p.quote.rstrip().endswith(".")]
    held = {passage: own for passage in prose if len(own := set(terms(passage.quote))) in _TERMS}
    counts = Counter(term for own in held.values() for term in own)
    worth = {term: math.log1p(count) for term, count in counts.items()}
    chosen: list[Passage] = []
    while held and len(chosen) < most:
        chosen.append(max(held, key=lambda p: math.fsum(worth[term] for term in held[p]) / math.sqrt(len(held[p]))))
        worth |= {term: worth[term] / 4 for term in held.pop(chosen[-1])}
    return sorted(chosen, key=lambda passage: passage.number)
