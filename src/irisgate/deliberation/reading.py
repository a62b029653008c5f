"""Looking for the answer to a question: the passages that may hold it, and what the reader and the ranker see there."""

from collections.abc import Sequence
from dataclasses import dataclass

from irisgate.deliberation.evidence import Group, antecedent, closed, fitting
from irisgate.deliberation.judging import consult
from irisgate.deliberation.ladder import Rung
from irisgate.deliberation.questions import tidy
from irisgate.deliberation.retrieve import by_meaning, by_words, interleaved
from irisgate.deliberation.scope import Scope
from irisgate.documents.document import Passage
from irisgate.models.protocols import Pair
from irisgate.workers.coordinator import Coordinator
from irisgate.workers.registry import RANKER, READER

CHARACTERS = 1600
PASSAGES = 30


@dataclass(frozen=True)
class Reading:
    """One window of one source. `found` is the reader's chance that it holds an answer, and `fit` the ranker's."""

    window: Group
    answer: str
    quoted: Group
    found: float
    fit: float


def candidates(question: str, scope: Scope, work: Coordinator, rung: Rung) -> list[Passage]:
    """The best passages, each of the first with its neighbours. Short material is read whole."""
    material, outside = scope.material, scope.outside(question)
    hits = by_words(question, material, work.config.deliberation.glossary, outside)
    start = [passage for passage in material.passages[:PASSAGES] if passage.source not in outside]
    short = len(material.passages) <= PASSAGES
    if not short or sum(len(passage.reading) for passage in start) > CHARACTERS:
        hits = interleaved(hits, by_meaning({question: outside}, material, work, rung.by_meaning).get(question, []))
    beside = [material.near(hit, offset) for hit in hits[:2] for offset in (1, -1)]
    leaned_on = [antecedent(hit, material) for hit in hits]
    found = [p for p in [*hits[:3], *beside, *hits[3:], *leaned_on, *(start if short or not hits else [])] if p]
    return list(dict.fromkeys([passage for passage in found if not passage.is_heading] or found))


def read(question: str, passages: Sequence[Passage], scope: Scope, work: Coordinator, rung: Rung) -> list[Reading]:
    """Nothing is read unless both a reader and a ranker are configured."""
    if not (work.config.aide("reader") and work.config.aide("ranker")):
        return []
    laid = {window: _lay_out(window) for window in _windows(passages, rung.windows)}
    pairs = {window: Pair(evidence=text, claim=tidy(question)) for window, (text, _) in laid.items()}
    spans = consult(work, READER, "reader", list(pairs.values()))
    fits = consult(work, RANKER, "ranker", list(pairs.values()))
    readings = []
    for window, (text, starts) in laid.items():
        found, fit = spans[pairs[window]], fits[pairs[window]]
        if found and found.span and fit:
            start, end = found.span
            held = [p for p, at in zip(window, starts, strict=True) if at < end and start < at + len(p.reading)]
            quoted = tuple(p for p in [antecedent(held[0], scope.material), *held] if p) if held else ()
            readings.append(Reading(window, text[start:end].strip(), quoted, found.supported, fit.supported))
    return readings


def _windows(passages: Sequence[Passage], count: int) -> list[Group]:
    """Each source gets one before any gets a second, so that an amendment is read beside what it amends."""
    left: dict[int, list[Passage]] = {}
    for passage in passages:
        left.setdefault(passage.source, []).append(passage)
    windows: list[Group] = []
    for source in [*left] * count:
        if len(windows) < count and (window := fitting(left[source], CHARACTERS, PASSAGES)):
            windows.append(window)
            left[source] = [passage for passage in left[source] if passage not in window]
    return windows


def _lay_out(window: Group) -> tuple[str, list[int]]:
    """The text, and where each passage starts in it."""
    text, starts, above = "", [], [""]
    for passage in window:
        for part in (passage.title, passage.heading):
            if part not in above and part != passage.reading and len(text) < CHARACTERS:
                text += f"{part.rstrip('.')}. "
                above.append(part)
        starts.append(len(text))
        text += f"{closed(passage.reading)} "
    return text.rstrip(), starts
