"""One run as it stands: its stages, its report or its preview. And the answers that a person gives to it."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import PlainTextResponse

from irisgate.actions.result import ActionRun
from irisgate.deliberation.report import Report
from irisgate.engine import auditing, killing
from irisgate.engine.remote.access import Token
from irisgate.engine.remote.office import Conflict, Office
from irisgate.engine.remote.sight import NotFound
from irisgate.errors import IrisError, UsageError
from irisgate.interfaces.web.api import RunId
from irisgate.interfaces.web.callers import Approver, Holder, Proposer, Served
from irisgate.interfaces.web.pages.forms import Form, Posted, from_script, go, require_started
from irisgate.interfaces.web.pages.layout import exact, page, steps_to_agree
from irisgate.interfaces.web.problems import explained
from irisgate.render.action import effects_by_step
from irisgate.render.files import report_html
from irisgate.render.leaves import leaf
from irisgate.render.page import Page

_REVISED = "The proposal was revised since you opened it. Nothing was applied. Read this preview from its start."

router = APIRouter(prefix="/runs/{id}")


@router.get("")
def run(
    office: Served,
    token: Holder,
    run_id: RunId,
    part: int = 1,
    unfolded: bool = False,
    digest: Annotated[str | None, Query(alias="of")] = None,
) -> Response:
    """The parts of a long preview name the one that they are `of`, so that no one reads half of each of two."""
    if digest and digest != _digest(office, token, run_id):
        return _shown(office, token, run_id, problem=_REVISED)
    return _shown(office, token, run_id, part=part, unfolded=unfolded)


@router.get("/changes/{number}")
def whole_diff(office: Served, token: Holder, run_id: RunId, number: int) -> Response:
    result = office.result(token, run_id)
    changes = result.preview.changes if isinstance(result, ActionRun) and result.preview else ()
    if not 1 <= number <= len(changes):
        raise NotFound("The run has no such change.")
    return PlainTextResponse(exact(changes[number - 1].diff or ""))


@router.get("/report")
def report_file(office: Served, token: Holder, run_id: RunId) -> Response:
    if not isinstance(report := office.result(token, run_id), Report):
        raise NotFound("The run has no report.")
    record = auditing.record_of(office.engine, report)
    saved_as = {"Content-Disposition": f'attachment; filename="{report.run_id}.html"'}
    return Response(report_html(report, record.draft, record.texts), headers=saved_as, media_type="text/html")


@router.post("/approve")
def approve(office: Served, token: Approver, run_id: RunId, form: Posted) -> Response:
    def act() -> str:
        shown = office.result(token, run_id)
        if isinstance(shown, ActionRun) and shown.status == "awaiting_approval":
            if not shown.preview or form["digest"] != shown.preview.digest:
                raise Conflict(_REVISED)
            if not all(form[f"step-{number}"] for number, _ in enumerate(steps_to_agree(shown), 1)):
                raise UsageError("Agree to each step, or reject the proposal. Nothing was applied.")
        return office.approve(token, run_id, form["digest"], form.key)

    return _answered(office, token, run_id, form, act)


@router.post("/modify")
def modify(office: Served, token: Proposer, run_id: RunId, form: Posted) -> Response:
    def act() -> str:
        pick = {"1": 1, "2": 2}.get(form["pick"])
        revised = office.modify(token, run_id, None if pick else form["revision"], pick, form.key)
        require_started(office, revised)
        return revised

    return _answered(office, token, run_id, form, act)


@router.post("/reject")
def reject(office: Served, token: Holder, run_id: RunId, form: Posted) -> Response:
    return _answered(office, token, run_id, form, partial(office.reject, token, run_id, form.key))


@router.post("/kill")
def kill(office: Served, token: Holder, run_id: RunId, form: Posted) -> Response:
    return _answered(office, token, run_id, form, partial(office.kill, token, run_id, form.key))


@router.post("/undo")
def undo(office: Served, token: Proposer, run_id: RunId, form: Posted) -> Response:
    return _answered(office, token, run_id, form, partial(office.undo, token, run_id, form.key))


def _answered(office: Office, token: Token, run_id: str, form: Form, act: Callable[[], str]) -> Response:
    """A refusal is shown above the run as it stands now."""
    try:
        return go(form.request, f"/runs/{act()}")
    except IrisError as error:
        if from_script(form.request):
            raise
        status, problem, _ = explained(error)
        return _shown(office, token, run_id, status, problem, form["revision"])


def _digest(office: Office, token: Token, run_id: str) -> str | None:
    result = office.result(token, run_id)
    return result.preview.digest if isinstance(result, ActionRun) and result.preview else None


def _shown(
    office: Office,
    token: Token,
    run_id: str,
    status: int = 200,
    problem: str | None = None,
    revision: str = "",
    part: int = 1,
    unfolded: bool = False,
) -> Response:
    result = office.result(token, run_id)
    run_id, asked = result.run_id, office.asked(token, result.run_id)
    show = partial(page, office=office, token=token, status=status, problem=problem, run=result, asked=asked)
    if isinstance(result, Report):
        record = auditing.record_of(office.engine, result)
        return show("conclusion.html", page=Page(result, record.draft, record.texts))
    if result.status == "running":
        return show("working.html", may_refuse=office.may_refuse(token, run_id))
    if not isinstance(result, ActionRun):
        return show("ended.html")
    waits = result.status == "awaiting_approval"
    return show(
        "action.html",
        leaf=leaf(result, part, unfolded=unfolded),
        unfolded=unfolded,
        revision=revision,
        is_open=result.status in killing.OPEN,
        steps=steps_to_agree(result) if waits else [],
        for_real=waits and result.preview and not result.preview.changes and effects_by_step(result),
        obstacle=office.obstacle(token, run_id) if waits else None,
        may_modify=office.may_modify(token, run_id),
        may_refuse=office.may_refuse(token, run_id),
        may_undo=office.may_undo(token, run_id),
    )
