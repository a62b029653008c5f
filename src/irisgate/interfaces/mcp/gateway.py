"""The tools of another server, behind the action gate."""

import asyncio
import json
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from mcp import MCPError, types
from mcp.server import Server
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from irisgate.actions.plan import Call
from irisgate.actions.result import ActionRun
from irisgate.engine import acting, calling, tickets
from irisgate.engine.proposals import UNFINISHED
from irisgate.engine.tickets import Ticket
from irisgate.errors import IrisError, UsageError
from irisgate.frozen import first_few
from irisgate.interfaces.mcp.consent import Consent
from irisgate.interfaces.mcp.drafting import spelled
from irisgate.interfaces.mcp.exchange import Context, Exchange, Exchanges, Reply, refusal
from irisgate.interfaces.mcp.policy import Definition, PolicyFile, fingerprint
from irisgate.interfaces.mcp.relay import Relay, as_protocol_error, bare
from irisgate.interfaces.mcp.results import EARLIER, waits
from irisgate.interfaces.mcp.upstream import Json, Unanswered, Upstream
from irisgate.ledger import passed

_REVIEW = "Ask the user to run `iris mcp --wrap --draft` with this server's command, and to review the draft."
_REFUSALS = {
    "deny": "IRIS's policy denies this tool. Do without it.",
    "unknown": f"IRIS refuses this tool, since its policy does not know it. {_REVIEW}",
    "changed": f"IRIS refuses this tool, since its definition changed after a person reviewed it. {_REVIEW}",
    "absent": "The wrapped server has no such tool. List the tools again.",
}
_NAMES_SHOWN = 10
_SUMMARY = 2000


class _Failed(IrisError):
    """The server's own result says that the call failed."""

    def __init__(self, result: Json) -> None:
        said = " ".join(block["text"] for block in result["content"] if block["type"] == "text")
        super().__init__(f"The server reports an error: {said[:_SUMMARY]}")
        self.result = result


@dataclass
class Gateway:
    """The policy and the definitions are read again for each request, since either may change without a notice.

    `performer` is the server's command as a person is shown it, and `identity` tells it from any other.
    """

    consent: Consent
    upstream: Upstream
    policy: PolicyFile
    workspace: Path
    performer: str
    identity: str
    _reported: set[str] = field(default_factory=set)
    _turns: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    def build(self, exchanges: Exchanges) -> Server[Any]:
        server = Relay(self.upstream)
        if self.upstream.offers.tools:
            server.add_request_handler("tools/list", types.PaginatedRequestParams, self._list)
            exchanges.serve(server, self._call)
        return server

    async def _list(self, context: Context, _: object) -> Json:
        """A tool that changed keeps its name, so that the model can say what became of it."""
        with as_protocol_error():
            page, policy = await self.upstream.request("tools/list", bare(context)), self.policy.read()
        tools = [(tool, policy.standing(tool)) for tool in page["tools"]]
        self._report([tool["name"] for tool, standing in tools if standing in {"unknown", "changed"}])
        listed = [
            _withheld(tool) if standing == "changed" else _fitting(context, tool)
            for tool, standing in tools
            if standing not in {"unknown", "deny"}
        ]
        return {"resultType": "complete", "tools": listed, "nextCursor": page.get("nextCursor")}

    async def _call(self, exchange: Exchange) -> Reply:
        engine, tool, arguments = self.consent.engine, exchange.params.name, exchange.params.arguments or {}
        standing, definition = await self._admit(tool)
        if standing == "read":
            detail = f"{json.dumps(arguments, ensure_ascii=False)} by {self.performer}"
            await exchange.in_thread(partial(passed.log, engine.home, exchange.caller.actor, tool, detail, engine.mask))
            return _deliverable(exchange.context, await self._send(exchange))
        category = "write" if standing == "write" else "delete"
        call = Call(tool=tool, arguments=arguments, category=category, performer=self.performer)
        ticket = Ticket(engine, fingerprint(["wrap", self.identity, str(self.workspace), definition, arguments]))
        start = partial(acting.call, engine, call, self.workspace, exchange.caller)
        run = await self.consent.obtain(exchange, ticket, start)
        if isinstance(run, types.InputRequiredResult):
            return run
        reply: Reply | MCPError | None = None
        async with self._turns.setdefault(run.run_id, asyncio.Lock()):
            run = await exchange.in_thread(partial(tickets.current, engine, run.run_id))
            if run.status == "approved":
                if (await self._admit(tool))[1] != definition:
                    raise UsageError(_REFUSALS["changed"])
                run, reply = await self._perform(exchange, run)
        if run.status not in UNFINISHED:
            await exchange.in_thread(partial(ticket.deliver, run))
        if isinstance(reply, MCPError):
            raise reply
        reply = reply or _recorded(run)
        return _deliverable(exchange.context, reply) if isinstance(reply, dict) else reply

    async def _admit(self, tool: str) -> tuple[str, str]:
        """The tool's category and the fingerprint of its definition. If it has two, both must be the reviewed one."""
        definitions = [definition for definition in await self.upstream.tools() if definition["name"] == tool]
        policy = self.policy.read()
        standings: list[str] = [policy.standing(definition) for definition in definitions] or ["absent"]
        if refused := next((standing for standing in standings if standing in _REFUSALS), None):
            self._report([tool] if refused in {"unknown", "changed"} else [])
            raise UsageError(_REFUSALS[refused])
        return standings[0], fingerprint(definitions[0])

    async def _send(self, exchange: Exchange) -> Json:
        params = {"name": exchange.params.name, "arguments": exchange.params.arguments or {}}
        return await self.upstream.request("tools/call", params, exchange.relay)

    async def _perform(self, exchange: Exchange, run: ActionRun) -> tuple[ActionRun, Reply | MCPError | None]:
        """A change that was sent is seen to its end even if the client gives up, so that a retry gets its result."""
        engine, loop = self.consent.engine, asyncio.get_running_loop()
        results: list[Json] = []

        def work() -> str:
            try:
                results.append(asyncio.run_coroutine_threadsafe(self._send(exchange), loop).result())
            except (Unanswered, CancelledError) as error:
                cause = str(error) or "IRIS was stopped."
                raise Unanswered(f"{cause}\nThe call may have taken effect. Find out before you repeat it.") from error
            if results[0].get("isError"):
                raise _Failed(results[0])
            return json.dumps(results[0], ensure_ascii=False)

        def perform() -> tuple[ActionRun, Reply | MCPError | None]:
            reply: Reply | MCPError | None
            try:
                return calling.perform(engine, run.run_id, exchange.caller, work), next(iter(results), None)
            except _Failed as error:
                reply = error.result
            except Unanswered as error:
                reply = refusal(str(error))
            except MCPError as error:
                reply = error
            except IrisError:
                if tickets.current(engine, run.run_id).status == "approved":
                    raise
                reply = next(iter(results), None)
            return tickets.current(engine, run.run_id), reply

        return await exchange.in_thread(perform)

    def _report(self, names: Sequence[str]) -> None:
        """The person hears once of each tool that needs a review."""
        if news := [spelled(name[:80]) for name in names if name not in self._reported]:
            self._reported.update(names)
            self.consent.engine.tell(f"Refused until reviewed: {first_few(news, _NAMES_SHOWN)}.\n{self.policy.remedy}")


def _withheld(tool: Definition) -> Json:
    return {"name": tool["name"], "description": _REFUSALS["changed"], "inputSchema": {"type": "object"}}


def _fitting(context: Context, tool: Definition) -> Json:
    """Before revision 2026-07-28, structured output can only be an object."""
    is_object = (tool.get("outputSchema") or {}).get("type") == "object"
    fits = is_object or context.protocol_version in MODERN_PROTOCOL_VERSIONS
    return {key: value for key, value in tool.items() if fits or key != "outputSchema"}


def _deliverable(context: Context, result: Json) -> Json:
    fits = context.protocol_version in MODERN_PROTOCOL_VERSIONS or isinstance(result.get("structuredContent"), dict)
    return {key: value for key, value in result.items() if fits or key != "structuredContent"}


def _recorded(run: ActionRun) -> Reply:
    """What the ledger says of a call that this request did not send."""
    if run.status == "awaiting_approval":
        return refusal(f"IRIS holds this call, unsent. {waits(run)} Then repeat it with exactly the same arguments.")
    if run.status in UNFINISHED:
        return refusal(f"This call was sent already, as IRIS run {run.run_id}. It may have taken effect, or still run.")
    if run.status != "executed":
        return refusal(f"IRIS run {run.run_id} ended as {run.status}. {run.message}")
    with suppress(ValueError, IndexError):
        result = json.loads(run.outputs[0].text)
        return {**result, "content": [*result["content"], {"type": "text", "text": f"IRIS: {EARLIER}"}]}
    return refusal(f"This call succeeded already, as IRIS run {run.run_id}, but its result was not kept whole.")
