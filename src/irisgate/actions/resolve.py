"""Finding what each step of a plan stands for in the workspace, so that the analysis after it can be pure."""

import os
from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from irisgate.actions.plan import Plan, Resolution, Resolved, Step, is_staged
from irisgate.actions.references import references, with_stand_ins
from irisgate.actions.tools.tool import Toolbox
from irisgate.actions.view import View
from irisgate.actions.workspace import Forbidden, StepFailed, Workspace
from irisgate.frozen import first_problem, printable


def with_aliases(plan: Plan, aliases: Mapping[str, str]) -> Plan:
    steps = [step.model_copy(update={"action": aliases.get(step.action, step.action)}) for step in plan.steps]
    return plan.model_copy(update={"steps": tuple(steps)})


def bad_arguments(plan: Plan, tools: Toolbox) -> str | None:
    """The first step of a known tool whose arguments, or whose place in the plan, do not fit it."""
    earlier: list[str] = []
    unstaged = None
    for step in [step for step in plan.steps if step.action in tools]:
        try:
            tools[step.action].arguments.model_validate(with_stand_ins(step))
        except ValidationError as error:
            return f"{step.id} ({step.action}), {first_problem(error)}"
        if not is_staged(step, tools[step.action].traits):
            unstaged = step.id
        elif unstaged:
            return f"{unstaged} is not simulated, so it must come after {step.id}"
        for name, target in references(step).items():
            if target not in earlier or unstaged:
                return (
                    f"{step.id} ({step.action}), {name}: a reference needs two simulated steps, the earlier one first"
                )
        earlier.append(step.id)
    return None


def resolve(plan: Plan, workspace: Workspace, tools: Toolbox) -> Resolution:
    view = View(workspace, Path(os.devnull))
    return Resolution(steps=tuple(_resolve_step(step, view, tools) for step in plan.steps))


def explain(error: StepFailed | OSError, workspace: Workspace) -> str:
    if isinstance(error, StepFailed):
        return printable(str(error))
    return printable(f"{str(error.filename or 'A file').removeprefix(f'{workspace.root}/')}: {error.strerror}.")


def _resolve_step(step: Step, view: View, tools: Toolbox) -> Resolved:
    if (tool := tools.get(step.action)) is None:
        return Resolved(problem=f"There is no action called {step.action}.")
    if references(step):
        return Resolved()
    try:
        targets = tool.targets(view, tool.arguments.model_validate(step.args))
        for target in targets:
            if printable(target.path) != target.path:
                view.rely_on(target.path)
            view.workspace.require(target.destination or target.path, changing=tool.traits.category != "read")
        return Resolved(targets=tuple(targets))
    except Forbidden as error:
        return Resolved(refusal=error.refusal)
    except (StepFailed, OSError) as error:
        return Resolved(problem=explain(error, view.workspace))
