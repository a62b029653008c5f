"""The first page: one box for a question, a text to check, or a request."""

from collections.abc import Mapping

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from irisgate.actions.guard import MAX_CHARACTERS
from irisgate.engine.remote import messages
from irisgate.engine.remote.access import Token
from irisgate.engine.remote.messages import Sent
from irisgate.engine.remote.office import Office
from irisgate.engine.remote.orders import Inquiry
from irisgate.engine.routing import Route
from irisgate.errors import IrisError, UsageError
from irisgate.interfaces.web.callers import Holder, Served
from irisgate.interfaces.web.pages.forms import Form, Posted, from_script, go, require_started
from irisgate.interfaces.web.pages.layout import page
from irisgate.interfaces.web.pages.lists import titled
from irisgate.interfaces.web.problems import explained

_ROUTES: dict[str, Route] = {"ask": "orchestrator", "do": "tool"}
_RECENT = 4

router = APIRouter()


@router.get("/")
def box(office: Served, token: Holder, again: str = "") -> Response:
    """`again` is a run whose words are put back in the box."""
    earlier = office.asked(token, again) if again else None
    return _box(office, token, {"words": earlier.request, "mode": earlier.command} if earlier else {})


@router.post("/")
def send(request: Request, office: Served, token: Holder, form: Posted) -> Response:
    try:
        sent = _sent(office, token, form)
        if sent.run_id:
            require_started(office, sent.run_id)
            return go(request, f"/runs/{sent.run_id}")
    except IrisError as error:
        if from_script(request):
            raise
        status, problem, _ = explained(error)
        return _box(office, token, form.fields, status, problem + " Add the documents again." * bool(form.files))
    if from_script(request):
        return JSONResponse({"reply": sent.reply})
    return _box(office, token, form.fields, reply=sent.reply)


def _sent(office: Office, token: Token, form: Form) -> Sent:
    words, workspace = form["words"], form["workspace"] or None
    if form["mode"] != "check":
        if len(words) > MAX_CHARACTERS:
            raise UsageError(f"A message has at most {MAX_CHARACTERS:,} characters. To check a text, choose Check.")
        route, after = _ROUTES.get(form["mode"]), form["after"] or None
        return messages.send(office, token, words, workspace, form.files, route, after, form.key)
    if not (form.files or token.workspaces):
        raise UsageError("There is nothing to check it against. Add a document.")
    root = None if form.files else token.workspace(workspace)
    return Sent(office.submit(token, Inquiry(kind="check", draft=words, workspace=root, files=form.files), form.key))


def _box(
    office: Office,
    token: Token,
    typed: Mapping[str, str],
    status: int = 200,
    problem: str | None = None,
    reply: str | None = None,
) -> Response:
    recent = [] if status >= 500 else titled(office, token, _RECENT)
    return page("home.html", office, token, status, typed=typed, problem=problem, reply=reply, recent=recent)
