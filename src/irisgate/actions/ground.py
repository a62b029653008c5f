"""Grounding: a model's plan is held against the request, because two calls to one model share its mistakes.

Invariants:
- Every path and every literal must come from the request, or from an entry of the workspace that the request names.
- What the request says to keep is untouched, and nothing is deleted unless the request asks for a deletion.
- It never mends a plan. It passes it, or gives the question to ask.
"""

import re
from collections.abc import Iterator, Sequence

from irisgate.actions.guard import QUOTED
from irisgate.actions.plan import Plan, Resolution, Resolved, Step

_DELETES = (
    r"delet\w*|remov\w*|eras\w*|rm|clean\w*|clear\w*|wip\w*|purg\w*|prun\w*|trash|discard|drop|empty|get rid|throw"
    r"|b[oó]rr\w*|elim[ií]n\w*|quit\w*|limpi\w*|vac[ií]\w*|supr\w*"
)
_ASKS_FOR = {
    "delete": _DELETES,
    "move": r"mov\w*|mv|renam\w*|put|archive|relocate|call|name"
    r"|mu[eé]v\w*|ren[oó]mbr\w*|cambia\w*|pon\w*|pasa\w*|lleva\w*",
    "copy": r"cop\w*|cóp\w*|cp|duplic\w*|back\w*|clone|respald\w*",
}
_NEGATED = r"(?:don't|don’t|do not|never|without|no|sin) (?:\w+ )?"
_KEEP = re.compile(
    r"\b(?:except|excluding|but|keep|keeping|leave|leaving|apart from|other than|not|don['’]t (?:touch|delete|move)"
    r"|excepto|salvo|menos|conserva|deja) (.+?)(?=;|\. |\b(?:then|luego|delete|remove|move|copy|borra|mueve)\b|$)"
)
_VAGUE = re.compile(r"\b(?:stuff|things|junk|whatever|unnecessary|unused|useless|cosas)\b")
_ALL = re.compile(
    r"\b(?:everything|all|every|each|any|empty|clear|clean|contents|files|todo|todos|todas|vac[ií]a|limpia)\b"
)
_PART_OF_FILE = re.compile(r"\b(?:lines?|words?|text|rows?|keys?|l[ií]neas?|palabras?)\b.*\b(?:from|in|of|de|en)\b")
_KINDS = {
    **dict.fromkeys(("jpg", "jpeg", "png", "gif"), "image|photo|picture|imagen|imágene|foto"),
    "md": "markdown",
    "txt": "text|texto",
    "py": "python",
    "js": "javascript",
    "tmp": "temp|temporary|temporale",
    "bak": "backup",
    "yml": "yaml",
    "xlsx": "excel|spreadsheet",
    "docx": "word",
    "sh": "shell",
}
_LITERALS = ("content", "old", "new", "text", "key", "value")
_SWITCHES = {True: "true|on|enable|yes|activa", False: "false|off|disable|no|desactiva"}


def mentions(request: str, name: str) -> bool:
    """Whether a name stands in a request as a whole, and not as a part of a longer one."""
    return re.search(rf"(?<![\w.-]){re.escape(name.casefold())}(?![\w-]|\.\w)", request.casefold()) is not None


def refers_to(request: str, path: str) -> bool:
    """Whether a request names an entry of the workspace, with or without its extension."""
    name = path.rstrip("/").rpartition("/")[2]
    stem = name.rpartition(".")[0] or name
    return any(mentions(request, form) for form in (name, stem, re.sub("[_-]", " ", stem)))


def objection(request: str, plan: Plan, resolution: Resolution, listing: Sequence[str]) -> str | None:
    """The question to ask, if the plan does not follow from the request."""
    request = " ".join(request.split())
    for number, (step, resolved) in enumerate(zip(plan.steps, resolution.steps, strict=True)):
        if number == 0 and resolved.problem:
            return f"{resolved.problem} Which file do you mean?"
        changes = plan.intent != "read_only"
        doubts = [*_paths(request, step, listing, changes), *_literals(request, step)]
        doubts += [*_action(request, step), *_kept(request, step, resolved, listing)] if changes else []
        if doubts:
            return doubts[0]
    return None


def _paths(request: str, step: Step, listing: Sequence[str], changes: bool) -> Iterator[str]:
    for argument in ("path", "source", "destination"):
        path = step.args.get(argument)
        if not isinstance(path, str):
            continue
        parts = [part for part in path.split("/") if part not in {"", "."}]
        spelled = "/".join(parts)
        if mentions(request, spelled) or (not parts and (argument == "destination" or not changes)):
            continue
        known = [entry for entry in listing if refers_to(request, entry)]
        if spelled in [entry.rstrip("/") for entry in known] and not (changes and _VAGUE.search(request.casefold())):
            if changes and len(rivals := _rivals(request, spelled, known)) > 1:
                yield f"That could be {' or '.join(rivals[:4])}. Which one do you mean?"
            continue
        inherited = str(step.args.get("source", "")).split("/") if argument == "destination" else []
        if not parts or not all(part in inherited or _part_given(request, part, changes) for part in parts):
            yield f"The request does not name {path}. Which files do you mean? Give their names."


def _rivals(request: str, path: str, known: Sequence[str]) -> list[str]:
    """The entries that the request fits as well as it fits this one."""
    folder, _, name = path.rpartition("/")
    if folder and mentions(request, folder.rpartition("/")[2]):
        return [path]
    exact = mentions(request, name)
    names = {entry: entry.rstrip("/").rpartition("/")[2] for entry in known}
    return [e for e, n in names.items() if (n == name if exact else n.partition(".")[0] == name.partition(".")[0])]


def _part_given(request: str, part: str, changes: bool) -> bool:
    if mentions(request, part):
        return True
    text = request.casefold()
    if not re.search(r"[*?\[]", part) or (changes and _VAGUE.search(text)):
        return False
    if not (pieces := re.findall(r"[^\W_]+", part.casefold())):
        return not changes or _ALL.search(text) is not None
    # "a.csv" names one file, and so does not stand for all the CSV files.
    return all(
        re.search(rf"(?<!\w)(?<!\w\.)(?:{re.escape(p)}|{_KINDS.get(p, '(?!)')})s?(?![^\W_]|\.\w)", text) for p in pieces
    )


def _literals(request: str, step: Step) -> Iterator[str]:
    text = request.casefold()
    for name in _LITERALS:
        value = step.args.get(name, "")
        if isinstance(value, bool):
            given = re.search(rf"\b(?:{_SWITCHES[value]})", text) is not None
        elif name == "key":
            given = all(part in text or part.replace("_", " ") in text for part in str(value).casefold().split("."))
        else:
            lines = ("null" if value is None else str(value)).splitlines()
            given = all(
                re.search(rf"(?<!\w){re.escape(' '.join(line.split()))}(?!\w)", request)
                for line in lines
                if line.strip()
            )
        if not given:
            yield f"The request does not give the {name} that the plan would use. What should it be? Put it in quotes."
    if (
        step.action == "write_file"
        and not step.args.get("content")
        and not re.search(r"empty|blank|create|touch|vac[ií]|crea", text)
    ):
        yield "What should the file hold? Put the text in quotes."
    for name in ("older_than_days", "larger_than_bytes"):
        if step.args.get(name) is not None and not re.search(r"\d|day|week|month|year|día|semana|mes|año", text):
            yield "The request gives no age or size. Which files do you mean?"
    if step.action == "delete" and re.search(r"\b(?:older|newer|larger|bigger|smaller) than\b", text):
        days = step.args.get("older_than_days")
        if days is None or days != _days(text):
            yield "Which files exactly? Give an age as 'older than 30 days', or name the files."


def _days(request: str) -> int | None:
    age = re.search(r"older than (an?|one|\d+) (day|week|month|year)", request)
    return (
        (int(age[1]) if age[1].isdigit() else 1) * {"day": 1, "week": 7, "month": 30, "year": 365}[age[2]]
        if age
        else None
    )


def _action(request: str, step: Step) -> Iterator[str]:
    text = QUOTED.sub("''", request).casefold()
    if (verbs := _ASKS_FOR.get(step.action)) is None:
        return
    if not re.search(rf"\b(?:{verbs})\b(?!\.\w)", re.sub(rf"\b{_NEGATED}(?:{verbs})\b", "", text)):
        yield f"The request does not ask to {step.action} anything. What should be done?"
    elif step.action == "delete" and _PART_OF_FILE.search(re.sub(r"text files?|\S+\.\w+", "", text)):
        yield "Should the whole file go, or only some text in it? Put that text in quotes."


def _kept(request: str, step: Step, resolved: Resolved, listing: Sequence[str]) -> Iterator[str]:
    if step.action not in {"delete", "move"}:
        return
    for clause in _KEEP.findall(request.casefold()):
        named = [entry.rstrip("/") for entry in listing if refers_to(clause, entry)]
        for target in resolved.targets:
            extension = target.path.rpartition(".")[2]
            inside = [path for path in named if path == target.path or path.startswith(f"{target.path}/")]
            if inside or refers_to(clause, target.path) or _part_given(clause, f"*.{extension}", changes=False):
                kept = (inside or [target.path])[0]
                yield f"The plan would touch {kept}, which should be kept. Name the files to {step.action}."
