"""The dry run: a plan's steps really run, in order, on a view of the workspace."""

from pathlib import Path

from irisgate.actions.changeset import ChangeSet
from irisgate.actions.plan import Plan, Refusal
from irisgate.actions.preview import describe
from irisgate.actions.resolve import explain
from irisgate.actions.result import Output, PreviewChange
from irisgate.actions.tools import TOOLS
from irisgate.actions.view import View
from irisgate.actions.workspace import Forbidden, StepFailed, Workspace
from irisgate.frozen import Frozen

_OUTPUTS = "outputs.json"


class DryRun(Frozen):
    """Either a change set with its preview, or why there is none."""

    changeset: ChangeSet | None = None
    changes: tuple[PreviewChange, ...] = ()
    refusal: Refusal | None = None
    problem: str = ""


class Outputs(Frozen):
    outputs: tuple[Output, ...]


def dry_run(plan: Plan, workspace: Workspace, folder: Path) -> DryRun:
    """New content goes to `folder`. So does what the steps read, which may be secret until a person approves."""
    view = View(workspace, folder)
    outputs: list[Output] = []
    try:
        for step in plan.steps:
            view.step, tool = step.id, TOOLS[step.action]
            arguments = tool.arguments.model_validate(step.args)
            for read in tool.run(view, arguments, tool.targets(view, arguments)) or ():
                outputs.append(Output(step=step.id, action=step.action, path=read.path, text=read.text, note=read.note))
        changeset = view.changeset()
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _OUTPUTS).write_text(Outputs(outputs=tuple(outputs)).model_dump_json(), encoding="utf-8")
        return DryRun(changeset=changeset, changes=describe(changeset, folder, view.holds_secrets))
    except Forbidden as error:
        return DryRun(refusal=error.refusal)
    except (StepFailed, OSError) as error:
        return DryRun(problem=f"{view.step}: " * (len(plan.steps) > 1) + explain(error, workspace))


def outputs_in(folder: Path) -> Outputs:
    return Outputs.model_validate_json((folder / _OUTPUTS).read_bytes())
