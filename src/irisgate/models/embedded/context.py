"""One attention cache that several replies share without seeing each other.

All tokens lie in one flat sequence, and each has an owner. A token attends to the shared prefix and to the earlier
tokens of its own reply, and to nothing else. So a batch needs no padding, and its common prefix is computed once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers.cache_utils import Cache, DynamicLayer

SHARED = -1
_DISCARDED = -2
_GROWTH = 256


@dataclass(frozen=True)
class Feed:
    """Tokens of one owner, the position of the first, and how many of the last need logits."""

    owner: int
    tokens: Sequence[int]
    position: int
    wanted: int = 0


class _Layer(DynamicLayer):
    """Appends in place. The stock layer copies all that it holds at every step."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.stored: torch.Tensor | None = None
        self.length = 0

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        start, self.length = self.length, self.length + key_states.shape[2]
        if self.stored is None or self.stored.shape[3] < self.length:
            _, heads, _, width = key_states.shape
            grown = key_states.new_empty(2, 1, heads, self.length + _GROWTH, width)
            if self.stored is not None:
                grown[..., :start, :] = self.stored[..., :start, :]
            self.stored = grown
        self.stored[0, ..., start : self.length, :] = key_states
        self.stored[1, ..., start : self.length, :] = value_states
        return self.stored[0, ..., : self.length, :], self.stored[1, ..., : self.length, :]

    def get_seq_length(self) -> int:
        return self.length


class Context:
    """The tokens that a model has read, by owner."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._layers = [_Layer() for _ in range(model.config.num_hidden_layers)]
        self._cache = Cache(layers=list(self._layers))
        self._owners = torch.empty(0, dtype=torch.long)

    def read(self, feeds: Sequence[Feed]) -> Sequence[torch.Tensor]:
        """Run the model once over all feeds, and return the logits that each one wants."""
        tokens: list[int] = []
        positions: list[int] = []
        wanted: list[int] = []
        for feed in feeds:
            tokens += feed.tokens
            positions += range(feed.position, feed.position + len(feed.tokens))
            wanted += range(len(tokens) - feed.wanted, len(tokens))
        owners = torch.tensor([feed.owner for feed in feeds for _ in feed.tokens])
        start, self._owners = len(self._owners), torch.cat([self._owners, owners])
        visible = ((self._owners == owners[:, None]) | (self._owners == SHARED)).tril(start)
        device, dtype = self._model.device, self._model.dtype
        mask = torch.zeros(visible.shape, dtype=dtype).masked_fill_(~visible, torch.finfo(dtype).min)
        logits = self._model(
            input_ids=torch.tensor([tokens], device=device),
            position_ids=torch.tensor([positions], device=device),
            attention_mask=mask[None, None].to(device),
            cache=self._cache,
            use_cache=True,
            logits_to_keep=torch.tensor(wanted or [0], device=device),
        ).logits[0, : len(wanted)]
        return list(logits.float().cpu().split([feed.wanted for feed in feeds]))

    def discard(self, owner: int, count: int) -> None:
        """Hide an owner's last `count` tokens from all that follows."""
        if count:
            self._owners[(self._owners == owner).nonzero()[-count:, 0]] = _DISCARDED

    def snapshot(self) -> list[torch.Tensor]:
        """Each layer's keys and values, in half precision."""
        return [
            layer.stored[..., : layer.length, :].to("cpu", _half(layer.stored.dtype), copy=True).contiguous()
            for layer in self._layers
            if layer.stored is not None
        ]

    def restore(self, snapshot: Sequence[torch.Tensor]) -> None:
        """Start again from a shared prefix, in the memory that is already there."""
        for layer, stored in zip(self._layers, snapshot, strict=True):
            layer.length = 0
            keys, values = stored.to(self._model.device, self._model.dtype)
            layer.update(keys, values)
        self._owners = torch.full((self._layers[0].length,), SHARED)

    def clear(self) -> None:
        self._owners = self._owners[:0]
        for layer in self._layers:
            layer.length = 0


def _half(dtype: torch.dtype) -> torch.dtype:
    return torch.float16 if dtype == torch.float32 else dtype
