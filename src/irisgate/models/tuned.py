"""The mark that `iris train` leaves on a model. It travels with a copy of the folder, or of the model in Ollama."""

import json
from pathlib import Path

from irisgate.errors import UsageError

# A key of the folder's config.json, and the start of a line of the licence that Ollama keeps.
MARK = "iris_tuned_to_word_replies"


class TunedElsewhere(UsageError):
    """A tuned model was given a role in a gate."""

    def __init__(self, model: str) -> None:
        super().__init__(
            f"{model} was tuned by `iris train` to word replies, and can play no other role.\n"
            "Name it only as `response` under [roles], and give the other roles another model."
        )


def is_marked(folder: Path) -> bool:
    """A folder whose config.json cannot be read fails to load, with a message of its own."""
    try:
        return MARK in json.loads((folder / "config.json").read_bytes())
    except (OSError, ValueError, TypeError):
        return False
