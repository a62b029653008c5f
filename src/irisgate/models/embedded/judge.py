"""An entailment model as judge."""

import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification

from irisgate.config import ModelSpec
from irisgate.errors import ModelUnavailable
from irisgate.models.embedded.loading import describe, load
from irisgate.models.protocols import Deadline, Pair, Scores

_BATCH_TOKENS = 1024
_MAX_PADDING = 1.25


class EmbeddedJudge:
    """Scores pairs in batches of similar length."""

    def __init__(self, spec: ModelSpec, folder: Path) -> None:
        self.info = describe(spec, folder)
        self._tokenizer, self._model = load(AutoModelForSequenceClassification, spec, folder, half_on_gpu=False)
        labels = {label.lower(): index for index, label in self._model.config.id2label.items()}
        if not {"entailment", "contradiction"} <= labels.keys():
            raise ModelUnavailable(f"{spec.model} has no entailment and contradiction labels. Configure an NLI model.")
        self._columns = [labels["entailment"], labels["contradiction"]]
        self._context = min(self._tokenizer.model_max_length, self._model.config.max_position_embeddings)
        self._lock = threading.Lock()

    def score(self, pairs: Sequence[Pair], deadline: Deadline) -> list[Scores | None]:
        scores: list[Scores | None] = [None] * len(pairs)
        with self._lock, torch.inference_mode():
            rows = [self._tokenizer(pair.evidence, pair.claim, split_special_tokens=True) for pair in pairs]
            lengths = {i: len(row["input_ids"]) for i, row in enumerate(rows) if len(row["input_ids"]) <= self._context}
            for batch in _batches(lengths):
                deadline.check()
                inputs = self._tokenizer.pad([rows[i] for i in batch], return_tensors="pt").to(self._model.device)
                chances = self._model(**inputs).logits.softmax(-1)[:, self._columns].tolist()
                for index, (supported, contradicted) in zip(batch, chances, strict=True):
                    scores[index] = Scores(supported=round(supported, 4), contradicted=round(contradicted, 4))
        return scores


def _batches(lengths: dict[int, int]) -> Iterator[list[int]]:
    """Group indexes so that little of each batch is padding."""
    batch: list[int] = []
    for index in sorted(lengths, key=lengths.__getitem__):
        padded = lengths[index] * (len(batch) + 1)
        if batch and padded > min(_BATCH_TOKENS, _MAX_PADDING * sum(lengths[i] for i in [*batch, index])):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
