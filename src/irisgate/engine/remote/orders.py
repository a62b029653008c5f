"""Work that was accepted from a caller, in a form that outlasts the process, and carrying it out once."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict, Field, JsonValue

from irisgate.actions.plan import Premise
from irisgate.deliberation.domains.pack import load_pack
from irisgate.documents.document import Source
from irisgate.engine import acting, confining, deliberating, material, queueing
from irisgate.engine.core import Caller, Engine
from irisgate.engine.deliberating import Command, Deliberation, Effort
from irisgate.engine.material import Upload
from irisgate.engine.proposing import Heard
from irisgate.errors import Cancelled
from irisgate.frozen import Frozen
from irisgate.ledger.entry import state_of

INQUIRIES = ("check", "ask")

HandOver = Callable[[Engine, str, str | None, Caller], None]
Domain = Literal["contracts", "research-papers", "incident-reports"]


class File(Frozen):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    name: str
    data: bytes


class Inquiry(Frozen):
    """A check or a question. The path of a source lies in the `workspace`, whose documents serve if there is none."""

    kind: Command
    draft: str = ""
    question: str = ""
    title: str = ""
    context: str = ""
    workspace: str | None = None
    sources: tuple[Source, ...] = ()
    files: tuple[File, ...] = ()
    allow_unread: bool = False
    domain: Domain | None = None
    effort: Effort | None = None
    supersedes: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    deadline: str | None = None
    parent: str | None = None

    def prepared(self, engine: Engine) -> tuple[Deliberation, deliberating.Reader]:
        """It raises for what is wrong with the request itself. No source is read yet."""
        root, declared = Path(self.workspace) if self.workspace else None, list[Source]()
        if root and (any(source.path is not None for source in self.sources) or not (self.sources or self.files)):
            material.require_reading(engine, root, "http")
        for source in self.sources:
            assert source.path is None or root is not None
            found = confining.sources(engine, root, [source.path]) if root and source.path is not None else (source,)
            declared += [one.model_copy(update={"reliability": source.reliability}) for one in found]
        uploads = [Upload(file.name, file.data) for file in self.files]
        sources, read = material.chosen(engine, None if self.sources else root, declared, uploads)
        shared = self.model_dump(exclude={"kind", "workspace", "sources", "files", "domain"})
        request = Deliberation(sources=sources, domain=load_pack(self.domain) if self.domain else None, **shared)
        deliberating.require(request, self.kind)
        return request, read


class Proposal(Frozen):
    kind: Literal["do"] = "do"
    workspace: str
    words: str | None = None
    plan: JsonValue = None
    title: str | None = None
    premises: tuple[Premise, ...] = ()
    heard: Heard | None = None


class Revision(Frozen):
    """`entries` is how many the run had when it was asked for."""

    kind: Literal["modify"] = "modify"
    workspace: str
    entries: int
    words: str | None = None
    pick: int | None = None


Order = Inquiry | Proposal | Revision


class Stored(Frozen):
    order: Order = Field(discriminator="kind")


def send_away(engine: Engine, order: Inquiry, run_id: str, caller: Caller, hand_over: HandOver) -> None:
    """Queue it in the ledger, unless an earlier try did, and wait for another machine to end it."""
    if state_of(engine.store, run_id) is None:
        drafts = queueing.drafts(engine, order.kind, *order.prepared(engine), caller)
        queueing.enqueue(engine, [queueing.named(drafts, run_id)])
    hand_over(engine, run_id, order.deadline, caller)


def carry_out(engine: Engine, order: Order, run_id: str, caller: Caller) -> None:
    """The ledger says how far an earlier try came. A run that ended is left, and one that was cut off starts over."""
    state = state_of(engine.store, run_id)
    begun = state if state and state.entries > (order.entries if isinstance(order, Revision) else 0) else None
    if begun and (begun.erased or begun.status not in {"running", "cancelled", "queued"}):
        return
    if isinstance(order, Inquiry):
        request, read = order.prepared(engine)
        deliberating.deliberate(engine, order.kind, request, caller, run_id, read)
    elif begun:
        asked = [one.kind for one in engine.store.envelopes(run_id) if one.kind.startswith("request.")]
        if asked[-1] == f"request.{order.kind}":
            acting.resume(engine, begun, caller)
    elif isinstance(order, Revision):
        if caller.cancel.is_set():  # Once begun, it would take the place of the preview that waits.
            raise Cancelled("Cancelled.")
        acting.modify(engine, run_id, order.words, order.pick, caller)
    else:
        root = Path(order.workspace)
        acting.propose(engine, order.words, order.plan, root, caller, order.premises, order.title, order.heard, run_id)
