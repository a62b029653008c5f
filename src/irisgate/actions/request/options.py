"""What an outline is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import JsonValue

from irisgate.actions.request.clauses import Clause

Choices = Sequence[JsonValue] | None


@dataclass(frozen=True)
class Option:
    """An action with the values that each argument can have. None leaves a text open."""

    action: str
    arguments: dict[str, Choices]


Slot = list[Option]


@dataclass
class Earlier:
    """What a later clause can refer to."""

    files: list[str] = field(default_factory=list)
    copies: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    moved: dict[str, str] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)
    backed_up: bool = False

    def referred(self, clause: Clause) -> list[str]:
        if clause.says("the copy|the duplicate|new one|new file|la copia"):
            return self.copies or self.files
        is_original = clause.says("original") or self.backed_up
        return self.files if is_original else self.copies + self.files
