"""Filling in a template. Every value that it prints is escaped, and its control characters are spelled out."""

import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from functools import cache

from fastapi import Response
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from irisgate.actions.plan import Step
from irisgate.actions.result import ActionRun
from irisgate.engine.remote.access import Token
from irisgate.engine.remote.office import Office
from irisgate.errors import IrisError
from irisgate.frozen import first_few
from irisgate.interfaces.web.pages import assets
from irisgate.render import action, changes, memory
from irisgate.render.files import html_text
from irisgate.render.stages import STAGES
from irisgate.render.text import count, name, visible
from irisgate.version import VERSION

_BRIEF = 200
_MARKS = re.compile("[\u061c\u200e\u200f\ufeff]")
_STATUSES = {
    "running": ("Under way", "plain"),
    "queued": ("Queued", "plain"),
    "executed": ("Done", "good"),
    "awaiting_approval": ("Awaits approval", "doubt"),
    "approved": ("Approved", "good"),
    "cannot_plan": ("Needs an answer", "doubt"),
    "conflict": ("Two readings", "doubt"),
    "denied": ("Denied", "bad"),
    "rejected": ("Rejected", "plain"),
    "killed": ("Killed", "plain"),
    "cancelled": ("Stopped", "plain"),
    "stale": ("Stale", "bad"),
    "supported": ("Supported", "good"),
    "supported_with_reservations": ("With reservations", "doubt"),
    "insufficient_support": ("Not enough support", "plain"),
    "unaudited": ("Not checked", "bad"),
}


def page(
    template: str,
    office: Office,
    token: Token | None,
    status: int = 200,
    headers: Mapping[str, str] | None = None,
    **values: object,
) -> Response:
    """Each page has a `nonce` of its own, by which a form that is sent twice is known."""
    if token and "waiting" not in values:
        with suppress(IrisError):  # The page may be the one that says so.
            values["waiting"] = office.pending(token)
    shared = {"token": token, "nonce": secrets.token_urlsafe(12), "waiting": (), "problem": None}
    return HTMLResponse(_environment().get_template(template).render(shared | values), status, headers)


def exact(text: str) -> str:
    """For paths, commands and diffs, in which even a mark of direction must show."""
    return _MARKS.sub(lambda mark: mark[0].encode("unicode_escape").decode(), visible(text))


def title(run: ActionRun) -> str:
    """A plan that was given has no words, so its steps stand for them."""
    steps = run.plan.steps if run.plan else ()
    if steps and steps[0].action == "undo":
        paths = _touched(run, steps[0])
        return f"Undo the change to {paths}" if paths else "Undo a change"
    named = first_few([_in_brief(step) for step in steps], 3) or "a request"
    return run.request or named[0].upper() + named[1:]


def steps_to_agree(run: ActionRun) -> list[tuple[str, str]]:
    """Each step that changes something, with its paths. A single one needs no agreeing of its own."""
    effects = action.effects_of_steps(run)
    return [(effect, _touched(run, step)) for step, effect in effects] if len(effects) > 1 else []


def _in_brief(step: Step) -> str:
    subject = next(filter(None, map(step.args.get, ("path", "source", "command"))), "")
    destination = f" to {step.args['destination']}" if "destination" in step.args else ""
    return f"{step.action.replace('_', ' ')} {subject}{destination}".rstrip()[:_BRIEF]


def _touched(run: ActionRun, step: Step) -> str:
    return first_few([one.path for one in (run.preview.changes if run.preview else ()) if one.step == step.id], 2)


@cache
def _environment() -> Environment:
    """The report's template is the one of the report file, on this client's `base.html`."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader("irisgate.interfaces.web"), PackageLoader("irisgate.render")]),
        autoescape=True,
        finalize=html_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(exact=exact, name=lambda text: exact(name(text)))
    environment.globals.update(
        asset=assets.address,
        changes=changes,
        count=count,
        first_few=first_few,
        standing=lambda status: _STATUSES.get(status, (status.replace("_", " ").capitalize(), "bad")),
        stages=STAGES,
        summary=action.summary,
        title_of=title,
        track_record=memory.history,
        version=VERSION,
    )
    return environment
