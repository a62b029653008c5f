"""Finding passages: by their words, and by their meaning where the words fail."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from irisgate.deliberation.judging import Unfinished
from irisgate.documents.document import Passage
from irisgate.documents.material import Material
from irisgate.documents.terms import terms
from irisgate.models.protocols import Failure
from irisgate.workers.coordinator import Coordinator
from irisgate.workers.registry import RETRIEVER, SearchInput, SearchOutput
from irisgate.workers.worker import Task

_HITS = 12
_RELATED = 0.3

Glossary = Mapping[str, Sequence[str]]


def synonyms(text: str, glossary: Glossary) -> list[tuple[str, str]]:
    """Each glossary word in the text, with each other word for it."""
    said = set(terms(text))
    entries = [(term, *others) for term, others in glossary.items()]
    return [(a, b) for entry in entries for a in entry if said >= set(terms(a)) != set() for b in entry if b != a]


def by_words(text: str, material: Material, glossary: Glossary, outside: Collection[int]) -> list[Passage]:
    others = " ".join(other for _, other in synonyms(text, glossary))
    return material.search(terms(f"{text} {others}"), _HITS, outside)


def by_meaning(
    queries: Mapping[str, Collection[int]], material: Material, work: Coordinator, most: int
) -> dict[str, list[Passage]]:
    """The passages nearest to each query, but for those in the sources that it maps to.

    Of a material with more than `most` passages, the retriever reads what stands around the best hits by words.
    """
    model = work.config.aide("retriever")
    pool = _pool(queries, material, most) if model and queries else []
    if not model or not pool:
        return {}
    texts = tuple(passage.reading for passage in pool)
    given = SearchInput(queries=tuple(queries), texts=texts, limit=4 * _HITS)
    (output,) = work.spawn(RETRIEVER, [Task("retriever", model, given, partial(_check, given))])
    if isinstance(output, Failure):
        raise Unfinished(output)
    return {
        query: [pool[place] for place, cosine in nearest if cosine >= _RELATED and pool[place].source not in outside]
        for (query, outside), nearest in zip(queries.items(), output.nearest, strict=True)
    }


def interleaved(first: Sequence[Passage], second: Sequence[Passage]) -> list[Passage]:
    """Two rankings as one. A passage that is high in both comes first."""
    scores: dict[Passage, float] = {}
    for ranking in (first, second):
        for place, passage in enumerate(ranking):
            scores[passage] = scores.get(passage, 0) + 1 / (2 + place)
    return sorted(scores, key=lambda passage: -scores[passage])[:_HITS]


def _pool(queries: Mapping[str, Collection[int]], material: Material, most: int) -> list[Passage]:
    if len(material.passages) <= most:
        return material.passages
    share = max(1, most // (3 * len(queries)))
    hits = [hit for query, outside in queries.items() for hit in material.search(terms(query), share, outside)]
    return list({near.number: near for hit in hits for near in material.around(hit, 1)}.values())[:most]


def _check(given: SearchInput, output: SearchOutput) -> Failure | None:
    places = [place for nearest in output.nearest for place, _ in nearest]
    if len(output.nearest) == len(given.queries) and all(0 <= place < len(given.texts) for place in places):
        return None
    return Failure(kind="invalid_output", message="the search did not answer what was asked")
