"""The result of an action."""

from typing import Literal

from pydantic import Field

from irisgate.actions.decide import Decision
from irisgate.actions.plan import Plan
from irisgate.frozen import Frozen, omitted
from irisgate.models.protocols import ModelInfo, Usage

Status = Literal[
    "running",
    "executed",
    "awaiting_approval",
    "approved",
    "cannot_plan",
    "conflict",
    "denied",
    "rejected",
    "killed",
    "stale",
    "failed",
]


class PreviewChange(Frozen):
    """`bytes` and `mode` are those of the result, or of what is deleted."""

    step: str
    kind: Literal["create", "modify", "delete", "move"]
    path: str
    destination: str | None = omitted()
    type: str = "file"
    bytes: int = 0
    mode: str | None = omitted()
    old_mode: str | None = omitted()
    link_target: str | None = omitted()
    diff: str | None = omitted()


class Quote(Frozen):
    source: str
    locator: str
    quote: str
    supports: bool


class CheckedPremise(Frozen):
    """`status` and `credibility` are those of the check, the run `run_id`. It read `checked_as`, if that is set."""

    statement: str
    status: str
    credibility: float | None
    run_id: str
    quotes: tuple[Quote, ...]
    objections: tuple[str, ...]
    checked_as: str | None = omitted()

    @property
    def released(self) -> bool:
        return self.status in {"supported", "supported_with_reservations"}


class Preview(Frozen):
    """`warnings` say what the changes do not show: a step that was not simulated, or that cannot be undone.

    A person is shown one line for each folder in `folded`. Its changes are still among `changes`.
    """

    digest: str
    read: tuple[str, ...]
    changes: tuple[PreviewChange, ...]
    warnings: tuple[str, ...] = omitted(())
    premises: tuple[CheckedPremise, ...] = omitted(())
    folded: tuple[str, ...] = omitted(())


class Experience(Frozen):
    """What came of changes with this signature in this workspace. It informs a person, and decides nothing.

    `alignment` is None while the target is unfamiliar.
    """

    signature: str
    applied: int
    undone: int
    failed: int
    rejected: int
    reliability: float
    familiarity: float
    alignment: float | None


class Referent(Frozen):
    """What a word such as "it" was taken for, from earlier in a conversation."""

    word: str
    paths: tuple[str, ...]


class Output(Frozen):
    """What a step read. `note` says what was left out."""

    step: str
    action: str
    path: str
    text: str
    note: str | None = omitted()


class ActionRun(Frozen):
    """Where an action stands. In a conflict, `second_plan` is slot 2's. `attempts` are the requests before this one.

    `performer` names who carries it out, if IRIS does not.
    """

    schema_version: int = Field(default=1, alias="schema")
    run_id: str
    status: Status
    message: str
    workspace: str
    request: str | None = None
    attempts: tuple[str, ...] = omitted(())
    plan: Plan | None = None
    second_plan: Plan | None = omitted()
    decision: Decision | None = None
    preview: Preview | None = None
    referents: tuple[Referent, ...] = omitted(())
    experience: tuple[Experience, ...] = omitted(())
    outputs: tuple[Output, ...] = ()
    flags: tuple[str, ...] = ()
    undoable: bool = omitted(False)
    performer: str | None = omitted()
    expires_at: str | None = None
    scripted: bool = False
    models: dict[str, ModelInfo] = Field(default_factory=dict)
    usage: Usage | None = omitted()
