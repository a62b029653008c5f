"""IRIS's own tools, over one workspace. None of them approves or rejects."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from mcp import MCPError, types
from mcp.server import Server
from pydantic import JsonValue, ValidationError

from irisgate.actions.plan import Premise
from irisgate.actions.result import ActionRun
from irisgate.documents.document import Source
from irisgate.engine import acting, confining, deliberating, material, tickets
from irisgate.engine.deliberating import Command, Deliberation
from irisgate.engine.proposals import UNFINISHED
from irisgate.engine.tickets import Ticket
from irisgate.errors import UsageError
from irisgate.frozen import Frozen, first_problem
from irisgate.interfaces.mcp import tools
from irisgate.interfaces.mcp.consent import Consent
from irisgate.interfaces.mcp.exchange import Context, Exchange, Exchanges, Reply
from irisgate.interfaces.mcp.policy import fingerprint
from irisgate.interfaces.mcp.results import of_action, of_report
from irisgate.version import VERSION

A = TypeVar("A", bound=Frozen)


def build(consent: Consent, workspace: Path, exchanges: Exchanges) -> Server[Any]:
    listed = types.ListToolsResult(tools=tools.definitions())

    async def list_tools(_context: Context, _params: object) -> types.ListToolsResult:
        return listed

    instructions = tools.INSTRUCTIONS.format(workspace=workspace)
    server: Server[Any] = Server("iris", version=VERSION, instructions=instructions, on_list_tools=list_tools)
    exchanges.serve(server, _Tools(consent, workspace).call)
    return server


class _Tools:
    def __init__(self, consent: Consent, workspace: Path) -> None:
        self._consent = consent
        self._engine = consent.engine
        self._workspace = workspace
        self._untold: dict[str, Ticket] = {}

    async def call(self, exchange: Exchange) -> Reply:
        match exchange.params.name:
            case "check":
                check = _parsed(exchange, tools.Check)
                return await self._deliberate(exchange, "check", check.sources, check.question, check.text)
            case "ask":
                ask = _parsed(exchange, tools.Ask)
                return await self._deliberate(exchange, "ask", ask.sources, ask.question)
            case "propose":
                return await self._propose(exchange, _parsed(exchange, tools.Propose))
            case "run":
                return await self._run(exchange, _parsed(exchange, tools.Run))
            case "status":
                run_id = _parsed(exchange, tools.Status).run_id
                return await self._tell(exchange, await exchange.in_thread(partial(self._status, run_id)))
        raise MCPError(types.INVALID_PARAMS, "There is no such tool. IRIS has check, ask, propose, run and status.")

    async def _deliberate(
        self,
        exchange: Exchange,
        command: Command,
        sources: Sequence[str | tools.Text],
        question: str,
        draft: str = "",
    ) -> Reply:
        def work() -> Reply:
            names = [source for source in sources if isinstance(source, str)]
            if names:
                material.require_reading(self._engine, self._workspace, exchange.caller.channel)
            files = confining.sources(self._engine, self._workspace, names) if names else ()
            texts = [Source(id=source.id, text=source.text) for source in sources if not isinstance(source, str)]
            request = Deliberation(draft=draft, question=question, sources=(*files, *texts))
            return of_report(deliberating.deliberate(self._engine, command, request, exchange.caller))

        return await exchange.in_thread(work, "Reading the sources and verifying")

    async def _propose(self, exchange: Exchange, given: tools.Propose) -> Reply:
        if (given.request is None) == (given.plan is None):
            raise UsageError("Give either `request` or `plan`.")
        if given.plan and any(step.action == "run" and step.args.get("on_host") for step in given.plan.steps):
            raise UsageError("No command leaves the sandbox over MCP. The user can run it with `iris run --on-host`.")
        plan: JsonValue = given.plan.model_dump(exclude_none=True) if given.plan else None
        start = partial(acting.propose, self._engine, given.request, plan, self._workspace, exchange.caller)
        return await self._act(exchange, given, partial(start, premises=_premises(given.premises)))

    async def _run(self, exchange: Exchange, given: tools.Run) -> Reply:
        start = partial(acting.run, self._engine, given.command, self._workspace, exchange.caller, on_host=False)
        return await self._act(exchange, given, partial(start, premises=_premises(given.premises)))

    async def _act(self, exchange: Exchange, given: tools.Propose | tools.Run, start: Callable[[], ActionRun]) -> Reply:
        """An id holds for its arguments only, since two clients may well choose the same."""
        key = fingerprint(["mcp", str(self._workspace), given.model_dump(mode="json")])
        ticket = Ticket(self._engine, key, key if given.request_id else None)
        run = await self._consent.obtain(exchange, ticket, start)
        if isinstance(run, types.InputRequiredResult):
            return run
        self._untold[run.run_id] = ticket
        return await self._tell(
            exchange, run, is_earlier=not (ticket.is_new or exchange.has_asked or run.status in UNFINISHED)
        )

    def _status(self, run_id: str) -> ActionRun:
        """Other runs may hold what this client has no right to read."""
        state = self._engine.state(run_id)
        if state.actor.endswith("@mcp") and state.command in {"do", "run"}:
            run = tickets.current(self._engine, state.run_id)
            if run.workspace == str(self._workspace):
                return run
        raise UsageError(f"Run {state.run_id} did not come from `propose` or `run` in this workspace. Check the id.")

    async def _tell(self, exchange: Exchange, run: ActionRun, *, is_earlier: bool = False) -> Reply:
        """Once a client has heard how a run ended, the same call is a new request."""
        result = await exchange.in_thread(partial(of_action, run, is_earlier=is_earlier))
        if run.status not in UNFINISHED and (ticket := self._untold.pop(run.run_id, None)):
            await exchange.in_thread(partial(ticket.deliver, run))
        return result


def _parsed(exchange: Exchange, arguments: type[A]) -> A:
    try:
        return arguments.model_validate(exchange.params.arguments or {})
    except ValidationError as error:
        raise UsageError(f"Bad argument: {first_problem(error)}. Correct it.") from error


def _premises(given: Sequence[tools.Premise]) -> tuple[Premise, ...]:
    try:
        return tuple(Premise(statement=premise.statement, sources=tuple(premise.sources)) for premise in given)
    except ValidationError as error:
        raise UsageError(f"Bad premise: {first_problem(error)}. Correct it.") from error
