"""The bot's calls to the engine. They block, and know nothing of discord.py."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from irisgate.actions.result import ActionRun
from irisgate.deliberation.report import Report
from irisgate.engine import acting, approving, deliberating, intents, killing, material, proposals, tickets
from irisgate.engine.core import Caller, Engine
from irisgate.engine.material import Upload
from irisgate.errors import NotPermitted, UsageError
from irisgate.interfaces.discord import layout
from irisgate.interfaces.discord.access import Visitor, require_right
from irisgate.interfaces.discord.buttons import Button
from irisgate.ledger.entry import Overtaken

_CHANNEL = "discord"


class Outdated(UsageError):
    """The button's preview can no longer be answered."""


def caller_of(visitor: Visitor, cancel: threading.Event | None = None) -> Caller:
    return Caller(_CHANNEL, str(visitor.user), cancel or threading.Event(), trusted=visitor.trusted)


@dataclass(frozen=True)
class Desk:
    """Without a `workspace`, there are only attachments to ask about."""

    engine: Engine
    workspace: str | None

    def deliberate(self, words: str, uploads: Sequence[Upload], caller: Caller) -> Report:
        if not uploads:
            raise UsageError("I have no workspace, and answer only from attachments. Attach a document and ask again.")
        sources, read = material.chosen(self.engine, None, (), uploads)
        if (intent := intents.intent(words)) and intent.kind == "check":
            request = deliberating.Deliberation(sources=sources, draft=intent.text)
            return deliberating.check(self.engine, request, caller, read=read)
        request = deliberating.Deliberation(sources=sources, question=words)
        return deliberating.ask(self.engine, request, caller, read=read)

    def answer(self, button: Button, visitor: Visitor, revision: str | None, caller: Caller) -> ActionRun:
        """The run after a press. After any step but the last, it is as it was."""
        engine, run = self.engine, self._own(button.run_id)
        require_right(visitor, button.choice, proposals.proposers(engine, run.run_id))
        if run.status == "running" and not (button.choice == "kill" and button.fits(run)):
            raise UsageError(f"Run {run.run_id} is under way, so that press did nothing.")
        if run.status not in {*layout.OPEN, "running", "cannot_plan"}:
            raise Outdated(f"Run {run.run_id} is {run.status} already, so that press did nothing.")
        if not button.fits(run):
            raise Outdated("That preview was replaced, so the press did nothing. /pending shows the one that waits.")
        try:
            match button.choice:
                case "approve" if button.number < layout.steps(run):
                    return run
                case "approve":
                    return approving.approve(engine, run.run_id, button.digest, caller)
                case "reject":
                    return approving.reject(engine, run.run_id, caller)
                case "kill":
                    return killing.kill(engine, run.run_id, caller)
                case "pick":
                    return acting.modify(engine, run.run_id, None, button.number, caller)
                case "modify":
                    return acting.modify(engine, run.run_id, revision or "", None, caller)
        except Overtaken as error:
            raise UsageError(f"Another answer to run {run.run_id} came first, so that press did nothing.") from error

    def pending(self, visitor: Visitor) -> list[ActionRun]:
        """Those that the visitor could answer, oldest first."""
        waiting = filter(self._is_own, approving.pending(self.engine))
        return [run for run in waiting if visitor.trusted or self._is_by(visitor, run)]

    def undo(self, run_id: str | None, visitor: Visitor, caller: Caller) -> ActionRun:
        """Without a run, the visitor's latest change. The engine's own choice could lie in any workspace."""
        if run_id:
            return acting.undo(self.engine, self._own(run_id).run_id, caller)
        kept = (one for one in proposals.all_kept(self.engine) if one.since is not None and not one.reverts)
        for one in sorted(kept, key=lambda one: -(one.since or 0)):
            run = self.engine.runs.envelopes(one.folder.name) and proposals.outcome(self.engine, one.folder.name)
            if run and self._is_own(run) and self._is_by(visitor, run):
                return acting.undo(self.engine, run.run_id, caller)
        raise UsageError("You have made no change here that can be undone. For someone else's, give its run.")

    def _own(self, run_id: str) -> ActionRun:
        """The refusal is the same whether or not there is such a run."""
        try:
            if self._is_own(run := tickets.current(self.engine, run_id)):
                return run
        except UsageError:
            pass
        raise NotPermitted("That is no run that was proposed over Discord in this bot's workspace. See /pending.")

    def _is_own(self, run: ActionRun) -> bool:
        return run.workspace == self.workspace and proposals.channel_of(self.engine, run.run_id) == _CHANNEL

    def _is_by(self, visitor: Visitor, run: ActionRun) -> bool:
        return str(visitor.user) in proposals.proposers(self.engine, run.run_id)
