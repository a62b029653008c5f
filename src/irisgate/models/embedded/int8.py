"""Linear layers in 8-bit integers, for x86 processors.

A few huge activations ruin plain 8-bit inference. So inputs and weights are first multiplied by the same orthogonal
(Hadamard) matrix, which leaves their product alone and spreads each outlier over its block. Each token then gets a
scale of its own, so its result does not depend on what else is in the batch.
"""

import warnings
from functools import cache

import torch
from torch import nn

_BLOCK = 64
# Activations use seven bits: without VNNI, eight overflow the kernel's 16-bit sums.
_LEVELS = 63
_SLICE = 2048

warnings.filterwarnings("ignore", message=".*quantized tensor creation functions", module=__name__)


def supported() -> bool:
    """Whether this processor has the kernels."""
    return torch.backends.quantized.engine in {"x86", "fbgemm"} and torch.backends.cpu.get_cpu_capability() != "DEFAULT"


def worth_quantising(weight: torch.Tensor) -> bool:
    return weight.shape[1] % _BLOCK == 0 and len(weight) >= _BLOCK


@cache
def _hadamard() -> torch.Tensor:
    matrix = torch.ones(1, 1, dtype=torch.float32)
    while len(matrix) < _BLOCK:
        matrix = torch.kron(matrix.new_tensor([[1, 1], [1, -1]]), matrix)
    return matrix.mul_(_BLOCK**-0.5)


def _rotate(rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The rotated rows, scaled into [-1, 1], and their scales."""
    rotated = (rows.reshape(-1, _BLOCK) @ _hadamard()).view(rows.shape)
    scales = torch.maximum(rotated.amax(-1, keepdim=True), -rotated.amin(-1, keepdim=True)).clamp_(min=1e-12)
    return rotated.div_(scales), scales


class Int8Linear(nn.Module):
    """Stands in for an `nn.Linear`, with float32 input and output."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None) -> None:
        super().__init__()
        integers = torch.empty(weight.shape, dtype=torch.int8)
        steps = torch.empty(len(weight), dtype=torch.float64)
        for start in range(0, len(weight), _SLICE):
            rotated, scales = _rotate(weight[start : start + _SLICE].float())
            integers[start : start + _SLICE] = rotated.mul_(127).round_()
            steps[start : start + _SLICE] = scales.squeeze(1) / 127
        zeros = torch.zeros(len(weight), dtype=torch.long)
        quantised = torch._make_per_channel_quantized_tensor(integers, steps, zeros, 0)
        self._packed = torch.ops.quantized.linear_prepack(quantised, None)
        self._bias = None if bias is None else bias.detach().to(torch.float32, copy=True)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rotated, scales = _rotate(inputs)
        outputs: torch.Tensor = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32(
            rotated, 1 / _LEVELS, _LEVELS + 1, self._packed
        )
        return outputs.mul_(scales) if self._bias is None else torch.addcmul(self._bias, outputs, scales, out=outputs)
