"""The files that a command writes: `--report`, and the checks and the saving that other outputs share."""

import glob
import os
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from irisgate.errors import IrisError, UsageError
from irisgate.interfaces.cli.terminal import Terminal

if TYPE_CHECKING:
    from irisgate.deliberation.report import Report

HTML = (".html", ".htm")
_MARKDOWN = (".md", ".markdown")


def check_path(path: Path, inputs: Sequence[str]) -> None:
    """Refuse, before any model runs, a report that could not be written or that would spoil an input."""
    if path.suffix.lower() not in HTML + _MARKDOWN:
        raise UsageError(f"The report {path} must end in .html or .md. Rename it.")
    check_output(path, inputs)
    if any(_covers(given, path) for given in inputs):
        warning = "The report will lie among the sources. Move it before the next run, or it is read as evidence."
        print(warning, file=sys.stderr)


def check_output(path: Path, inputs: Sequence[str]) -> None:
    """`inputs` are files, folders or globs. A link to one of their files counts as that file."""
    if not os.path.isdir(path.parent):
        raise UsageError(f"There is no folder {path.parent} for {path.name}. Create it, or name another.")
    if os.path.isdir(path):
        raise UsageError(f"{path} is a folder. Name a file.")
    exists = os.path.exists(path)
    if not os.access(path.parent, os.W_OK) or (exists and not os.access(path, os.W_OK)):
        raise UsageError(f"{path} cannot be written. Check the permissions, or name another file.")
    if exists and (spoiled := next((given for given in inputs if _covers(given, path)), None)):
        raise UsageError(f"Writing {path} would overwrite an input ({spoiled}). Name a file outside the inputs.")


def write(session: Terminal, report: "Report", path: Path) -> None:
    from irisgate.engine.auditing import record_of
    from irisgate.render.files import report_html, report_markdown

    render = report_html if path.suffix.lower() in HTML else report_markdown
    record = record_of(session.engine, report)
    save(path, render(report, record.draft, record.texts))
    session.say(f"Wrote {path}.")


def save(path: Path, content: str | bytes, remedy: str = "Check the folder and the free disk space.") -> None:
    """A file that is there already is replaced whole, with its permissions, or else stays as it was."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".iris-{os.getpid()}.tmp")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise IrisError(f"Cannot write {path}: {error.strerror}. {remedy}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _covers(given: str, path: Path) -> bool:
    given = given if os.path.lexists(given) else os.path.expanduser(given)
    matches = [given] if os.path.lexists(given) else glob.glob(given, recursive=True)
    places = list(filter(os.path.exists, [path, *Path(os.path.realpath(path)).parents]))
    return any(os.path.samefile(match, place) for match in filter(os.path.exists, matches) for place in places)
