"""One request on its way through the action gate."""

import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from pydantic import JsonValue

from irisgate.actions.bounds import is_under
from irisgate.actions.decide import Rights
from irisgate.actions.folding import folded
from irisgate.actions.plan import Plan
from irisgate.actions.premises import Grounds
from irisgate.actions.request.listing import Offer
from irisgate.actions.result import ActionRun, PreviewChange, Referent, Status
from irisgate.actions.stage import DryRun, mask_outputs
from irisgate.actions.tools.tool import Toolbox
from irisgate.actions.workspace import Workspace
from irisgate.config import REMOTE_CHANNELS, ActionPolicy
from irisgate.masking import Mask
from irisgate.workers.coordinator import Coordinator

_OWN_CODE = (Path(__file__).resolve().parents[1], Path(sys.prefix).resolve())


class Tools(Protocol):
    def given(self, plan: Plan) -> Toolbox:
        """The built-in tools, and any other that a plan from outside names."""

    def planned(self, plan: Plan) -> Toolbox:
        """Those of them that a model's plan may use."""

    def direct(self, request: str) -> JsonValue:
        """The plan for a request that needs no planner, such as one to keep a note."""

    def offers(self, request: str) -> Iterable[Offer]:
        """The added tools that a request may be meant for."""


@dataclass
class Gate:
    """`folder` is where its dry run is kept. `grounds` checks the request's premises, if it has any."""

    workspace: Workspace
    folder: Path
    work: Coordinator
    policy: ActionPolicy
    channel: str
    tools: Tools
    mask: Mask
    attempts: tuple[str, ...] = ()
    request: str | None = None
    flags: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()
    performer: str | None = None
    grounds: Callable[[Plan, Sequence[PreviewChange]], Grounds] | None = None
    has_premises: bool = False
    trusted: bool = False
    remembers: bool = False
    confidence: float | None = None
    referents: tuple[Referent, ...] = ()

    @property
    def rights(self) -> Rights:
        on_host = self.policy.sandbox.on_host and self.channel not in REMOTE_CHANNELS
        return Rights(self.policy.allowed(self.channel, self.trusted), on_host)

    def stage(self, dry_run: Callable[[], DryRun]) -> DryRun:
        """It replaces the dry run of an earlier attempt, and says if an undo would need more than the policy keeps."""
        shutil.rmtree(self.folder, ignore_errors=True)
        staged, policy = dry_run(), self.policy
        mask_outputs(self.folder, self.mask)
        if staged.changeset is None or not staged.changeset.paths:
            return staged
        # The ledger would hold it masked, and a commit applies what the ledger holds.
        if name := self.mask.found_in(staged.changeset.model_dump_json().encode()):
            return DryRun(problem=f"A row or a name that would change holds the secret in {name}.")
        root = self.workspace.root
        own_code = [place for place in _OWN_CODE if place.is_relative_to(root)]
        rewrites = bool(own_code) and any(is_under(str(root / path), own_code) for path in staged.changeset.paths)
        staged = staged.model_copy(update={"folded": folded(root, staged.changes), "own_code": rewrites})
        assert staged.changeset is not None
        needed = sum(node.size for node in staged.changeset.lost.values())
        if policy.undo_days and needed <= policy.undo_megabytes * 10**6:
            return staged
        cause = (
            f"its old files pass `undo_megabytes` ({policy.undo_megabytes:,})" if policy.undo_days else "undo is off"
        )
        changeset = staged.changeset.model_copy(update={"undoable": False})
        warnings = (*staged.warnings, f"This cannot be undone: {cause}.")
        return staged.model_copy(update={"changeset": changeset, "warnings": warnings})

    def end(self, status: Status, message: str, plan: Plan | None = None, **details: Any) -> ActionRun:
        models = self.work.models
        return ActionRun(
            run_id=self.work.tape.run_id,
            status=status,
            message=message,
            workspace=str(self.workspace.root),
            request=self.request,
            attempts=self.attempts,
            plan=plan,
            flags=self.flags,
            referents=self.referents,
            performer=self.performer,
            scripted=any(model.provider == "scripted" for model in models.values()),
            models=models,
            usage=self.work.usage,
            **details,
        )
