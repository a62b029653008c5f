"""The producers. Each reads the same passages from its own position, and sees nothing that another wrote."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from irisgate.deliberation.evidence import fitting, premise
from irisgate.deliberation.stages import Statement
from irisgate.documents.document import Passage
from irisgate.documents.material import Material
from irisgate.documents.terms import terms, words
from irisgate.workers.coordinator import Coordinator
from irisgate.workers.registry import PRODUCER, ProducerInput, ProducerOutput
from irisgate.workers.schemas import array, record, text
from irisgate.workers.worker import Failure, Task

_CHARACTERS = 1600
_PASSAGES = 10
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
    listed = "\n".join(f"[{number}] {premise([passage], question)}" for number, passage in enumerate(passages, 1))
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
    """The best passages and their neighbours. An answer often follows the sentence that names its topic."""
    hits = material.search(terms(question), _PASSAGES) or material.passages[:_PASSAGES]
    beside = [material.near(hit, offset) for hit in hits[:2] for offset in (1, -1)]
    return fitting([*hits[:3], *beside, *hits[3:]], _CHARACTERS, _PASSAGES)


def _schema(passages: int) -> dict[str, Any]:
    claim = record(passage={"enum": list(range(1, passages + 1))}, statement=text(400))
    return record(claims=array(claim, 0, _CLAIMS), answer=text(120, least=0), missing=text(120, least=0))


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
