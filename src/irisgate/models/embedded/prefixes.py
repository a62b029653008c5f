"""What a generator has worked out for the unchanging start of each prompt. It holds no text of a user's."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

Snapshot = list[torch.Tensor]

_KEPT = 6


class Prefixes:
    """The latest snapshots, on disk for the next process and in memory for the next call."""

    def __init__(self) -> None:
        self._held: dict[str, Snapshot] = {}

    def get(self, name: str, cache: Path | None, compute: Callable[[], Snapshot]) -> Snapshot:
        path = cache and cache / "prefixes" / name
        snapshot = self._held.pop(name, None) or _read(path)
        if not snapshot:
            snapshot = compute()
            _write(path, snapshot)
        self._held = dict([*self._held.items(), (name, snapshot)][-_KEPT:])
        return snapshot


def _read(path: Path | None) -> Snapshot:
    if path:
        with suppress(OSError, SafetensorError, KeyError):
            stored = load_file(path)
            path.touch()
            return [stored[str(layer)] for layer in range(len(stored))]
    return []


def _write(path: Path | None, snapshot: Snapshot) -> None:
    if path:
        with suppress(OSError, SafetensorError):  # A cache that cannot be written only costs time.
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(f".{os.getpid()}")
            save_file({str(layer): tensor for layer, tensor in enumerate(snapshot)}, partial)
            with partial.open("rb") as file:
                os.fsync(file.fileno())
            partial.replace(path)
            for old in sorted(path.parent.iterdir(), key=os.path.getmtime)[:-_KEPT]:
                old.unlink()
