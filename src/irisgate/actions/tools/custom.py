"""Tools that users add."""

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, get_args, get_type_hints

from pydantic import ConfigDict, create_model

from irisgate.actions.plan import Category, Traits
from irisgate.actions.tools.tool import Arguments, Reading, Tool, no_targets
from irisgate.actions.workspace import StepFailed
from irisgate.errors import UsageError
from irisgate.frozen import printable

_GROUP = "irisgate.tools"


class _Converted(Arguments):
    """JSON has no paths, dates or tuples."""

    model_config = ConfigDict(strict=False)


@dataclass(frozen=True)
class CustomTool:
    """A function that a plan can name. It can still be called as before."""

    function: Callable[..., Any]
    category: Category

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def as_tool(self) -> Tool[Any]:
        name, hints = self.function.__name__, get_type_hints(self.function, include_extras=True)
        parameters = dict(inspect.signature(self.function).parameters)
        wants_workspace = parameters.pop("workspace", None) is not None
        if untyped := [parameter for parameter in parameters if parameter not in hints]:
            raise UsageError(f"The argument {untyped[0]} of the tool {name} has no type. Annotate it.")
        fields: dict[str, Any] = {
            n: (hints[n], ... if p.default is p.empty else p.default) for n, p in parameters.items()
        }

        def perform(root: Path, args: Arguments) -> list[Reading]:
            try:
                result = self.function(**dict(args), **({"workspace": root} if wants_workspace else {}))
            except Exception as error:  # Whatever a user's code raises, the run must end with a named failure.
                raise StepFailed(f"{name} failed: {type(error).__name__}: {str(error)[:300]}.") from error
            text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=str)
            return [] if result is None else [Reading(name, printable(text))]

        description = (inspect.getdoc(self.function) or name).partition("\n")[0]
        return Tool(
            Traits(category=self.category, description=description, idempotent=False, staged=self.category == "read"),
            create_model(name, __base__=_Converted, **fields),
            no_targets,
            lambda view, args, _: perform(view.workspace.root, args),
            perform,
        )


def tool(category: Category) -> Callable[[Callable[..., Any]], CustomTool]:
    """Make a function a tool. One that only reads runs at once; any other runs after approval, and has no undo."""
    if category not in get_args(Category):
        raise UsageError('Give the tool its category: @tool("read"), @tool("write") or @tool("delete").')
    return lambda function: CustomTool(function, category)


def installed_for(request: str) -> list[str]:
    """The names of the entry points that share a word with a request. None is imported."""
    from irisgate.documents.terms import terms

    return [name for name in entry_points(group=_GROUP).names if set(terms(name)) & set(terms(request))]


def installed(name: str) -> CustomTool | None:
    """Only the entry point that a plan names is imported."""
    for point in entry_points(group=_GROUP, name=name):
        if not isinstance(found := point.load(), CustomTool):
            raise UsageError(f"The installed tool {name} ({point.value}) lacks the @tool decorator. Add it.")
        return found
    return None
