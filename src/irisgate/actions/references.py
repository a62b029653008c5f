"""An argument may be `{"$ref": "step_1"}`: what that earlier step read, or the paths that it found."""

import re
from collections.abc import Mapping, Sequence

from pydantic import JsonValue

from irisgate.actions.plan import Step
from irisgate.actions.tools.tool import Reading
from irisgate.actions.view import View
from irisgate.actions.workspace import StepFailed

_JSON_SCHEMAS_OWN = re.compile("[#/.]")
_PATHS = {"path", "source"}


def references(step: Step) -> dict[str, str]:
    """The step that each such argument names."""
    named = {name: str(v["$ref"]) for name, v in step.args.items() if isinstance(v, dict) and v.keys() == {"$ref"}}
    return {name: target for name, target in named.items() if not _JSON_SCHEMAS_OWN.search(target)}


def with_stand_ins(step: Step) -> dict[str, JsonValue]:
    """The arguments as they can be checked before any step has run."""
    return step.args | {name: f"*what {earlier} found*" for name, earlier in references(step).items()}


def filled(step: Step, read: Mapping[str, Sequence[Reading]], view: View) -> dict[str, JsonValue]:
    """Paths go to the view under their stand-in, which then serves as a glob does."""
    arguments = with_stand_ins(step)
    view.named = {}
    for name, earlier in references(step).items():
        readings = [reading for reading in read[earlier] if not reading.aside]
        if any(reading.cut for reading in readings):
            raise StepFailed(f"The output of {earlier} is not whole, so no step can use it. Narrow that step.")
        if any(reading.secret or view.holds_secrets(reading.path) for reading in readings):
            raise StepFailed(f"{earlier} reads a file of secrets, so no step can use its output.")
        if name in _PATHS and readings and all(reading.paths is not None for reading in readings):
            view.named[str(arguments[name])] = [path for reading in readings for path in reading.paths or ()]
        elif name in _PATHS or name in {"destination", "command", "sql"} or not read[earlier]:
            raise StepFailed(f"The output of {earlier} cannot serve as the {name}.")
        else:
            arguments[name] = "".join(reading.text for reading in readings)
    return arguments
