"""Grounding: a model's plan is held against the request, because two calls to one model share its mistakes.

Invariants:
- Every path and every literal must come from the request, or from an entry of the workspace that the request names.
- What the request says to keep is untouched, and nothing is deleted unless the request asks for a deletion.
- It never mends a plan. It passes it, or gives the question to ask.
"""

import re
from collections.abc import Iterator, Sequence
from posixpath import basename, splitext

from irisgate.actions import wording
from irisgate.actions.grammar import MAX_STEPS
from irisgate.actions.plan import Plan, Resolution, Resolved, Step
from irisgate.actions.request.coverage import omissions
from irisgate.actions.request.listing import Listing, is_said
from irisgate.actions.request.names import words_in
from irisgate.actions.request.outline import is_outlined, outline
from irisgate.actions.request.texts import SWITCHES
from irisgate.actions.wording import is_vague, mentions, names_kind, refers_to, says

_EVERYTHING = "everything|all|every|each|any|empty|clear|clean|contents|files|todo|todos|todas|vac[ií]a|limpia"
_FILTERS = (
    r"(?:newer|larger|bigger|smaller) than|oldest|newest|largest|smallest|empty (?:files|folders)"
    r"|duplicates|(?<=\w )(?<!\ba )(?<!no )(?<!and )(?<!then )(?<!please )(?<!you )(?<!in the )duplicate"
)
_PART_OF_FILE = r"(?:lines?|words?|text(?! files?)|rows?|keys?|l[ií]neas?|palabras?)\b.*\b(?:from|in|of|de|en)"
_ARTICLES = "an?|the|my|our|some|today's|un|una|mi|el|la"
_WRITES = "write|create|make|add|put|append|save|with|escribe|crea|haz|a[nñ]ade(?! a )"
_LITERALS = ("content", "old", "new", "text", "key", "value")


def objection(request: str, plan: Plan, resolution: Resolution, listing: Listing) -> str | None:
    """The question to ask, if the plan does not follow from the request."""
    entries, changes = listing.entries, plan.intent != "read_only"
    if len(slots := outline(request, listing)) > MAX_STEPS:
        return f"That takes more than {MAX_STEPS} steps. Split it, or give a pattern such as bills/gas*.pdf."
    outlined = is_outlined(plan, slots)
    omitted = list(omissions(request, plan, resolution, listing, outlined=outlined))
    request = " ".join(request.split())
    named = wording.named(request, entries)
    doubts: list[str] = []
    for number, (step, resolved) in enumerate(zip(plan.steps, resolution.steps, strict=True)):
        doubts += [] if outlined else _paths(request, step, named, changes)
        doubts += _literals(request, step, listing)
        doubts += [*_action(request, step, outlined), *_kept(request, step, resolved, entries)] if changes else []
        doubts += [f"{resolved.problem} Which file do you mean?"] if resolved.problem and number == 0 else []
    return next(iter(doubts + omitted), None)


def _paths(request: str, step: Step, named: Sequence[str], changes: bool) -> Iterator[str]:
    for argument in ("path", "source", "destination", "name"):
        path = step.args.get(argument)
        if not isinstance(path, str):
            continue
        parts = [part for part in path.split("/") if part not in {"", "."}]
        spelled = "/".join(parts)
        source = str(step.args.get("source", "")).split("/") if argument == "destination" else []
        inherited = source if parts[:1] == source[:1] else source[-1:]
        if not parts:
            given = argument == "destination" or not (changes or is_vague(request))
        elif mentions(request, spelled):
            given = True
        elif spelled in named:
            given = not (changes and is_vague(request))
            if changes and len(rivals := _rivals(request, spelled, named)) > 1:
                yield f"That could be {' or '.join(rivals[:4])}. Which one do you mean?"
        else:
            given = all(part in inherited or _part_given(request, part, changes) for part in parts)
        if not given:
            yield "Which files do you mean, and what should happen to them? Give their names."


def _rivals(request: str, path: str, named: Sequence[str]) -> list[str]:
    """The entries that the request fits as well as it fits this one."""
    folder, _, name = path.rpartition("/")
    if folder and mentions(request, folder.rpartition("/")[2]):
        return [path]
    exact = mentions(request, name)
    names = {entry: entry.rpartition("/")[2] for entry in named}
    return [e for e, n in names.items() if (n == name if exact else n.partition(".")[0] == name.partition(".")[0])]


def _part_given(request: str, part: str, changes: bool) -> bool:
    if mentions(request, part):
        return True
    if not re.search(r"[*?\[]", part) or (changes and is_vague(request)):
        return False
    if pieces := re.findall(r"[^\W_]+", part.casefold()):
        return all(names_kind(request, piece) for piece in pieces)
    return not changes or (says(request, _EVERYTHING) and not says(request, r"start\w*|end\w*|begin\w*|contain\w*"))


def _literals(request: str, step: Step, listing: Listing) -> Iterator[str]:
    text = request.casefold()
    for name in _LITERALS:
        value = step.args.get(name, "")
        if isinstance(value, bool):
            given = re.search(rf"\b(?:{SWITCHES[value]})", text) is not None
        elif name == "key":
            given = all(is_said(part, words_in(request)) for part in str(value).split(".") if part)
            given = given or any(value in keys for keys in listing.keys.values())
        else:
            lines = [" ".join(line.split()) for line in ("null" if value is None else str(value)).splitlines()]
            given = all(re.search(rf"(?<!\w){re.escape(line)}(?!\w)", request) for line in lines if line)
            given = given or (name == "text" and str(value).casefold() in text)
            given = given or (name == "old" and any(value in held for held in listing.phrases.values()))
        if not given:
            yield f"The request does not give the {name} to use. What should it be? Put it in quotes."
    content = str(step.args.get("content", "."))
    describes = re.search(
        rf"\b(?:{_WRITES}) (?=(?:{_ARTICLES}) )(?:\w+ )?{re.escape(content)}",
        request,
        re.I,
    )
    if (content and describes) or not (content or says(request, r"empty|blank|create|make|new|touch|vac[ií]\w|crea")):
        yield "What should be written? Put the text in quotes."


def _action(request: str, step: Step, outlined: bool) -> Iterator[str]:
    if not outlined and not wording.asks_for(request, step.action):
        yield f"The request does not ask to {step.action.replace('_', ' ')}. What should be done?"
    if step.action == "delete" and not outlined and says(request, _PART_OF_FILE):
        yield "Should the whole file go, or only some text in it? Put that text in quotes."
    if step.action in {"delete", "move", "copy"}:
        days = wording.age_in_days(request)
        unexpressed = says(request, _FILTERS) or (days is None and says(request, "older than"))
        if unexpressed or (step.args.get("older_than_days") != days and not (outlined and step.action != "delete")):
            yield "Which files exactly? Give their names. To delete by age, say 'older than 30 days'."


def _kept(request: str, step: Step, resolved: Resolved, listing: Sequence[str]) -> Iterator[str]:
    if step.action not in {"delete", "move"}:
        return
    for clause in wording.kept(request):
        # To keep app.log is not to keep app.log.1.
        spared = [entry.rstrip("/") for entry in listing if refers_to(clause, entry) and not _extends(entry, listing)]
        for path in (target.path for target in resolved.targets):
            inside = [entry for entry in spared if entry == path or entry.startswith(f"{path}/")]
            is_named = mentions(clause, basename(path)) or (refers_to(clause, path) and not _extends(path, listing))
            if inside or is_named or names_kind(clause, path.rpartition(".")[2]):
                yield f"The plan would touch {(inside or [path])[0]}, which should be kept. Name the files instead."


def _extends(path: str, listing: Sequence[str]) -> bool:
    return splitext(path)[1] != "" and splitext(path)[0] in listing
