"""Computing each distinct start of a batch's rows once.

The two rows of a pair differ only in their replies, and all pairs share the system prompt. So the rows are laid out as
a tree in one sequence, in which a token sees only its ancestors. The result is TRL's own, for a fraction of the work.
"""

from types import SimpleNamespace
from typing import Any

import torch

# These have no layer that ignores the mask, and do nothing to their logits.
_PLAIN = {"llama", "qwen2", "qwen3"}
_IGNORED = -100


def share_prefixes(model: Any) -> None:
    """Replace the pass that TRL's trainer put on the model, if its architecture allows."""
    if model.config.model_type not in _PLAIN or getattr(model.config, "sliding_window", None):
        return

    def forward(input_ids: torch.Tensor, attention_mask: torch.Tensor, labels: torch.Tensor, **_: Any) -> Any:
        tokens, paths = _tree([row[seen.bool()].tolist() for row, seen in zip(input_ids, attention_mask, strict=True)])
        places = torch.zeros_like(input_ids)
        positions = torch.zeros(len(tokens), dtype=torch.long)
        mask = torch.full((len(tokens), len(tokens)), -torch.inf)
        for row, path in enumerate(map(torch.tensor, paths)):
            places[row, : len(path)] = path
            positions[path] = torch.arange(len(path))
            mask[path[:, None], path] = torch.full((len(path), len(path)), -torch.inf).triu(1)
        hidden = model.model(
            input_ids=torch.tensor([tokens]),
            attention_mask=mask[None, None],
            position_ids=positions[None],
            use_cache=False,
        ).last_hidden_state[0]
        scored = labels[:, 1:] != _IGNORED
        logits, wanted = model.lm_head(hidden[places[:, :-1][scored]]), labels[:, 1:][scored]
        spread = logits.log_softmax(-1)
        values = {
            "log_probs": spread.gather(1, wanted[:, None])[:, 0],
            "entropy": -(spread.detach().exp() * spread.detach()).sum(-1),
            "mean_logits": logits.detach().mean(-1),
            "is_top1": logits.argmax(-1) == wanted,
        }
        return SimpleNamespace(**{k: v.new_zeros(scored.shape).masked_scatter(scored, v) for k, v in values.items()})

    model.forward = forward


def _tree(rows: list[list[int]]) -> tuple[list[int], list[list[int]]]:
    """The token at each node, and the nodes of each row."""
    nodes: dict[tuple[int, int], int] = {}
    paths = []
    for row in rows:
        path = [-1]
        for token in row:
            path.append(nodes.setdefault((path[-1], token), len(nodes)))
        paths.append(path[1:])
    return [token for _, token in nodes], paths
