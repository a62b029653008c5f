"""What each type of field hands back from one quote."""

from collections.abc import Hashable
from dataclasses import dataclass

from irisgate.deliberation.domains.result import Value


@dataclass(frozen=True)
class Finding:
    """Two findings with one `key` are the same value, as 12 months and one year are. `text` is the quote's wording."""

    value: Value
    text: str
    key: Hashable
    unit: str | None = None
    qualifier: str | None = None


class Unclear(Exception):
    """The answer names a value, and code cannot say what it is. The message is the reason."""
