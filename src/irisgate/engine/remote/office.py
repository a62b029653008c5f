"""What the holder of a token may do. The API and the pages go through here, and add no rule."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Literal

from pydantic import Field

from irisgate.actions.result import ActionRun
from irisgate.deliberation.report import Report
from irisgate.engine import acting, approving, attesting, auditing, killing, proposals, tickets
from irisgate.engine.core import AGENT_CHANNELS, Engine, new_run_id
from irisgate.engine.remote import keys, sight
from irisgate.engine.remote.access import Token
from irisgate.engine.remote.database import transaction
from irisgate.engine.remote.jobs import Jobs, Live
from irisgate.engine.remote.keys import Key
from irisgate.engine.remote.orders import INQUIRIES, Inquiry, Proposal, Revision
from irisgate.engine.remote.sight import NotFound
from irisgate.errors import NotPermitted, UsageError
from irisgate.frozen import Frozen, omitted
from irisgate.ledger.entry import Erased
from irisgate.ledger.finding import Filter, newest
from irisgate.ledger.run import RunState

_LOOKED_AT = 2000


class Conflict(UsageError):
    """The run does not stand so that this can be done."""


class Unfinished(Frozen):
    """A run with no result of its own: it waits in the queue or is under way, or it ended in a fault."""

    schema_version: int = Field(default=1, alias="schema")
    run_id: str
    status: Literal["running", "failed", "killed"]
    message: str


class Listed(auditing.RunSummary):
    """`workspace` is the token's name for it."""

    workspace: str | None = omitted()
    undoable: bool = omitted(False)


Result = Report | ActionRun | Unfinished


@dataclass(frozen=True)
class Office:
    engine: Engine
    jobs: Jobs

    def submit(self, token: Token, order: Inquiry | Proposal, key: Key | None = None) -> str:
        """The id of its run. What can be found wrong with it at once is raised, and is not queued."""
        token.require("read" if isinstance(order, Inquiry) else "propose")
        with keys.claimed(self.engine.home, token.user, key) as claim:
            if claim.run_id:
                return claim.run_id
            self.jobs.require_room()
            self.engine.ledger.open()
            if isinstance(order, Inquiry):
                order.prepared(self.engine)
            run_id = new_run_id()
            self.jobs.submit(run_id, order, token.user, partial(claim.keep, run_id))
            return run_id

    def result(self, token: Token, run_id: str) -> Result:
        run_id = run_id.upper()
        if live := self._live(token, run_id):
            return Unfinished(
                run_id=run_id, status="running", message="It is under way." if live.started else "It waits its turn."
            )
        try:
            state = self._seen(token, run_id)
        except NotFound:
            if (refused := self.jobs.refused(run_id)) and sight.sees_job(token, refused[0]):
                return Unfinished(run_id=run_id, status="failed", message=refused[1])
            raise
        if state.status in {"running", "queued"} and state.command in INQUIRIES:
            return Unfinished(run_id=run_id, status="running", message="It is under way, or was cut off.")
        if state.status == "cancelled":
            return Unfinished(run_id=run_id, status="killed", message="It was stopped before it had a result.")
        if state.command not in INQUIRIES:
            run = tickets.current(self.engine, run_id)
            if (refused := self.jobs.refused(run_id)) and refused[0].entries == state.entries:
                run = run.model_copy(update={"message": f"The revision was not made. {refused[1]} {run.message}"})
            return run.model_copy(update={"outputs": ()}) if sight.hides_output(token, run) else run
        *_, last = self.engine.runs.read(run_id, f"outcome.{state.status}", f"fault.{state.status}")
        if state.status in {"failed", "refused", "killed"}:
            status: Literal["killed", "failed"] = "killed" if state.status == "killed" else "failed"
            return Unfinished(run_id=run_id, status=status, message=last.content["message"])
        return Report.model_validate_json(last.body)

    def approve(self, token: Token, run_id: str, digest: str, key: Key | None = None) -> str:
        token.require("approve")
        return self._once(token, run_id, key, lambda run: approving.approve(self.engine, run, digest, token.caller))

    def reject(self, token: Token, run_id: str, key: Key | None = None) -> str:
        self._require_say(token, run_id)
        return self._once(token, run_id, key, lambda run: approving.reject(self.engine, run, token.caller))

    def undo(self, token: Token, run_id: str, key: Key | None = None) -> str:
        """The id of the new run, which waits for approval."""
        token.require("propose")
        return self._once(token, run_id, key, lambda run: acting.undo(self.engine, run, token.caller))

    def kill(self, token: Token, run_id: str, key: Key | None = None) -> str:
        """It also stops a user's own check or question, and work that still waits in the queue."""
        self._require_say(token, run_id := run_id.upper())
        return self._keyed(token, key, partial(self._kill, token, run_id))

    def modify(self, token: Token, run_id: str, words: str | None, pick: int | None, key: Key | None = None) -> str:
        """A revision is a new proposal, under the rights of this channel."""
        token.require("propose")
        if (words is None) == (pick is None) or not (words or "-").strip():
            raise UsageError("Give either a revision in words, or the number of the reading to pick.")
        state = self._seen(token, run_id)
        with keys.claimed(self.engine.home, token.user, key) as claim, _as_conflict():
            if not claim.run_id:
                if cause := self._bar_to_revising(token, state):
                    raise UsageError(f"Run {state.run_id} cannot be modified here: {cause}.")
                if pick and state.status != "conflict":
                    raise UsageError(f"Run {state.run_id} is {state.status}, so it has no readings to pick from.")
                order = Revision(workspace=self._workspace(state), entries=state.entries, words=words, pick=pick)
                self.jobs.submit(state.run_id, order, token.user, partial(claim.keep, state.run_id))
        return state.run_id

    def may_modify(self, token: Token, run_id: str) -> bool:
        return token.can("propose") and self._bar_to_revising(token, self._seen(token, run_id)) is None

    def may_refuse(self, token: Token, run_id: str) -> bool:
        """Whether the token can reject or kill a run that is open."""
        try:
            self._require_say(token, run_id)
        except NotPermitted:
            return False
        return bool(self._live(token, run_id)) or self._seen(token, run_id).command not in INQUIRIES

    def obstacle(self, token: Token, run_id: str) -> str | None:
        """Why the token cannot approve a run that waits, if it cannot."""
        proposal = proposals.proposal(self.engine, self._seen(token, run_id).run_id)
        try:
            token.require("approve")
            approving.require_possible(self.engine, proposal, token.caller)
        except UsageError as error:
            return str(error)
        return None

    def asked(self, token: Token, run_id: str) -> auditing.RunSummary | None:
        """With the whole of its words. None while the run is only in the queue."""
        try:
            state = self._seen(token, run_id)
        except NotFound:
            return None
        return auditing.RunSummary(**state.model_dump(), request=auditing.asked(sight.request_of(self.engine, state)))

    def may_undo(self, token: Token, run_id: str) -> bool:
        return token.can("propose") and self._is_undoable(run_id)

    def export(self, token: Token, run_id: str) -> bytes:
        if isinstance(result := self.result(token, run_id), ActionRun) and sight.hides_output(token, result):
            token.require("approve")
        if self.jobs.live(result.run_id):
            raise Conflict(f"Run {result.run_id} is still under way. Export it once it has a result.")
        if isinstance(result, Unfinished) and self.jobs.refused(result.run_id):
            raise Conflict(f"Run {result.run_id} ended before it was recorded, so there is nothing to export.")
        with _as_conflict():
            return attesting.bundled(self.engine, result.run_id)[1]

    def pending(self, token: Token) -> list[ActionRun]:
        """Oldest first."""
        return [run for run in approving.pending(self.engine) if token.name_of(run.workspace)]

    def history(self, token: Token, limit: int, status: str | None = None) -> list[Listed]:
        """Newest first, among the ledger's latest 2,000 runs with that status."""
        found = islice(newest(self.engine.store, Filter(status=status, with_erased=False)), _LOOKED_AT)
        seen = islice(filter(partial(sight.sees, self.engine, token), map(self.engine.state, found)), limit)
        listed = []
        for state in seen:
            (summary,) = auditing.summaries(self.engine, [state.run_id])
            name = None if state.command in INQUIRIES else token.name_of(self._workspace(state))
            listed.append(Listed(**summary.model_dump(), workspace=name, undoable=self._is_undoable(state.run_id)))
        return listed

    def _once(self, token: Token, run_id: str, key: Key | None, act: Callable[[str], ActionRun]) -> str:
        state = self._seen(token, run_id)

        def unless_revised() -> str:
            if self.jobs.live(state.run_id):
                raise UsageError(f"Run {state.run_id} is being worked on. Wait for its preview.")
            return act(state.run_id).run_id

        return self._keyed(token, key, unless_revised)

    def _keyed(self, token: Token, key: Key | None, act: Callable[[], str]) -> str:
        with keys.claimed(self.engine.home, token.user, key) as claim, _as_conflict():
            if claim.run_id:
                return claim.run_id
            done = act()
            if key:
                with transaction(self.engine.home) as database:
                    claim.keep(done, database)
            return done

    def _kill(self, token: Token, run_id: str) -> str:
        """A revision that is at work learns of the kill from the ledger, so that its run ends as killed."""
        live = self._live(token, run_id)
        if live and (live.job.kind != "modify" or not live.started):
            self.jobs.drop(live, token.caller)
            is_unrecorded = live.job.kind != "modify" and self.jobs.refused(run_id)
            if is_unrecorded or self._seen(token, run_id).status not in killing.OPEN:
                return run_id
        return killing.kill(self.engine, run_id, token.caller).run_id

    def _require_say(self, token: Token, run_id: str) -> None:
        """Whoever may approve can also refuse, and whoever could have started their own run can withdraw it."""
        if (live := self._live(token, run_id)) and live.job.kind != "modify":
            kind, is_own = live.job.kind, live.job.user == token.user
        else:
            state = self._seen(token, run_id)
            kind, is_own = state.command, state.actor == token.caller.actor
        if not (is_own and (kind in INQUIRIES or token.can("propose"))):
            token.require("approve")

    def _bar_to_revising(self, token: Token, state: RunState) -> str | None:
        if state.command != "do" or state.status not in killing.OPEN:
            return f"it is a `{state.command}` that is {state.status}"
        if proposals.channel_of(self.engine, state.run_id) in AGENT_CHANNELS:
            return "an agent waits for that very change"
        # In a folder within, neither the workspace's own policy nor its denied paths would hold.
        if self._workspace(state) not in token.workspaces.values():
            return "it was proposed in a folder within this token's workspace. Propose it anew"
        return None

    def _is_undoable(self, run_id: str) -> bool:
        return proposals.kept(self.engine, run_id).since is not None

    def _live(self, token: Token, run_id: str) -> Live | None:
        live = self.jobs.live(run_id)
        return live if live and sight.sees_job(token, live.job) else None

    def _seen(self, token: Token, run_id: str) -> RunState:
        return sight.seen(self.engine, token, run_id)

    def _workspace(self, state: RunState) -> str:
        return str(sight.request_of(self.engine, state)["workspace"])


@contextmanager
def _as_conflict() -> Iterator[None]:
    try:
        yield
    except (NotPermitted, Erased):
        raise
    except UsageError as error:
        raise Conflict(str(error)) from error
