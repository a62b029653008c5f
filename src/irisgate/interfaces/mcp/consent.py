"""Putting a proposal to a person, and finding the same run again when a client repeats its call."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from mcp import MCPError, types
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from irisgate.actions.result import ActionRun
from irisgate.engine import approving, rules, tickets
from irisgate.engine.core import Caller, Engine
from irisgate.engine.tickets import Ticket
from irisgate.errors import IrisError, LedgerUnavailable
from irisgate.frozen import Frozen
from irisgate.interfaces.mcp.exchange import Exchange
from irisgate.render.action import as_text
from irisgate.render.text import name

_MAX_CHARACTERS = 8000
_MAX_LINES = 120

_WAIT_SECONDS = 45  # Clients commonly give a call up after a minute.
_POLL_SECONDS = 0.1
_KEY = "approval"
_REJECT, _APPROVE, _ALWAYS = "Reject", "Approve", "Approve, and do not ask again"


class _Question(Frozen):
    """What a person was shown: the preview with this `digest`, and the `rule` on offer."""

    run_id: str
    digest: str
    rule: str | None


@dataclass(frozen=True)
class Consent:
    engine: Engine
    may_elicit: bool

    async def obtain(
        self, exchange: Exchange, ticket: Ticket, start: Callable[[], ActionRun]
    ) -> ActionRun | types.InputRequiredResult:
        """The run of this call, as far as a person has taken it, or the question with which the client is to retry."""
        if (state := exchange.params.request_state) is not None:
            answer = (exchange.params.input_responses or {}).get(_KEY)
            return await self._answered(exchange, _Question.model_validate_json(state), answer)
        run = await exchange.in_thread(partial(ticket.run, start), "Preparing the preview")
        asking = await exchange.in_thread(partial(self._question, run)) if self._can_ask(exchange) else None
        if asking is None:
            return await self._waited(exchange, run)
        question, form = asking
        if exchange.context.protocol_version in MODERN_PROTOCOL_VERSIONS:
            request = types.ElicitRequest(params=form)
            return types.InputRequiredResult(input_requests={_KEY: request}, request_state=question.model_dump_json())
        try:
            context = exchange.context
            answer = await context.session.elicit_form(form.message, form.requested_schema, context.request_id)
        except (MCPError, ValidationError):
            answer = None
        return await self._answered(exchange, question, answer)

    def _can_ask(self, exchange: Exchange) -> bool:
        form = types.ClientCapabilities(elicitation=types.ElicitationCapability(form=types.FormElicitationCapability()))
        return self.may_elicit and exchange.context.session.check_client_capability(form)

    def _question(self, run: ActionRun) -> tuple[_Question, types.ElicitRequestFormParams] | None:
        """The form has a required choice and no default, since some clients accept an empty form unseen."""
        if run.status != "awaiting_approval" or run.preview is None:
            return None
        preview = as_text(run).rstrip()
        if len(preview) > _MAX_CHARACTERS or preview.count("\n") > _MAX_LINES:
            return None
        rule = self._rule(run)
        message = f"IRIS asks for your approval.\n\n{preview}"
        message += f"\n\nNot asking again adopts a standing rule for: {name(rule)}" if rule else ""
        choice = {"type": "string", "title": "Go ahead?", "enum": [_REJECT, _APPROVE, *([_ALWAYS] if rule else [])]}
        schema = {"type": "object", "properties": {"decision": choice}, "required": ["decision"]}
        question = _Question(run_id=run.run_id, digest=run.preview.digest, rule=rule)
        return question, types.ElicitRequestFormParams(message=message, requested_schema=schema)

    def _rule(self, run: ActionRun) -> str | None:
        scope = rules.offer(self.engine, run)
        return None if scope is None else str(scope)

    async def _answered(self, exchange: Exchange, question: _Question, answer: object) -> ActionRun:
        exchange.has_asked = True
        run = await exchange.in_thread(partial(self._apply, question, _choice(answer)), "Applying")
        return await self._waited(exchange, run)

    def _apply(self, question: _Question, choice: object) -> ActionRun:
        """An answer counts for the preview that was shown, and only if it is the first."""
        run, person = tickets.current(self.engine, question.run_id), Caller("elicitation")
        if run.status != "awaiting_approval" or run.preview is None or run.preview.digest != question.digest:
            return run
        try:
            if choice == _REJECT:
                return approving.reject(self.engine, run.run_id, person)
            if choice == _APPROVE:
                return approving.approve(self.engine, run.run_id, question.digest, person)
            if choice == _ALWAYS and question.rule and question.rule == self._rule(run):
                return rules.approve_always(self.engine, run.run_id, question.digest, person)
        except LedgerUnavailable:
            raise
        except IrisError:
            if (run := tickets.current(self.engine, run.run_id)).status == "awaiting_approval":
                raise
        return run

    async def _waited(self, exchange: Exchange, run: ActionRun) -> ActionRun:
        """For a person who watches at a terminal, and for another call or process that is at work on the run."""

        def wait() -> ActionRun:
            end, cancel = time.monotonic() + _WAIT_SECONDS, exchange.caller.cancel
            latest = tickets.awaited(self.engine, run, _WAIT_SECONDS, cancel)
            while latest.status == "running" and time.monotonic() < end and not cancel.wait(_POLL_SECONDS):
                latest = tickets.current(self.engine, run.run_id)
            return latest

        is_open = run.status in {"awaiting_approval", "running"}
        return await exchange.in_thread(wait, f"Waiting for a person to answer run {run.run_id}") if is_open else run


def _choice(answer: object) -> object:
    if not isinstance(answer, types.ElicitResult) or answer.action == "cancel":
        return None
    return _REJECT if answer.action == "decline" else (answer.content or {}).get("decision")
