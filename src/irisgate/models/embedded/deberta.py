"""DeBERTa-v3 classifiers on a processor. It computes what `transformers` does, with less work.

- The projections of the relative positions do not depend on the text, so they are made once, at load.
- Texts lie end to end, so nothing is spent on padding.
- The last layer works out only the token that the classifier reads.
"""

import json
import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from irisgate.models.embedded.int8 import Int8Linear, worth_quantising
from irisgate.models.protocols import Pair

Step = Callable[[Tensor], Tensor]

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
    """Makes the steps of the model from its tensors."""

    def __init__(self, folder: Path, epsilon: float, quantise: bool) -> None:
        self.tensors = load_file(folder / "model.safetensors")
        self._epsilon = epsilon
        self._quantise = quantise

    def exact(self, *names: str) -> Step:
        weight, bias = self._stacked(names)
        return partial(functional.linear, weight=weight, bias=bias)

    def linear(self, *names: str) -> Step:
        if self._quantise and worth_quantising(self.tensors[f"{names[0]}.weight"]):
            return Int8Linear(*self._stacked(names)).forward
        return self.exact(*names)

    def norm(self, name: str) -> Step:
        weight, bias = self._stacked([f"{name}.LayerNorm"])
        return partial(functional.layer_norm, normalized_shape=bias.shape, weight=weight, bias=bias, eps=self._epsilon)

    def _stacked(self, names: Sequence[str]) -> tuple[Tensor, Tensor]:
        weight, bias = (torch.cat([self.tensors[f"{name}.{part}"] for name in names]) for part in ("weight", "bias"))
        return weight.float(), bias.float()


class _Layer:
    def __init__(self, weights: _Weights, name: str, heads: int, positions: Tensor, buckets: Tensor) -> None:
        query, key, value = (f"{name}.attention.self.{part}_proj" for part in ("query", "key", "value"))
        self._heads = heads
        self._project = weights.linear(query, key, value)
        self._mix = weights.linear(f"{name}.attention.output.dense")
        self._mix_norm = weights.norm(f"{name}.attention.output")
        self._widen = weights.linear(f"{name}.intermediate.dense")
        self._narrow = weights.linear(f"{name}.output.dense")
        self._norm = weights.norm(f"{name}.output")
        # By head, one column for each distance from a query to a key: falling for the keys, rising for the queries.
        self._position_keys = self._by_head(weights.exact(key)(positions)[buckets.flip(0)]).mT
        self._position_queries = self._by_head(weights.exact(query)(positions)[buckets]).mT

    def __call__(self, states: Tensor, lengths: list[int], first_only: bool) -> Tensor:
        attended = torch.cat([self._attend(text, first_only) for text in self._project(states).split(lengths)])
        if first_only:
            states = states[[0, *accumulate(lengths[:-1])]]
        states = self._mix_norm(self._mix(attended).add_(states))
        return self._norm(self._narrow(functional.gelu(self._widen(states))).add_(states))

    def _attend(self, projected: Tensor, first_only: bool) -> Tensor:
        queries, keys, values = map(self._by_head, projected.chunk(3, dim=1))
        queries = queries[:, :1] if first_only else queries
        heads, count, width = queries.shape
        length, middle = len(projected), self._position_keys.shape[2] // 2
        near, columns = slice(middle - length + 1, middle + length), 2 * length - 1
        # Each token is scored against every distance. Reading each row one column further left picks the right ones.
        shape = (heads, count, length)
        to_position = queries @ self._position_keys[..., near]
        to_position = to_position.as_strided(shape, (count * columns, columns - 1, 1), length - 1)
        from_position = keys @ self._position_queries[..., near]
        from_position = from_position.as_strided(shape, (length * columns, 1, columns - 1), length - 1)
        scale = (3 * width) ** -0.5
        scores = torch.baddbmm(to_position + from_position, queries, keys.mT, beta=scale, alpha=scale)
        return torch.bmm(scores.softmax(-1), values).transpose(0, 1).reshape(count, -1)

    def _by_head(self, rows: Tensor) -> Tensor:
        return torch.unflatten(rows, 1, (self._heads, -1)).transpose(0, 1)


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
        weights = _Weights(folder, config["layer_norm_eps"], quantise)
        self._words = weights.tensors["deberta.embeddings.word_embeddings.weight"].clone()
        self._word_norm = weights.norm("deberta.embeddings")
        positions = weights.norm("deberta.encoder")(weights.tensors["deberta.encoder.rel_embeddings.weight"].float())
        buckets = _buckets(self.context, config["position_buckets"])
        self._layers = [
            _Layer(weights, f"deberta.encoder.layer.{number}", config["num_attention_heads"], positions, buckets)
            for number in range(config["num_hidden_layers"])
        ]
        self._pool, self._classify = weights.exact("pooler.dense"), weights.exact("classifier")

    def encode(self, pair: Pair) -> dict[str, list[int]]:
        return {"input_ids": self._tokenizer.encode(pair.evidence, pair.claim).ids}

    def logits(self, rows: Sequence[dict[str, list[int]]]) -> Tensor:
        lengths = [len(row["input_ids"]) for row in rows]
        states = self._word_norm(self._words[[token for row in rows for token in row["input_ids"]]].float())
        for layer in self._layers:
            states = layer(states, lengths, first_only=layer is self._layers[-1])
        return self._classify(functional.gelu(self._pool(states)))


def _buckets(context: int, count: int) -> Tensor:
    """The position embedding of each distance, in rising order. Near ones have their own, and far ones share."""
    distances, near = torch.arange(1 - context, context), count // 2
    far = (torch.log(distances.abs().clamp(min=1) / near) / math.log((context - 1) / near) * (near - 1)).ceil() + near
    buckets = torch.where(distances.abs() <= near, distances, far.long() * distances.sign())
    return (buckets + count).clamp(0, 2 * count - 1)
