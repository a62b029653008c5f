"""The first segment of a turn: where a message goes, and what its words point at. The router only suggests."""

import re
import time
from functools import partial
from pathlib import Path
from typing import Literal, get_args

from pydantic import JsonValue

from irisgate.actions import guard
from irisgate.actions.request import referents
from irisgate.actions.request.listing import listing
from irisgate.actions.request.names import fold, names_in
from irisgate.actions.request.referents import Focus
from irisgate.actions.request.verbs import order
from irisgate.actions.result import Referent
from irisgate.engine import intents
from irisgate.engine.core import Engine, Verb
from irisgate.engine.policy import workspace_at
from irisgate.frozen import Frozen, omitted
from irisgate.models.protocols import Deadline, Failure, ModelInfo
from irisgate.workers.coordinator import Coordinator
from irisgate.workers.registry import ROUTER, RouterInput
from irisgate.workers.schemas import record
from irisgate.workers.worker import Task

Route = Literal["inline", "tool", "orchestrator", "reject"]

_EMBEDDING_SECONDS = 600
_CHANGES = {"copy", "rename", "move", "put", "delete", "write", "edit"}
_ROUTES: dict[intents.Kind, Route] = {
    "check": "orchestrator",
    **dict.fromkeys(("remember", "recall", "forget", "undo", "put_back"), "tool"),
    **dict.fromkeys(("assent", "recap", "thanks", "greeting"), "inline"),
}
_SCHEMA = record(route={"enum": list(get_args(Route))}, confidence={"enum": [0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95]})


class Message(Frozen):
    """`route` is the person's own choice. It repeats the words of a `parent` turn, which it `corrects` or completes."""

    words: str
    workspace: str
    focus: Focus = Focus()
    valid_encoding: bool = omitted(True)
    route: Route | None = omitted()
    parent: str | None = omitted()
    corrects: bool = omitted(False)


class Suggestion(Frozen):
    route: Route
    confidence: float
    model: ModelInfo | None = omitted()


class Routed(Frozen):
    """`words` go to the gate. `named` are the files that the message spells out.

    With a `question`, nothing goes anywhere: a word could not be resolved.
    """

    run_id: str
    route: Route
    suggested: Suggestion | None
    words: str
    intent: intents.Kind | None = omitted()
    referents: tuple[Referent, ...] = omitted(())
    named: tuple[str, ...] = omitted(())
    question: str | None = omitted()
    refused: tuple[str, ...] = omitted(())

    @property
    def plan(self) -> JsonValue:
        """For a request that needs no planner."""
        steps: list[JsonValue] = [{"action": "summarize", "args": {"path": path}} for path in self.named]
        return {"steps": steps} if self.intent == "summarize" else None

    @property
    def request(self) -> str:
        """The words as the action gate takes them."""
        if self.intent == "remember":
            return f"remember that {self.words}"
        return (
            f"what do you remember{' about ' * bool(self.words)}{self.words}" if self.intent == "recall" else self.words
        )

    @property
    def confidence(self) -> float | None:
        """What the router gave to the route that was taken."""
        if self.suggested is None:
            return None
        return self.suggested.confidence if self.suggested.route == self.route else 0.0


class _Entries(Frozen):
    entries: tuple[str, ...]


def _route(engine: Engine, message: Message, work: Coordinator) -> Routed:
    """The guard and the wordings that code knows come first, and need no router.

    A question may speak of what the guard forbids ("Who may skip approval?"), since its gate changes nothing.
    """
    words, routed = message.words, partial(Routed, run_id=work.tape.run_id, suggested=None)
    with work.stage("guard"):
        work.tape.note("guard", screening := guard.screen(words, valid_encoding=message.valid_encoding))
    suggested, route = None, message.route
    if refused := screening.codes("reject"):
        if screening.is_plain_text and route is None and words.rstrip().endswith("?"):
            suggested = _suggestion(engine, words, work)
            route = suggested.route
        if screening.is_plain_text and route == "orchestrator":
            return routed(route=route, suggested=suggested, words=words)
        return routed(route="reject", words="", refused=refused)
    entries = work.tape.value("entries", _Entries, lambda: _entries(engine, message)).entries
    named = tuple(e for name in names_in(words, entries) if name.exact and len(name.entries) == 1 for e in name.entries)
    intent = intents.intent(words)
    if intent and intent.kind == "summarize" and message.route != "orchestrator":
        pointed = referents.in_request(f"show {intent.text}", message.focus, entries)
        if paths := _only_files(
            pointed.words.removeprefix("show "), (*entries, *message.focus.many, *message.focus.one)
        ):
            return routed(route="tool", words=words, intent="summarize", named=paths, referents=pointed.referents)
    elif intent and intent.kind != "summarize" and message.route in {None, _ROUTES[intent.kind]}:
        return routed(route=_ROUTES[intent.kind], words=intent.text, intent=intent.kind, named=named)
    if route is None:
        suggested = _suggestion(engine, words, work)
        route = _analysed(words, entries, suggested.route)
    if route == "tool":
        found = referents.in_request(words, message.focus, entries)
    else:
        found = referents.in_question(words, message.focus) if route == "orchestrator" else referents.Resolved(words)
    return routed(
        route=route,
        suggested=suggested,
        words=found.words,
        referents=found.referents,
        question=found.question,
        named=named,
    )


def _only_files(text: str, entries: tuple[str, ...]) -> tuple[str, ...]:
    """The entries that a text names, if it says nothing else."""
    names, rest = names_in(text, tuple(dict.fromkeys(entries))), fold(text)
    for name in reversed(names):
        rest = rest[: name.start] + rest[name.end :]
    is_all = not re.sub(r"\b(?:the|my|file|document|and|please|for me|el|la|y|por favor)\b|\W", "", rest)
    return tuple(name.entries[0] for name in names) if is_all and all(len(n.entries) == 1 for n in names) else ()


def _analysed(words: str, entries: tuple[str, ...], suggested: Route) -> Route:
    """An order to change a file that it names is a request, whatever the router says, unless that says to reject it."""
    plain = fold(words)
    opening, asks_leave = order(plain), re.search(r"\b(?:can|could) (?:i|we)\b", plain)
    on_a_file = any(name.exact for name in names_in(words, entries))
    is_an_order = opening and opening[0] in _CHANGES and on_a_file and not asks_leave
    return "tool" if is_an_order and suggested != "reject" else suggested


def _suggestion(engine: Engine, words: str, work: Coordinator) -> Suggestion:
    with work.stage("route"):
        if (model := work.config.roles.router) is None:
            return work.tape.value("route", Suggestion, partial(_classified, engine, words, work))
        (output,) = work.spawn(ROUTER, [Task("router", model, RouterInput(message=words), lambda _: None, _SCHEMA)])
    if isinstance(output, Failure):
        return Suggestion(route="tool" if order(fold(words)) else "orchestrator", confidence=0)
    return Suggestion(route=output.route, confidence=output.confidence, model=work.models["router"])


def _classified(engine: Engine, words: str, work: Coordinator) -> Suggestion:
    """Without a retriever it goes by words alone."""
    from irisgate.engine.classifier import fitted

    spec = work.config.models[name] if (name := work.config.aide("retriever")) else None
    embedder = engine.pool.embedder(spec) if spec else None
    deadline = Deadline(time.monotonic() + _EMBEDDING_SECONDS, work.cancel)
    embed = partial(embedder.embed, deadline=deadline) if embedder else None
    route, chance = max(fitted(spec, embed).chances(words, embed).items(), key=lambda item: item[1])
    return Suggestion.model_validate({"route": route, "confidence": chance, "model": embedder and embedder.info})


def _entries(engine: Engine, message: Message) -> _Entries:
    entries = listing(message.words, workspace_at(engine, Path(message.workspace))).entries
    return _Entries(entries=tuple(sorted({one for name in names_in(message.words, entries) for one in name.entries})))


CHAT = Verb("chat", Message, _route, lambda _: "routed")
