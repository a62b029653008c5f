"""The tools of one run: the built-in ones, those that go through the deliberation gate, and those that users add."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from pydantic import JsonValue, PydanticUserError

from irisgate.actions.plan import Plan
from irisgate.actions.request.listing import Offer
from irisgate.actions.tools import TOOLS, custom, toolbox
from irisgate.actions.tools.patching import PATCHING
from irisgate.actions.tools.tool import Toolbox
from irisgate.config import ActionPolicy
from irisgate.engine.consulting import consulting_tools
from irisgate.engine.core import AGENT_CHANNELS, Caller, Engine
from irisgate.engine.intents import about_notes
from irisgate.engine.remembering import memory_tools
from irisgate.errors import UsageError


@dataclass
class RunTools:
    """No added tool can take the name of a built-in one, except for `remember` and `recall`."""

    engine: Engine
    policy: ActionPolicy
    caller: Caller

    def given(self, plan: Plan) -> Toolbox:
        added = self._added(step.action for step in plan.steps)
        return {**self._built_in, **memory_tools(self.engine, self.caller), **added}

    def planned(self, plan: Plan) -> Toolbox:
        """A model's plan gets neither the shell nor SQL."""
        return {**TOOLS, **self._added(step.action for step in plan.steps)}

    def direct(self, request: str) -> JsonValue:
        wish = about_notes(request)
        if wish is None or self._added([wish.kind]):
            return None
        return {"steps": [{"action": wish.kind, "args": {"text": wish.text}}]}

    def offers(self, request: str) -> Iterator[Offer]:
        """A tool whose arguments JSON cannot describe is not offered."""
        for name in sorted({*self.engine.tools, *custom.installed_for(request)}):
            with suppress(UsageError, PydanticUserError):
                for tool in self._added([name]).values():
                    yield Offer(name=name, traits=tool.traits, arguments=tool.arguments.model_json_schema())

    @cached_property
    def _built_in(self) -> Toolbox:
        for_hooks = PATCHING if self.caller.channel == "hook" else {}
        usual = toolbox(self.policy.sandbox, self.caller.cancel, to_agent=self.caller.channel in AGENT_CHANNELS)
        return {**usual, **consulting_tools(self.engine, self.caller), **for_hooks}

    def _added(self, names: Iterable[str]) -> Toolbox:
        wanted = sorted(set(names) - {*self._built_in, "undo"})
        return {n: added.as_tool() for n in wanted if (added := self.engine.tools.get(n) or custom.installed(n))}
