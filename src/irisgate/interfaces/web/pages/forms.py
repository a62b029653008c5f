"""Reading a form, and answering it: a browser is sent on, and the pages' script is told where."""

from concurrent.futures import wait
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse

from irisgate.engine.remote.keys import Key
from irisgate.engine.remote.office import Office
from irisgate.engine.remote.orders import File
from irisgate.errors import UsageError
from irisgate.interfaces.web import bodies, reading
from irisgate.interfaces.web.callers import Holder

_AT_ONCE_SECONDS = 0.5


@dataclass(frozen=True)
class Form:
    """A field that is missing reads as empty."""

    request: Request
    fields: dict[str, str]
    files: tuple[File, ...]

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "")

    @property
    def key(self) -> Key | None:
        """The same for the same form from the same page. A form that was edited since is a new one."""
        sent = repr((bodies.fingerprint(self.request, None, self.files), sorted(self.fields.items())))
        return Key(sent, "") if self["nonce"] else None


async def _read(request: Request) -> Form:
    pairs, files = await reading.form_of(request)
    return Form(request, {name: value.replace("\r\n", "\n") for name, value in pairs}, files)


async def _read_for(request: Request, _: Holder) -> Form:
    return await _read(request)


Posted = Annotated[Form, Depends(_read_for)]
PostedByAnyone = Annotated[Form, Depends(_read)]


def from_script(request: Request) -> bool:
    """The script sends a form itself so that, if it is refused, its text and its files are still there."""
    return request.headers.get("accept") == "application/json"


def go(request: Request, place: str) -> Response:
    return JSONResponse({"location": place}) if from_script(request) else RedirectResponse(place, 303)


def require_started(office: Office, run_id: str) -> None:
    """Work that is refused at once, as for a file that cannot be read, is refused while its form is still open."""
    live = office.jobs.live(run_id)
    if live and wait([live.done], _AT_ONCE_SECONDS).done and isinstance(error := live.done.result(), UsageError):
        raise error
