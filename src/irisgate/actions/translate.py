"""The slots: a model turns a request into a plan. Neither sees the other's reply."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from irisgate.actions.plan import Intent, Plan, Step
from irisgate.actions.resolve import Listing, bad_arguments
from irisgate.actions.tools import TOOLS
from irisgate.workers.coordinator import Coordinator
from irisgate.workers.registry import PLANNER, PlannedStep, PlannerInput, PlannerOutput
from irisgate.workers.schemas import Schema, array, record, text
from irisgate.workers.worker import Failure, Task

_STEPS = 8


@dataclass(frozen=True)
class CannotPlan:
    question: str


def translate(slot: int, request: str, listing: Listing, work: Coordinator) -> Plan | CannotPlan | Failure:
    model = work.config.roles.slot_1 if slot == 1 else work.config.roles.slot_2
    given = PlannerInput(listing=", ".join(listing.entries) or "(none)", request=request)
    (output,) = work.spawn(PLANNER, [Task(f"slot_{slot}", model, given, _check, _schema(), prompt=slot - 1)])
    if isinstance(output, Failure):
        return output
    return _plan(output.steps) if output.steps else CannotPlan(output.cannot_plan)


def _plan(planned: tuple[PlannedStep, ...]) -> Plan:
    """Ids and the intent follow from the steps, so code supplies them. A folder that a step needs is implied."""
    needed = [step for place, step in enumerate(planned) if not _implied(step, planned[place + 1 :])]
    steps = tuple(
        Step(id=f"step_{number}", action=step.action, args=_as_folder(step, planned))
        for number, step in enumerate(needed, 1)
    )
    categories = {TOOLS[step.action].traits.category if step.action in TOOLS else "write" for step in steps}
    intent: Intent = "single_action" if len(steps) == 1 else "multi_step"
    return Plan(
        intent="destructive" if "delete" in categories else "read_only" if categories == {"read"} else intent,
        steps=steps,
    )


def _made(step: PlannedStep) -> str | None:
    return str(step.args.get("path")).rstrip("/") if step.action == "make_dir" else None


def _implied(step: PlannedStep, later: tuple[PlannedStep, ...]) -> bool:
    filled = [s.args.get("destination") or (s.action == "write_file" and s.args.get("path")) for s in later]
    return _made(step) is not None and any(f"{path}/".startswith(f"{_made(step)}/") for path in filled if path)


def _as_folder(step: PlannedStep, planned: tuple[PlannedStep, ...]) -> dict[str, Any]:
    destination = step.args.get("destination")
    return step.args | {"destination": f"{destination}/"} if str(destination) in map(_made, planned) else step.args


def _check(output: PlannerOutput) -> Failure | None:
    if output.steps and output.cannot_plan:
        return Failure(kind="contradiction", message="the reply has both steps and a question")
    if len(output.steps) > _STEPS or not (output.steps or output.cannot_plan):
        return Failure(kind="invalid_output", message=f"the reply needs 1 to {_STEPS} steps, or a question")
    if output.steps and (problem := bad_arguments(_plan(output.steps))):
        return Failure(kind="invalid_output", message=problem)
    return None


@cache
def _schema() -> Schema:
    steps = [
        record(action={"const": name}, args=_arguments(tool.arguments.model_json_schema()))
        for name, tool in TOOLS.items()
    ]
    return {"anyOf": [record(steps=array({"anyOf": steps}, 1, _STEPS)), record(cannot_plan=text(200))]}


def _arguments(schema: Schema) -> Schema:
    """An argument that is not needed is left out, not null, and a value to set is a plain one."""
    fields = {}
    for name, field in schema["properties"].items():
        kind = field.get("anyOf", [field])[0].get("type", ["string", "number", "boolean", "null"])
        fields[name] = array({"type": "string"}, 1, _STEPS) if kind == "array" else {"type": kind}
    return record(**fields) | {"required": schema["required"]}
