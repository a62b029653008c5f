"""The built-in router: it weighs shipped examples by how like a message they are, in words and in meaning."""

import re
import threading
import tomllib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from irisgate.actions.guard import QUOTED
from irisgate.actions.request.names import fold
from irisgate.actions.request.verbs import order, wish

Embed = Callable[[Sequence[str]], Sequence[Sequence[int]]]
Matrix = NDArray[np.floating[Any]]

_FITTED: dict[object, "Classifier"] = {}
_LOCK = threading.Lock()
_RIDGE = 0.5
_BOTH, _MEANING, _WORDS = 2.0, 2.0, 1.0
_PIECES = 0.35
_PATH = re.compile(r"\S*(?:[/*]|\.[a-z]\w{0,4}\b)\S*(?<![?!,.])")
_ABOUT_FILES = re.compile(r"\b(?:files?|folders?|director(?:y|ies)|archivos?|carpetas?|ficheros?|workspace)\b")
_ASKING = r"who|whom|whose|when|where|why|which|what|how|is|are|was|were|does|do|did|has|have|can|may|must|will|am"
_ASKING += r"|quien|cuando|donde|cual|cuales|cuanto|cuanta|cuantos|cuantas|como|que|hay|se|puedo"


class Classifier:
    """Kernel ridge regression. Its confidence is scaled to fit what it would have said of each example without it."""

    def __init__(self, examples: Mapping[str, Sequence[str]], embed: Embed | None = None) -> None:
        messages = [message for some in examples.values() for message in some]
        rows = [_features(message) for message in messages]
        seen = Counter(name for row in rows for name in row)
        self._routes = list(examples)
        self._columns = {name: place for place, name in enumerate(name for name, n in seen.items() if n > 1)}
        self._rarity = np.log1p(len(rows) / np.array([seen[name] for name in self._columns], np.float32))
        self._words = _unit(np.stack([self._vector(row) for row in rows]))
        self._meanings = _unit(np.array(embed(messages), np.float32)) if embed else None
        wanted = np.repeat(np.eye(len(examples)), [len(some) for some in examples.values()], axis=0)
        inverse = np.linalg.inv(self._likeness(self._words, self._meanings) + _RIDGE * np.eye(len(rows)))
        self._shares = inverse @ wanted
        left_out = wanted - self._shares / np.diag(inverse)[:, None]
        self._sharpness = max(range(1, 20), key=lambda times: np.log(_softmax(times * left_out)[wanted > 0]).sum())

    def chances(self, message: str, embed: Embed | None = None) -> dict[str, float]:
        meaning = _unit(np.array(embed([message]), np.float32)) if embed else None
        likeness = self._likeness(_unit(self._vector(_features(message))[None]), meaning)
        (chances,) = _softmax(self._sharpness * likeness @ self._shares)
        return {route: round(float(chance), 2) for route, chance in zip(self._routes, chances, strict=True)}

    def _likeness(self, words: Matrix, meanings: Matrix | None) -> Matrix:
        alike = np.exp(words @ self._words.T - 1)
        if meanings is not None and self._meanings is not None:
            near = np.exp(meanings @ self._meanings.T - 1)
            alike = _BOTH * alike * near + _MEANING * near**2 + _WORDS * alike
        return np.asarray(alike)

    def _vector(self, features: Mapping[str, float]) -> Matrix:
        vector = np.zeros(len(self._columns), np.float32)
        for name, weight in features.items():
            if (place := self._columns.get(name)) is not None:
                vector[place] = weight * self._rarity[place]
        return vector


def _examples() -> dict[str, list[str]]:
    return tomllib.loads(files("irisgate").joinpath("engine/prompts/routes.toml").read_text(encoding="utf-8"))


def fitted(model: object, embed: Embed | None) -> Classifier:
    """Once in a process for each `model` that embeds."""
    with _LOCK:
        if model not in _FITTED:
            _FITTED[model] = Classifier(_examples(), embed)
        return _FITTED[model]


def _features(message: str) -> dict[str, float]:
    """What is quoted, and what a file is called, say nothing about the route. That they are there does."""
    text = _PATH.sub(" _path ", fold(QUOTED.sub(" _text ", message))).replace("’", "'")
    words = ["^", *re.findall(r"\w+", re.sub(r"\d+", "0", text)), "$"]
    found = {f"_{word}_"[at : at + 4]: _PIECES for word in words for at in range(len(word) - 1)}
    found |= {f"{one} {other}": 0.7 for one, other in pairwise(words)} | {f" {word}": 1.0 for word in words}
    parts = [part.strip() for part in re.split(r"[,;:.!?¿](?:\s|$)|¿|\s[-–—]\s", text) if part.strip()]
    verbs = sorted({str(opening[0]) for part in parts if (opening := order(part))}) or ["none"]
    on_files = "_path" in words or _ABOUT_FILES.search(text) is not None
    asks = "?" in text or any(re.match(rf"(?:{_ASKING})\b", part) for part in parts)
    cues = [*(f"order={verb}" for verb in verbs), f"wish={wish(text)}", f"asks={asks}"]
    cues += [f"{cue} files={on_files}" for cue in cues]
    cues += [f"words={min(len(words).bit_length(), 5)}", f"changes={bool(set(verbs) - {'look', 'none'})}"]
    return found | dict.fromkeys(cues, 1.5)


def _unit(rows: Matrix) -> Matrix:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-9))


def _softmax(scores: Matrix) -> Matrix:
    raised = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=1, keepdims=True))
