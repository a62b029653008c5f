"""How often a request calls the right added tool, or none, on rows of the Berkeley Function Calling Leaderboard.

A row has a `request`, its `tools` with JSON schemas, and the `expected` call, which lists the values that it accepts.
"""

import argparse
import inspect
import json
import re
import tempfile
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from irisgate import Iris, tool

Row = dict[str, Any]
_TYPES = {"string": str, "integer": int, "float": float, "boolean": bool, "dict": dict}


def as_tool(definition: Row) -> Any:
    """A function with this signature, as a user would write it."""
    schema = definition["parameters"]
    parameters = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=inspect.Parameter.empty if name in schema.get("required", ()) else None,
            annotation=Annotated[_type(field), Field(description=field.get("description"))],
        )
        for name, field in schema["properties"].items()
        if name.isidentifier() and name not in {"from", "class", "lambda"}
    ]

    def function(**_: Any) -> str:
        return "called"

    function.__name__, function.__doc__ = definition["name"], definition["description"]
    function.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    function.__dict__["__signature__"] = inspect.Signature(parameters)
    return tool("read")(function)


def _type(field: Row) -> Any:
    if field["type"] in {"array", "tuple"}:
        return list.__class_getitem__(_type(field["items"]) if "items" in field else Any)
    return Literal.__getitem__(tuple(field["enum"])) if "enum" in field else _TYPES.get(field["type"], Any)


def accepts(accepted: list[Any], value: Any) -> bool:
    """Texts are compared without case, spaces and punctuation, as the leaderboard does. "" accepts an omission."""
    return any(_same(one, value) for one in accepted)


def _same(expected: Any, value: Any) -> bool:
    if isinstance(expected, dict) and isinstance(value, dict):
        return all(accepts(expected.get(name, []), value.get(name, "")) for name in expected | value)
    if isinstance(expected, list) and isinstance(value, list):
        return len(expected) == len(value) and all(map(_same, expected, value))
    if isinstance(expected, str) and isinstance(value, str):
        return re.sub(r"[ ,./\-_*^]", "", expected).lower() == re.sub(r"[ ,./\-_*^]", "", value).lower()
    return bool(expected == value)


def outcome(row: Row, iris: Iris, workspace: str) -> tuple[str, str]:
    """One engine serves all rows, so that the models are loaded once."""
    iris._engine.tools = {definition["name"]: as_tool(definition) for definition in row["tools"]}
    run = iris.propose(row["request"], workspace)
    names = [definition["name"] for definition in row["tools"]]
    step = run.plan.steps[0] if run.plan and run.plan.steps[0].action in names else None
    called = step is not None and run.status == "executed"
    if not row["expected"]:
        return "none fits: " + ("called one" if called else "called none"), f"{step} {run.message}"
    if step is None or step.action not in row["expected"][0]:
        return "one fits: " + ("called another" if called else "called none"), f"{step} {run.message}"
    right = _same(row["expected"][0][step.action], dict(step.args))
    end = "asked for a value" if not called else "right arguments" if right else "other arguments"
    return f"one fits: chose it, {end}", f"{step} {run.message} {row['expected']}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.choosing", description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("--errors", action="store_true", help="show each row that is not right; only for tuning")
    options, counts = parser.parse_args(), Counter[str]()
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as workspace, Iris(home=home) as iris:
        for row in map(json.loads, options.rows.read_bytes().splitlines()):
            result, details = outcome(row, iris, workspace)
            counts[result] += 1
            if options.errors and result not in {"one fits: chose it, right arguments", "none fits: called none"}:
                print(f"{result}: {row['request']}\n    {details}", flush=True)
    for name, count in sorted(counts.items()):
        print(f"{count:5}  {name}")


if __name__ == "__main__":
    main()
