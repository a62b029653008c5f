"""What a user or a pack declares about sources by their names: how reliable each is, and which replaces which."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from graphlib import CycleError, TopologicalSorter

from irisgate.documents.document import Document
from irisgate.errors import UsageError

_MAX_PAIRS = 100_000
Rules = Mapping[str, Sequence[str]]


def matching(pattern: str, names: Sequence[str]) -> set[int]:
    """The places of the names that are exactly this, or else of those that it matches as a glob."""
    exact = {place for place, name in enumerate(names) if _parts(name) == _parts(pattern)}
    return exact or {place for place, name in enumerate(names) if _matches(pattern, name)}


def weighed(documents: Sequence[Document], reliability: Mapping[str, float]) -> tuple[Document, ...]:
    """The last glob that matches a document counts, and it never raises what the source itself declares."""
    caps = [[1.0, *(cap for glob, cap in reliability.items() if _matches(glob, d.name))][-1] for d in documents]
    return tuple(
        document.model_copy(update={"reliability": cap}) if cap < document.reliability else document
        for document, cap in zip(documents, caps, strict=True)
    )


def precedence(names: Sequence[str], declared: Rules, globs: Rules) -> tuple[tuple[int, int], ...]:
    """Each (newer, older) pair of places, also through a chain. A pack's `globs` need not match anything."""
    replaces: dict[int, set[int]] = {}
    size = 0
    for rules, required in ((declared, True), (globs, False)):
        for new, old in pairs(rules):
            newer = matching(new, names)
            older = matching(old, names) - newer
            if required and not (newer and older):
                raise UsageError(_unmatched(new, old, names))
            size = _within_limit(size + len(newer) * len(older))
            for place in newer:
                replaces.setdefault(place, set()).update(older)
    try:
        oldest_first = list(TopologicalSorter(replaces).static_order())
    except CycleError as error:
        circle = " supersedes ".join(names[place] for place in reversed(error.args[1]))
        raise UsageError(f"The sources supersede each other in a circle: {circle}. Leave one of these out.") from error
    size = 0
    for place in filter(replaces.__contains__, oldest_first):
        replaces[place] = replaces[place].union(*(replaces.get(older, ()) for older in replaces[place]))
        size = _within_limit(size + len(replaces[place]))
    return tuple(sorted((new, old) for new, older in replaces.items() for old in older))


def pairs(rules: Rules) -> Iterable[tuple[str, str]]:
    return ((new, old) for new, older in rules.items() for old in older)


def _matches(pattern: str, name: str) -> bool:
    """From the right, whatever the case. `*` stays within one folder, and a final `/**` takes all below it."""
    wanted, parts = _parts(pattern.casefold()), _parts(name.casefold())
    ends: Iterable[int] = [len(parts)]
    if len(wanted) > 1 and wanted[-1] == "**":
        wanted, ends = wanted[:-1], range(len(parts))
    wanted = wanted[1:] if len(wanted) > 1 and wanted[0] == "**" else wanted
    tails = (parts[end - len(wanted) : end] for end in ends if end >= len(wanted))
    return any(all(p == w or fnmatchcase(p, w) for p, w in zip(tail, wanted, strict=True)) for tail in tails)


def _parts(name: str) -> list[str]:
    return posixpath.normpath(name.replace("\\", "/")).split("/")


def _unmatched(new: str, old: str, names: Sequence[str]) -> str:
    for name in (new, old):
        if not matching(name, names):
            some = ", ".join(names[:5]) + (", ..." if len(names) > 5 else "")
            return f"'{name}' in supersedes matches no source. Use a source's name: {some}."
    return f"'{new}' cannot supersede '{old}', since it names the same source. Name an older one."


def _within_limit(size: int) -> int:
    if size > _MAX_PAIRS:
        raise UsageError(f"More than {_MAX_PAIRS:,} pairs of sources supersede each other. Use narrower globs.")
    return size
