"""The configured models, each loaded when it is first needed and then kept."""

import threading
from functools import partial
from pathlib import Path
from typing import Any

from irisgate.cache import Cache
from irisgate.config.models import DEFAULT_MODELS, ModelSpec
from irisgate.models.download import OnDownload, locate
from irisgate.models.embedded.kinds import load
from irisgate.models.protocols import Embedder, Generator, Judge, Kind
from irisgate.models.remembering import RememberingEmbedder, RememberingJudge
from irisgate.models.resident.client import Resident
from irisgate.models.resident.sockets import private_folder
from irisgate.models.scripted import Scripted
from irisgate.models.tuned import TunedElsewhere, is_marked

_STOCK = {spec.model for spec in DEFAULT_MODELS.values()}


class ModelPool:
    """Hands out providers. Roles that name the same model share one copy of it.

    With `idle_seconds`, an embedded model lives in a resident process, which outlasts this one by that long.
    """

    def __init__(self, cache: Cache, on_download: OnDownload | None = None, idle_seconds: float = 0) -> None:
        self._cache = cache
        self._on_download = on_download
        self._idle_seconds = idle_seconds
        self._loaded: dict[tuple[Kind, ModelSpec], Any] = {}
        self._lock = threading.Lock()

    def generator(self, spec: ModelSpec) -> Generator:
        generator: Generator = self._provider("generator", spec)
        return generator

    def untuned_generator(self, spec: ModelSpec) -> Generator:
        """For every role but the response. A server is asked about its model with the first request."""
        self._refuse_tuned(spec)
        generator: Any = self.generator(spec)
        return generator.untuned() if spec.provider == "ollama" else generator  # type: ignore[no-any-return]

    def judge(self, spec: ModelSpec, kind: Kind = "judge") -> Judge:
        self._refuse_tuned(spec)
        judge = self._provider(kind, spec)
        return judge if isinstance(judge, Scripted) else RememberingJudge(judge, judge.identity, self._cache)

    def embedder(self, spec: ModelSpec) -> Embedder:
        self._refuse_tuned(spec)
        model = self._provider("embedder", spec)
        return model if isinstance(model, Scripted) else RememberingEmbedder(model, model.identity, self._cache)

    def close(self) -> None:
        """Close the connections to servers."""
        with self._lock:
            for key in [key for key in self._loaded if key[1].is_remote]:
                self._loaded.pop(key).close()

    def _refuse_tuned(self, spec: ModelSpec) -> None:
        """Finding a default model's files would cost every command an import of the hub."""
        if spec.tuned or (spec.provider == "embedded" and spec.model not in _STOCK and is_marked(self._locate(spec))):
            raise TunedElsewhere(spec.model)

    def _provider(self, kind: Kind, spec: ModelSpec) -> Any:
        with self._lock:
            if (kind, spec) not in self._loaded:
                if resident := self._resident(kind, spec):
                    return resident
                self._loaded[kind, spec] = self._load(kind, spec)
            return self._loaded[kind, spec]

    def _load(self, kind: Kind, spec: ModelSpec) -> Any:
        if spec.is_remote:
            from irisgate.models.remote.generator import RemoteGenerator

            return RemoteGenerator(spec)
        return (
            Scripted(spec.model)
            if spec.provider == "scripted"
            else load(kind, spec, self._locate(spec), self._cache.folder)
        )

    def _resident(self, kind: Kind, spec: ModelSpec) -> Resident | None:
        """It is looked for before every call, since it may have ended since the last."""
        if spec.provider != "embedded" or not self._idle_seconds or not (sockets := private_folder()):
            return None
        return Resident(kind, spec, partial(self._locate, spec), sockets, self._cache.folder, self._idle_seconds)

    def _locate(self, spec: ModelSpec) -> Path:
        return locate(spec, self._on_download).absolute()
