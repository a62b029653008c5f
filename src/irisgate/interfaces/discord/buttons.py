"""A button's `custom_id` says all that it stands for, so it needs no memory and outlasts a restart."""

import hashlib
import re
from dataclasses import dataclass
from typing import Literal

from irisgate.actions.result import ActionRun

Choice = Literal["approve", "modify", "reject", "kill", "pick"]

_CHOICES: dict[str, Choice] = {"a": "approve", "m": "modify", "r": "reject", "k": "kill", "p": "pick"}
_ID = re.compile(r"([amrkp])([1-9][0-9]{0,2}):([0-9A-Z]{26}):([0-9]):([0-9a-f]{64})")


@dataclass(frozen=True)
class Button:
    """`number` is the step that it agrees to, or the reading that it picks. `revision` counts each `modify`."""

    choice: Choice
    number: int
    run_id: str
    revision: int
    digest: str

    @classmethod
    def of(cls, run: ActionRun, choice: Choice, number: int = 1) -> "Button":
        return cls(choice, number, run.run_id, len(run.attempts), _digest(run))

    @classmethod
    def read(cls, custom_id: str) -> "Button | None":
        if not (found := _ID.fullmatch(custom_id)):
            return None
        return cls(_CHOICES[found[1]], int(found[2]), found[3], int(found[4]), found[5])

    @property
    def custom_id(self) -> str:
        """At most 98 characters, of the 100 that Discord keeps. Later releases must still read it."""
        return f"{self.choice[0]}{self.number}:{self.run_id}:{self.revision}:{self.digest}"

    def fits(self, run: ActionRun) -> bool:
        return self == Button.of(run, self.choice, self.number)


def _digest(run: ActionRun) -> str:
    """A conflict has no preview, so its buttons are bound to its readings."""
    if run.preview:
        return run.preview.digest
    return hashlib.sha256(run.model_dump_json(include={"plan", "second_plan"}).encode()).hexdigest()
