"""`doctor`, and fetching the models ahead of need."""

import json
import os
import re
import shlex
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal

from irisgate.actions.sandbox import overlay
from irisgate.actions.sandbox.bubblewrap import ON_HOST, Cell, NoSandbox
from irisgate.actions.workspace import Workspace
from irisgate.config.models import ModelSpec
from irisgate.engine.core import Engine
from irisgate.errors import IrisError, LedgerUnavailable
from irisgate.frozen import Frozen
from irisgate.ledger.signing import key_id
from irisgate.models.download import OnDownload, locate, on_this_machine
from irisgate.models.protocols import Deadline, Failure, Message, Prompt
from irisgate.workers.schemas import record

Status = Literal["ok", "warning", "failed"]
_Found = Iterator[tuple[Status, str, str]]

_PROBE_SECONDS = 120
_PROBE = Prompt(
    messages=(Message(role="system", content="Reply in JSON."), Message(role="user", content="Are you there?")),
    json_schema=record(state={"enum": ["ready"]}),
    max_tokens=60,
)


class Finding(Frozen):
    """After a `warning`, the gates work, but for what it names."""

    check: str
    status: Status
    detail: str
    fix: str = ""


class Fetched(Frozen):
    """An embedded model on this machine. One that is not `pinned` may be another next time."""

    name: str
    model: str
    revision: str | None
    pinned: bool
    bytes: int


def download(engine: Engine, on_download: OnDownload) -> list[Fetched]:
    """Every embedded model that a role may call."""
    fetched = []
    for name in engine.config.in_use():
        if (spec := engine.config.models[name]).provider == "embedded":
            folder = locate(spec, on_download)
            revision = None if str(folder) == spec.model else folder.name
            pinned = revision in {None, spec.revision}
            fetched.append(Fetched(name=name, model=spec.model, revision=revision, pinned=pinned, bytes=_size(folder)))
    return fetched


def examine(engine: Engine) -> Iterator[Finding]:
    """A check that fails does not stop the others."""
    checks: list[tuple[str, Callable[[], _Found]]] = [
        *((name, partial(_model, engine, engine.config.models[name])) for name in engine.config.in_use()),
        ("ledger", partial(_ledger, engine)),
        ("signing key", partial(_signing_key, engine)),
        ("sandbox", partial(_sandbox, engine)),
        ("OCR", _ocr),
    ]
    for check, run in checks:
        try:
            yield from (Finding(check=check, status=status, detail=detail, fix=fix) for status, detail, fix in run())
        except (IrisError, OSError) as error:
            detail, *fix = re.split(r"\n|(?<=\.) (?=[A-Z])", str(error), maxsplit=1)
            yield Finding(check=check, status="failed", detail=detail, fix=" ".join("".join(fix).split()))


def _model(engine: Engine, spec: ModelSpec) -> _Found:
    if spec.is_remote:
        yield from _on_a_server(engine, spec)
    elif spec.provider == "scripted":
        engine.pool.generator(spec)
        yield "warning", f"{spec.model} is a script, so results say nothing of your documents.", "Configure a model."
    elif (folder := on_this_machine(spec)) is None:
        yield "warning", f"{spec.model} is not downloaded. That happens on first use.", "Run: iris init --download"
    elif not any(folder.glob("*.safetensors")):
        yield "failed", f"{folder} holds no safetensors.", "Download the model again, in that format."
    else:
        yield "ok", f"{spec.model} is on this machine ({_size(folder) / 10**9:.1f} GB); it was not loaded.", ""


def _on_a_server(engine: Engine, spec: ModelSpec) -> _Found:
    from irisgate.models.remote.generator import is_loopback

    generator, started = engine.pool.generator(spec), time.monotonic()
    (reply,) = generator.generate([_PROBE], Deadline(started + _PROBE_SECONDS, threading.Event()))
    if isinstance(reply, Failure):
        detail, _, fix = str(reply).rpartition("; ") if "; " in reply.message else (str(reply), "", "try again later")
        yield "failed", f"{spec.model}: {detail}.", f"{fix[:1].upper()}{fix[1:]}."
    elif failure := reply.failure:
        yield "failed", f"{spec.model}: {failure}.", "If the model thinks before it answers, raise `thinking_tokens`."
    elif not _is_ready(reply.text):
        yield "failed", f"{spec.model} answered, but ignored the schema.", "Use a model with structured output."
    else:
        key = f", with the key in {spec.key_variable}" * bool(spec.key_variable)
        yield "ok", f"{spec.model} at {spec.address} answered in {time.monotonic() - started:.1f} s{key}.", ""
    if spec.address.startswith("http:") and not is_loopback(spec):
        yield "warning", f"Your text, and any key, travel to {spec.address} unencrypted.", "Use an https address."


def _is_ready(text: str) -> bool:
    with suppress(ValueError):
        return bool(json.loads(text) == {"state": "ready"})
    return False


def _ledger(engine: Engine) -> _Found:
    try:
        store, ledger = engine.store, engine.ledger
    except LedgerUnavailable:
        if engine.ledger.spool.waiting:
            yield (
                "warning",
                f"Entries wait in {engine.ledger.spool.path}.",
                "Keep it. They are imported once the ledger is back.",
            )
        raise
    with store.writing() as writer:
        size = writer.position
    ledger.checkpoints.latest()
    with store.explained():
        rights = store.database.rights()
    if rights is not None and "append" not in rights:
        yield "failed", f"This role may not append to {store.database.name}.", "Grant it the rights in docs/ledger.md."
    else:
        yield "ok", f"{store.database.name} has {size:,} entries. `iris verify` checks them.", ""
    if rights and "alter" in rights:
        yield "warning", "This role can update or delete entries.", "Use the restricted role in docs/ledger.md."
    if rights is not None and "erase" not in rights and ledger.settings.keep_days:
        yield "failed", "`keep_days` is set, and this role may not erase.", "Grant it DELETE and MAINTAIN on contents."
    for path in ledger.spool.damaged():
        yield (
            "warning",
            f"Part of the spool {path} was damaged, and is not in the ledger.",
            "Look at it, then delete it.",
        )


def _signing_key(engine: Engine) -> _Found:
    signer = engine.ledger.signer
    yield "ok", f"{key_id(signer.key)}, whose public half is {signer.public}.", ""
    if os.name == "posix" and signer.private.stat().st_mode & 0o077:
        yield "warning", "Other users can read the signing key.", f"Run: chmod 600 {shlex.quote(str(signer.private))}"


def _sandbox(engine: Engine) -> _Found:
    """In the home, since an overlay does not work on every file system."""
    engine.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(dir=engine.home, prefix="doctor-"))
    try:
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder).resolve()
            cell = Cell(Workspace(root, engine.own_paths), scratch, engine.config.actions.sandbox)
            cell.run("echo > probe", threading.Event())
            works = (cell.upper / "probe").exists() and not (root / "probe").exists()
        problem = "" if works else "A command ran, but what it wrote was not staged."
    except NoSandbox as error:
        problem = str(error).removesuffix(ON_HOST).strip()
    finally:
        overlay.remove(scratch)
    if problem:
        fix = "On Linux, install bubblewrap and allow user namespaces (docs/shell.md). Until then, use --on-host."
        yield "warning", f"`iris run` cannot preview commands. {problem}", fix
    else:
        yield "ok", "A command ran in it, and its change was staged.", ""


def _ocr() -> _Found:
    if found := shutil.which("tesseract"):
        yield "ok", f"{found} is installed; it was not run.", ""
    else:
        yield (
            "warning",
            "Scanned pages cannot be read.",
            "Install Tesseract: apt install tesseract-ocr tesseract-ocr-spa",
        )


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.iterdir() if file.is_file())
