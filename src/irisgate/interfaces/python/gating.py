"""A decorator that puts a function behind the action gate."""

import asyncio
import hashlib
import inspect
import json
import math
import os
import pickle
import reprlib
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, wraps
from pathlib import Path
from typing import Any, Literal, TypeVar, overload

from pydantic import JsonValue

from irisgate.actions.plan import Call
from irisgate.actions.result import ActionRun
from irisgate.api import Iris, Names
from irisgate.engine import acting, approving, calling, tickets
from irisgate.engine.core import Caller, Engine
from irisgate.errors import IrisError, UsageError
from irisgate.frozen import printable
from irisgate.interfaces.python import chosen
from irisgate.render.action import as_text

F = TypeVar("F", bound=Callable[..., Any])
Category = Literal["write", "delete"]

_MAX_DEPTH = 50
_ASKING = threading.Lock()


class NotApproved(IrisError):
    """A gated function was not called. `run` says why."""

    def __init__(self, run: ActionRun) -> None:
        waits = f" Approve it with `iris approve {run.run_id}`, and call again." * (run.status == "awaiting_approval")
        super().__init__(f"{run.request} was not called ({run.status.replace('_', ' ')}). {run.message}{waits}")
        self.run = run

    def __reduce__(self) -> tuple[Any, ...]:
        return NotApproved, (self.run,)


@overload
def gated(category: F, /) -> F: ...


@overload
def gated(
    category: Category = "write",
    /,
    *,
    premises: str | Iterable[str] = (),
    sources: Names = (),
    iris: Iris | None = None,
) -> Callable[[F], F]: ...


def gated(
    category: Any = "write", /, *, premises: str | Iterable[str] = (), sources: Names = (), iris: Iris | None = None
) -> Any:
    """Let each call of a function wait for a person, who sees its arguments. One approval is good for one call.

    At a terminal it asks. Otherwise it raises `NotApproved`, and the same call runs once `iris approve` has been given.
    `premises` may name arguments, as in "Invoice {number} is paid", and the `sources` must support them.
    """
    if not isinstance(category, str):
        return gated("write", premises=premises, sources=sources, iris=iris)(category)
    if category not in {"write", "delete"}:
        raise UsageError('The category of a gated function is "write" or "delete".')
    statements = [premises] if isinstance(premises, str) else list(premises)
    names = [os.fspath(one) for one in ([sources] if isinstance(sources, str | os.PathLike) else sources)]
    acting.premises_of(statements, names)
    return lambda function: _wrapped(
        _Gated(function, "delete" if category == "delete" else "write", statements, names, iris)
    )


@dataclass(frozen=True)
class _Gated:
    function: Callable[..., Any]
    category: Category
    statements: list[str]
    sources: list[str]
    iris: Iris | None

    def call(self, args: tuple[Any, ...], kwargs: dict[str, Any], invoke: Callable[[], Any]) -> Any:
        engine, caller, began, results = chosen(self.iris)._engine, Caller("python"), list[bool](), []
        (bound := inspect.signature(self.function).bind(*args, **kwargs)).apply_defaults()
        premises = acting.premises_of([_filled(text, bound.arguments) for text in self.statements], self.sources)
        named = self.function if hasattr(self.function, "__qualname__") else type(self.function)
        call = Call(
            tool=f"{named.__module__}.{named.__qualname__}",
            arguments={name: _shown(value) for name, value in bound.arguments.items()},
            category=self.category,
            performer="the Python program",
        )
        unshown = [
            *_enclosed(self.function),
            *(v for n, v in bound.arguments.items() if _holds_a_repr(call.arguments[n])),
        ]
        key = [os.getcwd(), *map(_fingerprint, unshown), *(part.model_dump(mode="json") for part in (call, *premises))]
        ticket = tickets.Ticket(engine, key)

        def work() -> str:
            began.append(True)
            results.append(invoke())
            return "" if results[0] is None else reprlib.repr(results[0])

        run = _answered(engine, ticket.run(lambda: acting.call(engine, call, Path(), caller, premises)))
        try:
            if run.status == "approved":
                run = calling.perform(engine, run.run_id, caller, work)
        except UsageError:
            if began:
                raise
            run = tickets.current(engine, run.run_id)  # An equal call came first.
        finally:
            ticket.deliver(tickets.current(engine, run.run_id))
        if not results:
            raise NotApproved(run)
        return results[0]


def _wrapped(gate: _Gated) -> Callable[..., Any]:
    @wraps(gate.function)
    def plainly(*args: Any, **kwargs: Any) -> Any:
        return gate.call(args, kwargs, lambda: gate.function(*args, **kwargs))

    @wraps(gate.function)
    async def awaiting(*args: Any, **kwargs: Any) -> Any:
        """The gate works in a thread, and the function on the caller's own loop."""
        loop, started, cancelled = asyncio.get_running_loop(), list[Future[Any]](), threading.Event()

        def invoke() -> Any:
            if cancelled.is_set():
                raise IrisError("The task was cancelled before the call began.")
            started.append(asyncio.run_coroutine_threadsafe(gate.function(*args, **kwargs), loop))
            return started[0].result()

        try:
            return await asyncio.to_thread(gate.call, args, kwargs, invoke)
        except asyncio.CancelledError:
            cancelled.set()
            for future in started:
                future.cancel()
            raise

    return awaiting if inspect.iscoroutinefunction(gate.function) else plainly


def _answered(engine: Engine, run: ActionRun) -> ActionRun:
    if run.status != "awaiting_approval" or run.preview is None:
        return run
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return tickets.awaited(engine, run, math.inf, threading.Event())
    with _ASKING:
        print(f"{as_text(run)}\nRun this for real, with no undo? [y/N] ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            return run
    if line.strip().lower() in {"y", "yes"}:
        return approving.approve(engine, run.run_id, run.preview.digest, Caller("cli"))
    return approving.reject(engine, run.run_id, Caller("cli"))


def _filled(statement: str, arguments: Mapping[str, Any]) -> str:
    given = {
        name: value
        for name, value in arguments.items()
        if not (value is None or (isinstance(value, str) and not value.strip()))
    }
    try:
        return statement.format_map(given)
    except (LookupError, AttributeError, ValueError) as error:
        raise UsageError(
            f'The premise "{statement}" does not fit the arguments: {error} is missing or empty.'
        ) from error


def _enclosed(function: Callable[..., Any]) -> Iterator[object]:
    """What tells one function from another of its name: the constants that it closes over, or what it is bound to."""
    if isinstance(function, partial):
        yield from (function.func, function.args, function.keywords)
    elif inspect.ismethod(function):
        yield function.__self__
    for cell in getattr(inspect.unwrap(function), "__closure__", None) or ():
        with suppress(ValueError):  # The cell is still empty.
            if isinstance(cell.cell_contents, str | bytes | int | float | tuple | os.PathLike):
                yield cell.cell_contents


def _holds_a_repr(shown: JsonValue) -> bool:
    return '{"repr": ' in json.dumps(shown)


def _fingerprint(value: object) -> str:
    """A `repr` may leave out what matters, as that of a large array does."""
    try:
        return hashlib.sha256(pickle.dumps(sorted(map(repr, value)) if type(value) is set else value)).hexdigest()
    except Exception:  # An object can refuse to be pickled in any way.
        return printable(repr(value))


def _shown(value: Any, depth: int = 0) -> JsonValue:
    """What JSON cannot hold is shown by its `repr`, marked so that it differs from a text that reads the same."""
    if depth < _MAX_DEPTH and type(value) in {list, tuple}:
        return [_shown(item, depth + 1) for item in value]
    if depth < _MAX_DEPTH and type(value) is dict and all(type(key) is str and printable(key) == key for key in value):
        return {key: _shown(item, depth + 1) for key, item in value.items()}
    exact = (type(value) is str and printable(value) == value) or (type(value) is float and math.isfinite(value))
    if exact or value is None or type(value) in {bool, int}:
        return value  # type: ignore[no-any-return]
    return {"repr": printable(f"{{{', '.join(sorted(map(repr, value)))}}}" if type(value) is set else repr(value))}
