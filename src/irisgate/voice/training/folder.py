"""A training's folder. A checkpoint or a model gets its name only once it is whole and on disk."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from irisgate.errors import IrisError, UsageError
from irisgate.voice.training.plan import Plan

_PLAN, _LOCK, _PARTIAL = "training.json", ".iris-lock", ".iris-partial"
_CHANGES = {
    "data": "other pairs",
    "weights": "another base model",
    "system": "another persona or prompt",
    "steps": "another number of steps",
    "method": "another method (LoRA or QLoRA)",
}


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.checkpoints = path / "checkpoints"
        self.model = path / "model"

    def checkpoint(self, step: int) -> Path:
        return self.checkpoints / f"step-{step}"

    def last_step(self) -> int:
        return max(self._steps(), default=0)

    def keep(self, step: int) -> None:
        """Adopt the checkpoint that the trainer has just written, in place of the earlier ones."""
        _publish(self.checkpoints / f"checkpoint-{step}", self.checkpoint(step))
        for earlier in self._steps() - {step}:
            shutil.rmtree(self.checkpoint(earlier))

    @contextmanager
    def writing_model(self) -> Iterator[Path]:
        yield self.path / _PARTIAL
        _publish(self.path / _PARTIAL, self.model)

    def _steps(self) -> set[int]:
        return {int(path.name[5:]) for path in self.checkpoints.glob("step-*") if path.name[5:].isdecimal()}


@contextmanager
def claim(path: Path, plan: Plan) -> Iterator[Folder]:
    """An empty folder, or this same plan's, for one process at a time."""
    lock = FileLock(path / _LOCK, timeout=0)
    try:
        path.mkdir(parents=True, exist_ok=True)
        _check(path, plan)
        lock.acquire()
    except Timeout as error:
        raise UsageError(f"Another training is running in {path}. Wait for it, or give another --output.") from error
    except OSError as error:
        raise UsageError(f"Cannot train in {path}: {error.strerror}. Give another --output.") from error
    try:
        _check(path, plan)
        folder = Folder(path)
        for unfinished in (path / _PARTIAL, *folder.checkpoints.glob("checkpoint-*")):
            with suppress(FileNotFoundError):
                shutil.rmtree(unfinished) if unfinished.is_dir() else unfinished.unlink()
        if not (path / _PLAN).exists():
            (path / _PARTIAL).write_text(plan.model_dump_json(indent=2), encoding="utf-8")
            _publish(path / _PARTIAL, path / _PLAN)
        yield folder
    except OSError as error:
        raise IrisError(f"Cannot write in {path}: {error}. Mend that, and run the same command to resume.") from error
    finally:
        lock.release()


def _check(path: Path, plan: Plan) -> None:
    if not {entry.name for entry in path.iterdir()} - {_LOCK, _PARTIAL}:
        return
    try:
        earlier = Plan.model_validate_json((path / _PLAN).read_bytes())
    except (OSError, ValidationError) as error:
        raise UsageError(f"{path} holds other files. Give a new or empty folder as --output.") from error
    if earlier.id != plan.id:
        changes = [words for name, words in _CHANGES.items() if getattr(earlier, name) != getattr(plan, name)]
        raise UsageError(
            f"{path} holds a training with {' and '.join(changes) or 'other settings'}. "
            "Give another --output, or delete that folder."
        )


def _publish(written: Path, name: Path) -> None:
    for path in written.rglob("*") if written.is_dir() else [written]:
        if path.is_file():
            with path.open("r+b") as file:
                os.fsync(file.fileno())
    written.rename(name)
