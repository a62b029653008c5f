"""The files that a conversation is about, as they stand in the workspace."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from posixpath import dirname, join, splitext

from irisgate.actions.request.referents import Focus, focus_of
from irisgate.deliberation.report import Report
from irisgate.documents.document import Source
from irisgate.engine import proposals
from irisgate.engine.core import Engine


def on(paths: Sequence[str]) -> Focus:
    return Focus(one=tuple(paths), many=tuple(paths))


def current(engine: Engine, workspace: str, about: str | Focus) -> Focus:
    """Without what has gone since. `about` may be the id of a run, which is taken as it stands now."""
    if isinstance(about, str):
        run = proposals.outcome(engine, about)
        about = (run and focus_of(run)) or Focus()
    one, many = (tuple(p for p in some if os.path.lexists(join(workspace, p))) for some in (about.one, about.many))
    return Focus(one=one, many=many, place=about.place, pattern=_pattern(Path(workspace), many))


def chosen(words: str, focus: Focus, workspace: str) -> str | None:
    """The answer to "which do you mean?", if it is only a name."""
    name = words.strip("\"'“”‘’ ").removeprefix("./")
    if len(fitting := [path for path in focus.one if f"/{path}".rstrip("/").endswith(f"/{name}")]) == 1:
        return fitting[0]
    is_inside = "\0" not in name and not {"", ".", ".."} & set(name.removesuffix("/").split("/"))
    return name if is_inside and os.path.lexists(join(workspace, name)) else None


def cited(report: Report, sources: Sequence[Source], root: Path) -> Iterator[str]:
    """The files of the workspace that a released conclusion quotes."""
    supporting = (one for claim in report.claims if claim.answers_question is not False for one in claim.evidence)
    quoted = {one.source_id for one in supporting if one.supports_claim and report.released}
    places = {source.id: source.path for source in sources}
    for source in report.sources:
        path = Path(places.get(source.name) or source.name).resolve()
        if source.source_id in quoted and path.is_relative_to(root) and path.is_file():
            yield path.relative_to(root).as_posix()


def _pattern(root: Path, paths: Sequence[str]) -> str | None:
    """A glob that stands for just these files."""
    kinds = {(dirname(path), splitext(path)[1]) for path in paths}
    if len(kinds) != 1 or len(paths) < 2:
        return None
    ((folder, kind),) = kinds
    pattern = join(folder, f"*{kind}")
    if not all(character.isalnum() or character in "._-/" for character in folder + kind):
        return None
    fits = {path.relative_to(root).as_posix() for path in root.glob(pattern) if not path.name.startswith(".")}
    return pattern if fits == set(paths) else None
