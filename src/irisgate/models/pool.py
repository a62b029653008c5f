"""The configured models, each loaded when it is first needed and then kept."""

import threading
from pathlib import Path

from irisgate.config import ModelSpec
from irisgate.models.download import OnDownload, locate
from irisgate.models.protocols import Generator, Judge
from irisgate.models.scripted import Scripted


class ModelPool:
    """Hands out providers. Roles that name the same model share one copy of it."""

    def __init__(self, cache: Path, on_download: OnDownload | None = None) -> None:
        self._cache = cache
        self._on_download = on_download
        self._generators: dict[ModelSpec, Generator] = {}
        self._judges: dict[ModelSpec, Judge] = {}
        self._lock = threading.Lock()

    def generator(self, spec: ModelSpec) -> Generator:
        with self._lock:
            if spec not in self._generators:
                self._generators[spec] = self._load_generator(spec)
            return self._generators[spec]

    def judge(self, spec: ModelSpec) -> Judge:
        with self._lock:
            if spec not in self._judges:
                self._judges[spec] = self._load_judge(spec)
            return self._judges[spec]

    def _load_generator(self, spec: ModelSpec) -> Generator:
        if spec.provider == "scripted":
            return Scripted(spec.model)
        folder = locate(spec, self._on_download)
        from irisgate.models.embedded.generator import EmbeddedGenerator

        return EmbeddedGenerator(spec, folder, self._cache)

    def _load_judge(self, spec: ModelSpec) -> Judge:
        if spec.provider == "scripted":
            return Scripted(spec.model)
        folder = locate(spec, self._on_download)
        from irisgate.models.embedded.judge import EmbeddedJudge

        return EmbeddedJudge(spec, folder)
