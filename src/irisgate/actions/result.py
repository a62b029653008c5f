"""The result of an action."""

from typing import Any, Literal

from pydantic import Field

from irisgate.actions.decide import Decision
from irisgate.actions.plan import Plan
from irisgate.frozen import Frozen
from irisgate.models.protocols import ModelInfo

Status = Literal["executed", "awaiting_approval", "cannot_plan", "conflict", "denied", "rejected", "stale", "failed"]


def _where_it_applies() -> Any:
    return Field(default=None, exclude_if=lambda value: value is None)


class PreviewChange(Frozen):
    """`bytes` and `mode` are those of the result, or of what is deleted."""

    step: str
    kind: Literal["create", "modify", "delete", "move"]
    path: str
    destination: str | None = _where_it_applies()
    type: str = "file"
    bytes: int = 0
    mode: str | None = _where_it_applies()
    link_target: str | None = _where_it_applies()
    diff: str | None = _where_it_applies()


class Preview(Frozen):
    digest: str
    read: tuple[str, ...]
    changes: tuple[PreviewChange, ...]


class Output(Frozen):
    """What a step read. `note` says what was left out."""

    step: str
    action: str
    path: str
    text: str
    note: str | None = _where_it_applies()


class ActionRun(Frozen):
    """What `propose`, `approve` and `reject` return. In a conflict, `second_plan` is slot 2's."""

    schema_version: int = Field(default=1, alias="schema")
    run_id: str
    status: Status
    message: str
    workspace: str
    request: str | None = None
    plan: Plan | None = None
    second_plan: Plan | None = _where_it_applies()
    decision: Decision | None = None
    preview: Preview | None = None
    outputs: tuple[Output, ...] = ()
    flags: tuple[str, ...] = ()
    expires_at: str | None = None
    scripted: bool = False
    models: dict[str, ModelInfo] = Field(default_factory=dict)
