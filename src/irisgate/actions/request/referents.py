"""Words such as "it" that point outside a message, and the files that they are taken for.

Invariants:
- Only code resolves them, from the record of the turn before. No model sees a conversation's history.
- A word that may point at something in the message itself is left to the planner.
- Where it fits no file or several, the result is a question, never a guess.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from posixpath import dirname

from irisgate.actions.grammar import MAX_STEPS
from irisgate.actions.guard import QUOTED
from irisgate.actions.paths import outermost
from irisgate.actions.request.names import fold, names_in
from irisgate.actions.request.verbs import order
from irisgate.actions.result import ActionRun, Referent
from irisgate.frozen import Frozen, first_few, omitted

_MOST = 2000
_WORDS = 20
_THING = "file|one|folder|document|directory|copy"
_AFTER = r"(?=\s*$|\s*[,.;:!?]| (?:to|into|in|as|over|back|too|and|then|please|now|instead|again|for)\b)"
_POINTING = re.compile(
    rf"(?<![\w./-])(?:(?P<one>it(?!')|(?:that|this|the same) (?:{_THING})(?:{_AFTER}|(?= says?\b))"
    rf"|the (?:new )?(?:file|copy){_AFTER}"
    rf"|(?:that|this){_AFTER}|es[ot]o?{_AFTER}|es(?:e|te|a|ta) (?:archivo|fichero|carpeta|documento))"
    rf"|(?P<many>(?:all |both )of (?:them|those|these)|them(?: all| both)?|(?:those|these) (?:{_THING})s"
    rf"|(?:those|these|both){_AFTER}|es(?:os|tos) (?:archivos|ficheros|documentos))"
    r"|(?P<verb>(?:mueve|copia|borra|elimina|renombra|abre|muestra|lee|pon|mete|pasa|lleva|duplica|quita)(?:me)?)"
    r"l[oa](?P<plural>s)?|(?P<place>(?:in |over )?there(?! (?:is|are|a|any)\b|'s)|ahi|alli))(?![\w/-]|\.\w)"
)
_EMPTY_IT = re.compile(r"\b(?:is|would|isn't) it\b|\bit(?: would| will| is)(?: be)? (?:\w+ )?(?:if|to)\b")
_BREAK = re.compile(r"[,;:.!?](?:\s|$)|[\n&]|\s[-–—]\s|\b(?:and|then|so|but|y|luego|pero)\b")
_NOUN = re.compile(r"\b(?:the|my|our|an?|all|every|el|la|los|las|mis?|una?) \w")
_INTO = re.compile(r"\b(?:to|in|into|inside|from|of|on|overwrite|empty) $")
_OF_A_DOCUMENT = re.compile(
    r"\b(?:it|they|(?:that|this) (?:file|document))(?= (?:says?|mentions?|states?|covers?|talks?|lists?|about)\b)"
    r"|(?:(?<=\bin )|(?<=\baccording to ))(?:it|them|(?:that|this|those|these) (?:file|document)s?)\b"
)


class Focus(Frozen):
    """What the last turn was about. Folders end in `/`. A `pattern` stands for exactly the `many`."""

    one: tuple[str, ...] = ()
    many: tuple[str, ...] = ()
    place: str | None = None
    pattern: str | None = omitted()


@dataclass(frozen=True)
class Resolved:
    words: str
    referents: tuple[Referent, ...] = ()
    question: str | None = None


def focus_of(run: ActionRun) -> Focus | None:
    """Where the files lie now: a change that was not applied has left them where they were."""
    if run.preview is None:
        return None
    changes = [one for one in run.preview.changes if one.kind != "create" or one.type != "folder"]
    if not run.preview.changes:
        return _of_reads(run)
    applied, paths = run.status == "executed", list[str]()
    for change in changes or run.preview.changes[-1:]:
        if change.kind != ("delete" if applied else "create"):
            paths.append(
                ((change.destination or change.path) if applied else change.path) + "/" * (change.type == "folder")
            )
    kept = set(outermost([path.rstrip("/") for path in paths]))
    paths = [path for path in dict.fromkeys(paths) if path.rstrip("/") in kept][:_MOST]
    goals = {dirname(change.destination) for change in changes if change.destination}
    places = goals or {path.rstrip("/") if path.endswith("/") else dirname(path) for path in paths}
    return Focus(one=tuple(paths), many=tuple(paths), place=_folder(places.pop()) if len(places) == 1 else None)


def _of_reads(run: ActionRun) -> Focus | None:
    assert run.preview is not None
    last = [output for output in run.outputs if output.step == run.outputs[-1].step]
    action, place = last[0].action if last else "", None
    if action == "search":
        found = [path for path in run.preview.read if f"\n{path}:" in f"\n{last[0].text}"]
    elif action in {"list_dir", "find_files"}:
        found = [] if last[0].note and "Only the first" in last[0].note else last[0].text.splitlines()
        place = _folder(run.preview.read[0]) if len(run.preview.read) == 1 else None
    elif action in {"read_file", "summarize", "ask"}:
        found = [output.path for output in run.outputs if output.action == action]
    else:
        return None
    is_the_folder = action == "list_dir" and place and place != "./" and len(found) != 1
    return Focus(one=(place or "",) if is_the_folder else tuple(found), many=tuple(found), place=place)


def _folder(path: str) -> str:
    return f"{path.rstrip('/') or '.'}/"


def may_point(message: str) -> bool:
    return any(pattern.search(fold(message)) for pattern in (_POINTING, _OF_A_DOCUMENT))


def in_request(message: str, focus: Focus, entries: Sequence[str]) -> Resolved:
    """The request with names in place of the words. `entries` are those of the workspace that it may name."""
    names = [name for name in names_in(message, entries) if not _POINTING.fullmatch(fold(name.text))]
    plain = QUOTED.sub(lambda quote: "\1" * len(quote[0]), fold(message).replace("’", "'"))
    plain = _EMPTY_IT.sub(lambda found: " " * len(found[0]), plain)
    words, referents, taken = message, list[Referent](), set[str]()
    edits: list[tuple[int, int, str]] = []
    edges = [0, *(edge.end() for edge in _BREAK.finditer(plain))]
    for found in islice(_POINTING.finditer(plain), _WORDS):
        kind = "place" if found["place"] else "many" if found["many"] or found["plural"] else "one"
        start = edges[bisect_right(edges, found.start()) - 1]
        own = plain[start : found.start()]
        # In "copy a.csv into it" the word is no name of a.csv. In "delete a.csv if it is empty" it is.
        reach = start if kind == "place" or _INTO.search(own) else found.start()
        after_a_name = any(name.start < reach for name in names) or _NOUN.search(plain, 0, reach)
        if after_a_name or (edits and start > edits[0][0]) or kind in taken:
            continue
        if any(name.start <= found.start() < name.end for name in names):
            continue
        is_writing = (verb := order(plain[start:])) and verb[0] in {"add", "write", "edit"}
        names_a_file = any(name.files or (name.exact and not name.folders) for name in names)
        if kind != "place" and is_writing and (names_a_file or not _INTO.search(own)):
            continue
        if kind == "place" and (any(name.folders and name.start < found.start() for name in names) or not focus.place):
            continue
        word = f"-{plain[found.end('verb') : found.end()]}" if found["verb"] else message[found.start() : found.end()]
        paths = (focus.place or "",) if kind == "place" else focus.many if kind == "many" else focus.one
        if question := _doubt(word, paths, kind == "many", focus):
            return Resolved(message, question=question)
        edits.append(_edit(found, own, _named(paths, focus)))
        referents.append(Referent(word=word, paths=paths))
        taken.add(kind)
    for start, end, text in reversed(edits):
        words = words[:start] + text + words[end:]
    return Resolved(words, tuple(referents))


def in_question(message: str, focus: Focus) -> Resolved:
    """Only a word that is said to say or hold something is taken for a document."""
    files = tuple(path for path in focus.many if not path.endswith("/"))
    found = _OF_A_DOCUMENT.search(fold(message))
    if not (found and files) or (found[0] in {"it", "them", "they"} and _NOUN.search(fold(message), 0, found.start())):
        return Resolved(message)
    noun = "the documents" if found[0].startswith(("the", "those")) else "the document"
    words = message[: found.start()] + noun + message[found.end() :]
    return Resolved(words, (Referent(word=message[found.start() : found.end()], paths=files),))


def _doubt(word: str, paths: Sequence[str], several: bool, focus: Focus) -> str | None:
    if not paths:
        return f'What do you mean by "{word}"? Name the file.'
    if len(paths) > 1 and not several:
        return f'Which do you mean by "{word}": {first_few(paths, 5)}?'
    if len(paths) > MAX_STEPS and not focus.pattern:
        return f'"{word}" would be {len(paths):,} files. Name them by a pattern, such as logs/*.log.'
    if any(re.search(r"[\"“”]", path) or not path.isprintable() for path in paths):
        return f'"{word}" is a file whose name cannot be quoted. Give a plan for it, or use `iris run`.'
    return None


def _named(paths: Sequence[str], focus: Focus) -> str:
    return focus.pattern if len(paths) > MAX_STEPS and focus.pattern else spelled(paths)


def spelled(paths: Sequence[str]) -> str:
    """`./` keeps a name from being taken for a word, or for a file of that name in a folder. Quotes keep it whole."""
    whole = [path if "/" in path.rstrip("/") or path == "./" or "*" in path else f"./{path}" for path in paths]
    names = [path if re.fullmatch(r"[\w./*-]+", path) else f'"{path}"' for path in whole]
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _edit(found: re.Match[str], before: str, named: str) -> tuple[int, int, str]:
    if found["verb"]:
        return found.start(), found.end(), f"{found['verb']} {named}"
    if found["place"]:
        lead = {"ahi": "a", "alli": "a", "in there": "in"}.get(found["place"], "to")
        return found.start(), found.end(), f"{lead} {named}"
    if calling := re.search(r"\b(?:call|name) $", before):
        return found.start() - len(calling[0]), found.end(), f"rename {named} to"
    return found.start(), found.end(), named
