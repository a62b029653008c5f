"""One box for a question or a request: the router chooses the gate, and the work joins the queue."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from irisgate.documents.document import Source
from irisgate.engine.conversing import Conversation
from irisgate.engine.proposing import Heard
from irisgate.engine.remote.access import Token
from irisgate.engine.remote.keys import Key
from irisgate.engine.remote.office import Office
from irisgate.engine.remote.orders import File, Inquiry, Proposal
from irisgate.engine.routing import Route, Routed
from irisgate.errors import UsageError

_IN_THE_PAGES = {
    **dict.fromkeys(("undo", "put_back"), "Open the change in History, and choose Undo."),
    "assent": "Words approve nothing. Open the proposal in the Inbox.",
    "recap": "History shows what was done.",
    "forget": "Notes are dropped at the command line, with `iris memory forget`.",
}


@dataclass(frozen=True)
class Sent:
    """The run that a message started, or else what there is to say."""

    run_id: str | None = None
    reply: str | None = None


def send(
    office: Office,
    token: Token,
    words: str,
    workspace: str | None,
    files: Sequence[File] = (),
    route: Route | None = None,
    after: str | None = None,
    key: Key | None = None,
) -> Sent:
    """`workspace` is a name of the token's. "It" is taken from the run that the message comes `after`."""
    office.jobs.require_room()
    root = token.workspace(workspace) if workspace or len(token.workspaces) == 1 else None
    earlier = office.result(token, after) if after else None
    # In the home, the router finds no file to name.
    talk = Conversation(office.engine, token.caller, root or str(office.engine.home))
    if earlier and getattr(earlier, "workspace", "") == root:
        talk.go_on_from(earlier.run_id)
    routed = talk.hear(words, route)
    if reply := _IN_THE_PAGES.get(routed.intent or "") or talk.plain_reply(routed):
        talk.close(routed, reply)
        return Sent(reply=reply)
    if routed.route == "orchestrator":
        order: Inquiry | Proposal = _inquiry(routed, root, files)
    elif files:
        raise UsageError(
            "That reads as a request about the workspace, which takes no documents. Remove them, or choose Ask."
        )
    else:
        order = _proposal(routed, token.workspace(workspace))
    run_id = office.submit(token, order, key)
    talk.close(routed, "", run_id)
    return Sent(run_id=run_id)


def _inquiry(routed: Routed, root: str | None, files: Sequence[File]) -> Inquiry:
    if not (files or root):
        raise UsageError("There is nothing to answer from. Add a document, or choose a workspace.")
    named = () if files else [path for one in routed.referents for path in one.paths] or routed.named
    is_a_check = routed.intent == "check"
    return Inquiry(
        kind="check" if is_a_check else "ask",
        draft=routed.words * is_a_check,
        question=routed.words * (not is_a_check),
        workspace=root,
        sources=tuple(Source(path=path) for path in named),
        files=tuple(files),
        parent=routed.run_id,
    )


def _proposal(routed: Routed, root: str) -> Proposal:
    heard = Heard(parent=routed.run_id, confidence=routed.confidence, referents=routed.referents)
    plan: JsonValue = routed.plan
    return Proposal(
        workspace=root,
        words=None if plan else routed.request,
        plan=plan,
        title=routed.words if plan else None,
        heard=heard,
    )
