"""The configured models, each loaded when it is first needed and then kept."""

import threading
from functools import partial
from pathlib import Path

from irisgate.cache import Cache
from irisgate.config import ModelSpec
from irisgate.models.download import OnDownload, locate
from irisgate.models.protocols import Generator, Judge
from irisgate.models.remembering import RememberingJudge
from irisgate.models.resident.client import Resident
from irisgate.models.resident.messages import Kind
from irisgate.models.resident.sockets import private_folder
from irisgate.models.scripted import Scripted


class ModelPool:
    """Hands out providers. Roles that name the same model share one copy of it.

    With `idle_seconds`, an embedded model lives in a resident process, which outlasts this one by that long.
    """

    def __init__(self, cache: Cache, on_download: OnDownload | None = None, idle_seconds: float = 0) -> None:
        self._cache = cache
        self._on_download = on_download
        self._idle_seconds = idle_seconds
        self._generators: dict[ModelSpec, Generator] = {}
        self._judges: dict[ModelSpec, Judge] = {}
        self._lock = threading.Lock()

    def generator(self, spec: ModelSpec) -> Generator:
        with self._lock:
            if spec not in self._generators:
                if resident := self._resident("generator", spec):
                    return resident
                self._generators[spec] = self._load_generator(spec)
            return self._generators[spec]

    def judge(self, spec: ModelSpec) -> Judge:
        with self._lock:
            if spec not in self._judges:
                if resident := self._resident("judge", spec):
                    return RememberingJudge(resident, resident.identity, self._cache)
                self._judges[spec] = self._load_judge(spec)
            return self._judges[spec]

    def _resident(self, kind: Kind, spec: ModelSpec) -> Resident | None:
        """It is looked for before every call, since it may have ended since the last."""
        if spec.provider != "embedded" or not self._idle_seconds or not (sockets := private_folder()):
            return None
        return Resident(kind, spec, partial(self._locate, spec), sockets, self._cache.folder, self._idle_seconds)

    def _locate(self, spec: ModelSpec) -> Path:
        return locate(spec, self._on_download).absolute()

    def _load_generator(self, spec: ModelSpec) -> Generator:
        if spec.provider == "scripted":
            return Scripted(spec.model)
        folder = self._locate(spec)
        from irisgate.models.embedded.generator import EmbeddedGenerator

        return EmbeddedGenerator(spec, folder, self._cache.folder)

    def _load_judge(self, spec: ModelSpec) -> Judge:
        if spec.provider == "scripted":
            return Scripted(spec.model)
        folder = self._locate(spec)
        from irisgate.models.embedded.judge import EmbeddedJudge

        judge = EmbeddedJudge(spec, folder)
        return RememberingJudge(judge, judge.identity, self._cache)
