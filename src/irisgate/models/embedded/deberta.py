"""DeBERTa-v3 classifiers on a processor. It computes what `transformers` does, with less work.

- The projections of the relative positions do not depend on the text, so they are made once, at load.
- Texts lie end to end, so nothing is spent on padding.
- Tokens are scored in blocks against only the distances that they can have.
- The last layer works out only the token that the classifier reads.
"""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from irisgate.models.embedded.int8 import Int8Linear, worth_quantising
from irisgate.models.embedded.memory import StoredRows, return_free_memory
from irisgate.models.protocols import Pair

_Step = Callable[[Tensor], Tensor]

_BLOCK = 64
_ARCHITECTURE = {
    "architectures": ["DebertaV2ForSequenceClassification"],
    "hidden_act": "gelu",
    "pooler_hidden_act": "gelu",
    "max_relative_positions": -1,
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "position_buckets": 256,
    "relative_attention": True,
    "share_att_key": True,
    "type_vocab_size": 0,
}


def fits(folder: Path) -> bool:
    """Whether the folder holds exactly the architecture that this module computes."""
    config = _config(folder)
    return (
        all((folder / name).is_file() for name in ("model.safetensors", "tokenizer.json"))
        and all(config.get(name) == value for name, value in _ARCHITECTURE.items())
        and sorted(config.get("pos_att_type") or ()) == ["c2p", "p2c"]
        and not config.get("conv_kernel_size")
        and config.get("embedding_size", config["hidden_size"]) == config["hidden_size"]
        and "id2label" in config
    )


def _config(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / "config.json").read_bytes()))


class _Weights:
    """Makes the steps of the model from its tensors, which it reads one at a time."""

    def __init__(self, file: Path, epsilon: float, quantise: bool) -> None:
        self._file = safe_open(file, "pt", backend="pread")
        self._epsilon = epsilon
        self._quantise = quantise

    def tensor(self, *names: str) -> Tensor:
        return torch.cat([self._file.get_tensor(name) for name in names]).float()

    def exact(self, *names: str) -> _Step:
        weight, bias = self._stacked(names)
        return partial(functional.linear, weight=weight, bias=bias)

    def linear(self, *names: str) -> _Step:
        weight, bias = self._stacked(names)
        if self._quantise and worth_quantising(weight):
            return Int8Linear(weight, bias).forward
        return partial(functional.linear, weight=weight, bias=bias)

    def norm(self, name: str) -> _Step:
        weight, bias = self._stacked([f"{name}.LayerNorm"])
        return partial(functional.layer_norm, normalized_shape=bias.shape, weight=weight, bias=bias, eps=self._epsilon)

    def small(self, table: Tensor) -> Tensor:
        return table.half() if self._quantise else table

    def _stacked(self, names: Sequence[str]) -> tuple[Tensor, Tensor]:
        weight, bias = (self.tensor(*(f"{name}.{part}" for name in names)) for part in ("weight", "bias"))
        return weight, bias


class _Layer:
    def __init__(self, weights: _Weights, name: str, heads: int, positions: Tensor) -> None:
        query, key, value = (f"{name}.attention.self.{part}_proj" for part in ("query", "key", "value"))
        self._heads = heads
        self._scale = (3 * positions.shape[1] / heads) ** -0.5
        self._project = weights.linear(query, key, value)
        self._mix = weights.linear(f"{name}.attention.output.dense")
        self._mix_norm = weights.norm(f"{name}.attention.output")
        self._widen = weights.linear(f"{name}.intermediate.dense")
        self._narrow = weights.linear(f"{name}.output.dense")
        self._norm = weights.norm(f"{name}.output")
        self._position_keys = weights.small(weights.exact(key)(positions) * self._scale)
        self._position_queries = weights.small(weights.exact(query)(positions) * self._scale)
        return_free_memory()

    def __call__(self, states: Tensor, lengths: list[int], buckets: Tensor, first_only: bool) -> Tensor:
        # One row for each distance from a query to a key: falling for the keys, rising for the queries.
        to_position = self._by_head(self._position_keys.index_select(0, buckets.flip(0)).float())
        from_position = self._by_head(self._position_queries.index_select(0, buckets).float())
        texts = self._project(states).split(lengths)
        attended = torch.cat([self._attend(text, to_position, from_position, first_only) for text in texts])
        if first_only:
            states = states[[0, *accumulate(lengths[:-1])]]
        states = self._mix_norm(self._mix(attended).add_(states))
        return self._norm(self._narrow(torch.ops.aten.gelu_(self._widen(states))).add_(states))

    def _attend(self, projected: Tensor, to_position: Tensor, from_position: Tensor, first_only: bool) -> Tensor:
        queries, keys, values = map(self._by_head, projected.chunk(3, dim=1))
        queries = queries[:, :1] if first_only else queries
        count, length = queries.shape[1], len(projected)
        bias = projected.new_empty(self._heads, count, length)
        for rows, scores in _by_distance(queries, to_position, length):
            bias[:, rows] = scores
        for rows, scores in _by_distance(keys, from_position, count):
            bias[:, :, rows].add_(scores.mT)
        attended = functional.scaled_dot_product_attention(
            queries[None], keys[None], values[None], bias[None], scale=self._scale
        )
        return attended[0].transpose(0, 1).reshape(count, -1)

    def _by_head(self, rows: Tensor) -> Tensor:
        return torch.unflatten(rows, 1, (self._heads, -1)).transpose(0, 1)


def _by_distance(tokens: Tensor, table: Tensor, width: int) -> Iterator[tuple[slice, Tensor]]:
    """For each block of tokens, by head: the product of token i and the table's row for the distance j - i."""
    for start in range(0, tokens.shape[1], _BLOCK):
        block = tokens[:, start : start + _BLOCK]
        heads, size, _ = block.shape
        first, columns = table.shape[1] // 2 - (start + size - 1), width + size - 1
        scores = block @ table[:, first : first + columns].mT
        # Reading each row one column further left picks its own distances.
        skewed = scores.as_strided((heads, size, width), (size * columns, columns - 1, 1), size - 1)
        yield slice(start, start + size), skewed


class Deberta:
    """A classifier for a folder that `fits`."""

    pads = False

    def __init__(self, folder: Path, quantise: bool) -> None:
        config = _config(folder)
        self.labels = {int(index): str(label) for index, label in config["id2label"].items()}
        self.context = int(config["max_position_embeddings"])
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True
        file = folder / "model.safetensors"
        weights = _Weights(file, config["layer_norm_eps"], quantise)
        self._words = StoredRows(file, "deberta.embeddings.word_embeddings.weight")
        self._word_norm = weights.norm("deberta.embeddings")
        positions = weights.norm("deberta.encoder")(weights.tensor("deberta.encoder.rel_embeddings.weight"))
        self._buckets = _buckets(self.context, config["position_buckets"])
        layer = partial(_Layer, weights, heads=config["num_attention_heads"], positions=positions)
        with ThreadPoolExecutor(min(4, torch.get_num_threads())) as threads:
            names = [f"deberta.encoder.layer.{number}" for number in range(config["num_hidden_layers"])]
            self._layers = list(threads.map(layer, names))
        self._pool, self._classify = weights.exact("pooler.dense"), weights.exact("classifier")

    def encode(self, pair: Pair) -> dict[str, list[int]]:
        return {"input_ids": self._tokenizer.encode(pair.evidence, pair.claim).ids}

    def logits(self, rows: Sequence[dict[str, list[int]]]) -> Tensor:
        lengths = [len(row["input_ids"]) for row in rows]
        states = self._word_norm(self._words(torch.tensor([token for row in rows for token in row["input_ids"]])))
        buckets = self._buckets[self.context - max(lengths) : self.context + max(lengths) - 1]
        for layer in self._layers:
            states = layer(states, lengths, buckets, first_only=layer is self._layers[-1])
        return self._classify(functional.gelu(self._pool(states)))


def _buckets(context: int, count: int) -> Tensor:
    """The position embedding of each distance, in rising order. Near ones have their own, and far ones share."""
    distances, near = torch.arange(1 - context, context), count // 2
    far = (torch.log(distances.abs().clamp(min=1) / near) / math.log((context - 1) / near) * (near - 1)).ceil() + near
    buckets = torch.where(distances.abs() <= near, distances, far.long() * distances.sign())
    return (buckets + count).clamp(0, 2 * count - 1)
