"""A plan, and what its steps resolve to.

Invariants:
- A plan is only a suggestion. Its `intent` and each step's `risk` are advisory: no decision reads them.
- Step ids are unique.
- A resolved path is relative to the workspace, with `/` between its parts and no link among its folders.
"""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

from irisgate.frozen import Frozen, omitted

_MAX_STEPS = 200

Intent = Literal["single_action", "multi_step", "read_only", "destructive"]
Category = Literal["read", "write", "delete"]

_REFUSED = {
    "outside_workspace": "is outside the workspace. Choose a workspace that holds it.",
    "iris_state": "is part of IRIS's own state, which no plan may touch.",
    "denied_path": "is denied by `denied_paths` in the configuration.",
    "system_change": "is in a system folder, which no plan may change.",
    "iris_policy": "sets the gate that the agent is behind, so only a person may change it.",
}


class Step(Frozen):
    id: str = Field(min_length=1, max_length=64)
    action: str
    args: dict[str, JsonValue] = Field(default_factory=dict)
    risk: str | None = omitted()


class Premise(Frozen):
    """What a plan takes to be so. `{path}`, `{name}` or `{stem}` in it make it a statement about each changed file."""

    statement: str = Field(min_length=1, max_length=2000)
    sources: tuple[Annotated[str, Field(min_length=1, max_length=4096)], ...] = Field(min_length=1, max_length=1000)


class Call(Frozen):
    """What only its `performer` can carry out. `touches` are the paths that it is known to read or change."""

    tool: str
    arguments: dict[str, JsonValue]
    category: Category
    performer: str
    touches: tuple[str, ...] = omitted(())


class Plan(Frozen):
    intent: Intent | None = None
    steps: tuple[Step, ...] = Field(min_length=1, max_length=_MAX_STEPS)
    premises: tuple[Premise, ...] = omitted((), max_length=_MAX_STEPS)

    @model_validator(mode="before")
    @classmethod
    def _number_steps(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(steps := data.get("steps"), list | tuple):
            numbered = [{"id": f"step_{n}"} | s if isinstance(s, dict) else s for n, s in enumerate(steps, 1)]
            return data | {"steps": numbered}
        return data

    @model_validator(mode="after")
    def _unique_ids(self) -> Self:
        if len({step.id for step in self.steps}) < len(self.steps):
            raise ValueError("two steps have the same id")
        return self


class Traits(Frozen):
    """What is known of a tool without running it. One that is not `staged` has no preview and no undo."""

    category: Category
    description: str
    idempotent: bool
    staged: bool = True


def is_staged(step: Step, traits: Traits) -> bool:
    return traits.staged and not (step.action == "run" and step.args.get("on_host"))


def folders_above(path: str) -> list[str]:
    """The folders that a resolved path lies in, outermost first, without the workspace itself."""
    return [path[: slash.start()] for slash in re.finditer("/", path)]


class Target(Frozen):
    path: str
    destination: str | None = None


class Refusal(Frozen):
    """A path that no plan may reach."""

    rule: Literal["outside_workspace", "iris_state", "denied_path", "system_change", "iris_policy"]
    path: str

    def __str__(self) -> str:
        return f"{self.path or '.'} {_REFUSED[self.rule]}"


class Resolved(Frozen):
    """One step's targets in the workspace as it is. An earlier step may yet mend its `problem`."""

    targets: tuple[Target, ...] = ()
    problem: str = ""
    refusal: Refusal | None = None


class Resolution(Frozen):
    """One entry for each step of a plan."""

    steps: tuple[Resolved, ...]

    @property
    def refusals(self) -> list[Refusal]:
        return [step.refusal for step in self.steps if step.refusal]

    @property
    def paths(self) -> list[str]:
        return [path for step in self.steps for t in step.targets for path in (t.path, t.destination) if path]
