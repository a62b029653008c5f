"""The tools of one run: the built-in ones, the one that asks the deliberation gate, and those that users add."""

from collections.abc import Sequence
from functools import partial

from pydantic import Field

from irisgate.actions.decide import is_secret
from irisgate.actions.plan import Plan, Target, Traits
from irisgate.actions.tools import custom, reading, toolbox
from irisgate.actions.tools.tool import OnPath, PathText, Reading, Tool, Toolbox
from irisgate.actions.view import View
from irisgate.actions.workspace import StepFailed
from irisgate.config import ActionPolicy
from irisgate.engine.core import Caller, Engine
from irisgate.errors import UsageError

_ASK = Traits(category="read", description="answer a question from files", idempotent=True)


class _Question(OnPath):
    path: PathText = "."
    question: str = Field(min_length=1)


def tools_for(engine: Engine, policy: ActionPolicy, caller: Caller, plan: Plan) -> Toolbox:
    """No added tool can take the name of a built-in one."""
    ask = Tool(_ASK, _Question, reading.existing, partial(_ask, engine, caller))
    tools = {**toolbox(policy.sandbox, caller.cancel), "ask": ask}
    for name in sorted({step.action for step in plan.steps} - {*tools, "undo"}):
        if added := engine.tools.get(name) or custom.installed(name):
            tools[name] = added.as_tool()
    return tools


def _ask(engine: Engine, caller: Caller, view: View, args: _Question, targets: Sequence[Target]) -> list[Reading]:
    """An answer that is withheld fails the step. Hidden files and secrets are read only if they are named."""
    from irisgate.documents.document import Source
    from irisgate.engine import deliberating

    named, skipped = {target.path for target in targets}, list[str]()
    paths = [
        p for p in reading.files_under(view, targets, skipped) if p in named or not ("/." in f"/{p}" or is_secret(p))
    ]
    if any(map(view.holds_secrets, paths)):
        raise StepFailed("A file of secrets cannot be asked about, since the ledger would keep its text.")
    for path in paths:
        view.rely_on(path)
    sources = tuple(Source(id=path, path=str(view.content(path))) for path in paths)
    try:
        report = deliberating.ask(engine, deliberating.Deliberation(question=args.question, sources=sources), caller)
    except UsageError as error:
        raise StepFailed(str(error)) from error
    see = f"`iris log {report.run_id}` shows the quotes."
    if not report.released:
        raise StepFailed(f"The answer was not released ({report.conclusion.status.replace('_', ' ')}). {see}")
    left_out = f" Not read: {', '.join(skipped[:5])}." * bool(skipped)
    note = f"{report.conclusion.status.replace('_', ' ').capitalize()}. {see}{left_out}"
    return [Reading(args.path, report.conclusion.text, note)]
