"""The producers. Each reads the same passages from its own position, and sees nothing that another wrote."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from irisgate.deliberation.evidence import fitting
from irisgate.deliberation.stages import Statement
from irisgate.documents.document import Passage
from irisgate.documents.material import Material
from irisgate.documents.terms import terms, words
from irisgate.workers.coordinator import Coordinator
from irisgate.workers.registry import PRODUCER, ProducerInput, ProducerOutput
from irisgate.workers.schemas import Schema, array, record, text
from irisgate.workers.worker import Failure, Task

_CHARACTERS = 1600
_HITS = 8
_PASSAGES = 30
_CLAIMS = 2


@dataclass(frozen=True)
class Production:
    """Equal claims are merged. Who agreed is recorded, and counts for nothing."""

    statements: tuple[Statement, ...]
    missing: tuple[str, ...]
    lost: dict[str, Failure]


def produce(question: str, material: Material, work: Coordinator) -> Production:
    passages = _passages(question, material)
    if not passages:
        return Production((), (), {})
    listed = _listed(passages)
    tasks = [
        Task(
            f"producer_{number}",
            producer.model,
            ProducerInput(passages=listed, question=question, position=producer.position),
            partial(_check, len(passages)),
            _schema(len(passages)),
        )
        for number, producer in enumerate(work.config.roles.producers, 1)
    ]
    results = dict(zip((task.name for task in tasks), work.spawn(PRODUCER, tasks), strict=True))
    outputs = {name: result for name, result in results.items() if not isinstance(result, Failure)}
    return Production(
        statements=_merge(outputs),
        missing=tuple(dict.fromkeys(output.missing.strip() for output in outputs.values() if output.missing.strip())),
        lost={name: result for name, result in results.items() if isinstance(result, Failure)},
    )


def _passages(question: str, material: Material) -> tuple[Passage, ...]:
    """The best passages and their neighbours. Short material is read whole, since it may use other words."""
    hits = material.search(terms(question), _HITS)
    beside = [material.near(hit, offset) for hit in hits[:2] for offset in (1, -1)]
    rest = material.passages[:_PASSAGES] if not hits or len(material.passages) <= _PASSAGES else []
    found = [passage for passage in [*hits[:3], *beside, *hits[3:], *rest] if passage]
    return fitting([passage for passage in found if not passage.is_heading] or found, _CHARACTERS, _PASSAGES)


def _listed(passages: Sequence[Passage]) -> str:
    lines, above = [], ("", "")
    for number, passage in enumerate(passages, 1):
        setting = (passage.title, passage.heading)
        lines += [f"# {part}" for part in dict.fromkeys(setting) if part and part not in above]
        lines.append(f"[{number}] {passage.reading}")
        above = setting
    return "\n".join(lines)


def _schema(passages: int) -> Schema:
    """The answer comes first: a small model that first picks a passage picks badly, and then copies it."""
    claim = record(statement=text(400), passage={"enum": list(range(1, passages + 1))})
    return {"anyOf": [record(answer=text(200), claims=array(claim, 1, _CLAIMS)), record(missing=text(120))]}


def _check(passages: int, output: ProducerOutput) -> Failure | None:
    if any(not 1 <= claim.passage <= passages for claim in output.claims):
        return Failure(kind="invalid_output", message=f"passages are numbered from 1 to {passages}")
    if any(not words(claim.statement) for claim in output.claims):
        return Failure(kind="invalid_output", message="a statement is empty")
    return None


def _merge(outputs: dict[str, ProducerOutput]) -> tuple[Statement, ...]:
    merged: dict[tuple[str, ...], Statement] = {}
    for name, output in outputs.items():
        for claim in output.claims:
            wording = " ".join(claim.statement.split())
            key = tuple(words(wording))
            known = merged.get(key, Statement(wording, wording))
            producers, answers = (*known.producers, name), (*known.answers, output.answer)
            merged[key] = replace(
                known, producers=tuple(dict.fromkeys(producers)), answers=tuple(dict.fromkeys(answers))
            )
    return tuple(merged.values())
