"""Choosing the passages that a model reads, and setting them out for it."""

from collections.abc import Iterable, Sequence

from irisgate.documents.document import Passage
from irisgate.documents.material import Material
from irisgate.documents.terms import terms
from irisgate.models.protocols import Pair

Group = tuple[Passage, ...]

_GROUP_CHARACTERS = 1100
_GROUP_PASSAGES = 5


def premise(passages: Sequence[Passage], about: str) -> str:
    """The passages as one text. Their title and heading come first, where those supply a word that they lack."""
    readings = [passage.reading for passage in passages]
    lacking = set(terms(about)) - set(terms(" ".join(readings)))
    setting = dict.fromkeys((passages[0].title, passages[0].heading))
    parts = [part for part in setting if lacking.intersection(terms(part))] + readings
    return " ".join(part if part[-1] in ".!?:;,\"'" else f"{part}." for part in parts)


def pair(passages: Sequence[Passage], claim: str) -> Pair:
    return Pair(evidence=premise(passages, claim), claim=claim)


def fitting(passages: Iterable[Passage | None], characters: int, count: int) -> Group:
    """As many of the passages as fit, the first ones first, in the order of the material."""
    kept: dict[int, Passage] = {}
    for passage in passages:
        if passage and passage.number not in kept and len(kept) < count and len(passage.reading) <= characters:
            kept[passage.number] = passage
            characters -= len(passage.reading)
    return tuple(kept[number] for number in sorted(kept))


def groups(material: Material, hits: Sequence[Passage]) -> list[Group]:
    """Passages that may support a claim together: the best with its neighbours, and the best of its document.

    A group never spans documents, so that one contract's party is not joined to another's amount.
    """
    if not hits:
        return []
    best = hits[0]
    window = (best, material.near(best, -1), material.near(best, 1))
    found = (window, [hit for hit in hits if hit.source == best.source])
    fitted = dict.fromkeys(fitting(passages, _GROUP_CHARACTERS, _GROUP_PASSAGES) for passages in found)
    return [group for group in fitted if len(group) > 1]
