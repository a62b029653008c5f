"""The request that stands after a person's revision, in English or Spanish.

Invariants:
- It gives only words. They go through the whole gate again, and end in a new preview.
- A plan is restated only if all of the revision is understood, and the plan does one thing to files that it spells out.
"""

import re
from posixpath import basename, dirname

from irisgate.actions import wording
from irisgate.actions.plan import Plan
from irisgate.actions.request.names import fold
from irisgate.actions.request.referents import spelled

_LEAD = r"(?:\W|\b(?:no|but|please|actually|rather|just|pero|mejor)\b)*+"
_END = r"(?:[\s,.!]|\b(?:instead|please|though|alone|mejor|por favor|en su lugar)\b)*+"
_NAME = r"""(?:"[^"]+"|[^\s,"']*[^\s,"'.!])"""
_ELSEWHERE = re.compile(
    rf"{_LEAD}(?:(?P<verb>put|move|copy|(?:pon|mueve|copia)l[oa]s?) (?:it |them )?)?(?:to|in|into|a|en) "
    rf"(?:the |la carpeta )?(?P<name>{_NAME})(?: folder)?{_END}"
)
_CALLED = re.compile(rf"{_LEAD}(?:(?:call|name) it|rename it to|llamal[oa]) (?P<name>{_NAME}){_END}")
_SPARED = re.compile(rf"{_LEAD}(?:keep|leave|except|not|conserva|deja|excepto|menos) (?P<names>.+?){_END}")


def revised(request: str, plan: Plan | None, revision: str) -> str:
    """A whole request replaces the old one, "to docs instead" changes a part of it, and anything else is added."""
    if plan and (restated := _restated(plan, revision.strip())):
        return restated
    return revision if wording.is_whole(revision) or not request else f"{request.rstrip('. ')}, {revision}"


def _restated(plan: Plan, revision: str) -> str | None:
    kinds = {(step.action, str(step.args.get("destination", ""))) for step in plan.steps}
    if len(kinds) != 1 or any(step.args.keys() - {"path", "source", "destination"} for step in plan.steps):
        return None
    (action, goal), plain = kinds.pop(), fold(revision)
    paths = [str(step.args.get("source", step.args.get("path"))) for step in plan.steps]
    if action not in {"move", "copy", "delete"} or re.search(r'["“”$]', "".join([*paths, goal])):
        return None
    if spared := _SPARED.fullmatch(plain):
        names = re.split(r",? (?:and|y) |, ", spared["names"])
        fits = [[path for path in paths if name.strip('"') in {fold(path), fold(basename(path))}] for name in names]
        rest = [path for path in paths if [path] not in fits]
        is_clear = rest and all(len(fit) == 1 for fit in fits) and "*" not in "".join(paths)
        return f"{action} {spelled(rest)}{f' to {spelled([goal])}' * bool(goal)}" if is_clear else None
    is_a_renaming = action == "move" and "." in basename(goal) and [dirname(goal)] == [*map(dirname, paths)]
    if found := _CALLED.fullmatch(plain):
        return f"rename {spelled(paths)} to {revision[slice(*found.span('name'))]}" if is_a_renaming else None
    found = _ELSEWHERE.fullmatch(plain)
    if not (found and goal) or (found["verb"] or "").startswith(("mov", "muev") if action == "copy" else "cop"):
        return None
    name = revision[slice(*found.span("name"))]
    verb = "rename" if is_a_renaming and re.fullmatch(r"[^/]+\.[^/]+", name) else action
    return f"{verb} {spelled(paths)} to {name}"
