"""All that a training's result depends on."""

import hashlib
from pathlib import Path

from irisgate.frozen import Frozen

# The prompt and the longer reply, together.
MAX_TOKENS = 1024
PAIRS_A_STEP = 4


class Plan(Frozen):
    """`data` and `weights` are digests of the pairs and of the base model's files."""

    data: str
    pairs: int
    base: str
    weights: str
    system: str
    steps: int
    method: str
    rank: int = 16
    learning_rate: float = 5e-4
    beta: float = 0.1
    # DPO alone also lowers the chosen reply's probability, and a small model's text decays. This holds it up.
    imitation: float = 1.0

    @property
    def id(self) -> str:
        return hashlib.sha256(self.model_dump_json(exclude={"base"}).encode()).hexdigest()[:12]


def digest_of(folder: Path) -> str:
    """Of the files that loading a model reads."""
    whole = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.suffix in {".safetensors", ".json", ".jinja", ".model"}:
            with path.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()
