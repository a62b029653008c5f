"""Ways for a loaded model to hold less memory."""

import ctypes
import json
import sys
import weakref
from pathlib import Path

import torch
from safetensors import safe_open

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


class StoredRows(torch.nn.Module):
    """Stands in for an `nn.Embedding`. The table stays on disk, since a text uses few of its rows.

    `safetensors` either reads a whole tensor or maps it, and a map holds up to 2 MB for each row that is touched.
    """

    def __init__(self, file: Path, name: str) -> None:
        super().__init__()
        row = safe_open(file, "pt").get_slice(name)[:1]
        self._dtype, self._size = row.dtype, row.nbytes
        self._file = file.open("rb", buffering=0)
        weakref.finalize(self, self._file.close)
        header = json.loads(self._file.read(int.from_bytes(self._file.read(8), "little")))
        start, end = (self._file.tell() + offset for offset in header[name]["data_offsets"])
        self._rows = range(start, end, self._size)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        distinct, places = ids.unique(return_inverse=True)
        data = bytearray()
        for row in distinct.tolist():
            self._file.seek(self._rows[row])
            data += self._file.read(self._size)
        return torch.frombuffer(data, dtype=self._dtype).view(len(distinct), -1).float()[places]


def return_free_memory() -> None:
    """glibc would keep the gaps that quantising leaves between the weights, which add half as much again."""
    _glibc("malloc_trim", 0)


def reuse_free_memory() -> None:
    """For the whole process. glibc would hand each layer's buffers back to the kernel, and fault them in again."""
    _glibc("mallopt", _MMAP_THRESHOLD, 32 << 20)
    _glibc("mallopt", _TRIM_THRESHOLD, 128 << 20)


def _glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
