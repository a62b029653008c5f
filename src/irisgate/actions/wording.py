"""What the words of a request show, in English or Spanish: the actions it asks for, the names it gives, what it spares.

Invariants:
- It reads only the request and the names that it is given.
- Quoted text and file names are not words of the request: `delete.txt` asks for no deletion.
"""

import re
import unicodedata
from collections.abc import Sequence

from irisgate.actions.guard import QUOTED
from irisgate.actions.request.names import fold, names_in

_VERBS = {
    "delete": (
        r"delet\w*|remov\w*|eras\w*|rm|clean\w*|clear\w*|wip\w*|purg\w*|prun\w*|trash|discard|drop|empty|get rid"
        r"|thrown?|bin (?:it|them|the)|toss|chuck|ditch|nuke|scrap|(?:can|must|should) go(?! (?:in|to|into|under)\b)"
        r"|destroy|lose|in the (?:bin|trash)|basura|deshaz\w*|desech\w*"
        r"|b[oó]rr\w*|elim[ií]n\w*|quit\w*|limpi\w*|vac[ií]\w*|supr\w*"
    ),
    "move": (
        r"mov\w*|mv|renam\w*|put|archive|relocate|place|name of|send|shift|transfer|belongs?|call it"
        r"|end up|park"
        r"|be (?:called|named)|go(?:es)? (?:in|to|into|under)|traslad\w*|m[eé]te\w*"
        r"|mu[eé]v\w*|ren[oó]mbr\w*|el nombre|pon\w*|pasa\w*|lleva\w*"
    ),
    "copy": r"cop\w*|cóp\w*|cp|duplic\w*|back\w*|clone|respald\w*",
    "write_file": (
        r"(?:over|re)?writ\w*|creat\w*|mak\w*|sav\w*|touch|echo|new|start|put|empty|blank|contents?|holding|containing"
        r"|saying|(?:need|want|like) an?|crea\w*|\w*escrib\w*|guarda\w*|haz|nuev[oa]|pon\w*"
    ),
    "replace_text": (
        r"replac\w*|chang\w*|swap|substitut\w*|fix|correct\w*|updat\w*|edit|set|remov\w*|delet\w*|instead"
        r"|in place of|should (?:be|say|read)|make .* say|switch|rename(?= .* in )|reempla\w*|c[aá]mbi\w*"
        r"|becomes?|ought to|strike|take .* (?:out|off)|place of|debe\w*|sustit\w*|corrig\w*|quit\w*"
    ),
}
_OTHER_VERBS = "write|create|make|add|append|show|list|find|search|read|escribe|crea|añade|muestra|busca"
_NEGATED = r"(?:don't|don’t|do not|never|without|rather than|instead of|no|sin) (?:\w+ )?"
_KEEP = re.compile(
    r"\b(?:except|with the exception of|save for|aside from|besides|excluding|sparing|but|keep|keeping|leave|leaving"
    r"|apart from|other than|not(?! need| want)|don['’]t (?:touch|delete|move)"
    rf"|excepto|salvo|menos|conserva|deja) (\S.*?)(?=;|\. |\b(?:then|luego|move|copy|mueve|{_VERBS['delete']})\b|$)"
)
AGE = re.compile(
    r"(?:older than|more than|over|mas de) (an?|one|una?|\d+) (day|dia|week|semana|month|mes|year|ano)\w*(?: old)?"
)
_DAYS = {"day": 1, "dia": 1, "week": 7, "semana": 7, "month": 30, "mes": 30, "year": 365, "ano": 365}
_SIZE = re.compile(r"(?:larger|bigger|more|over|más de)\D{0,6}(\d+(?:\.\d+)?) ?([kmg]?)(?:b|bytes)\b")
_KINDS = {
    **dict.fromkeys(("jpg", "jpeg", "png", "gif"), "image|photo|picture|imagen|imagene|foto"),
    "md": "markdown",
    "txt": "text(?= files)|texto(?<=de texto)",
    "py": "python",
    "js": "javascript",
    "tmp": "temp|temporary|temporale",
    "bak": "backup",
    "yml": "yaml",
    "xlsx": "excel|spreadsheet",
    "docx": "word(?= (?:doc|file))",
    "sh": "shell",
}
_PATH = re.compile(r"[^\s'\"“”‘’`,;:()]*[./][^\s'\"“”‘’`,;:()]*[\w/*]")


def says(request: str, words: str) -> bool:
    """Whether one of the words, given as a pattern, is among the request's own."""
    return re.search(rf"\b(?:{words})\b", _own_words(request)) is not None


def asks_for(request: str, action: str) -> bool:
    """False only for an action that needs a word which the request lacks, or negates."""
    if (verbs := _VERBS.get(action)) is None:
        return True
    return re.search(rf"\b(?:{verbs})\b", re.sub(rf"\b{_NEGATED}(?:{verbs})\b", "", _own_words(request))) is not None


def is_whole(revision: str) -> bool:
    """Whether a revision is a request by itself, as "but keep a.log" and "copy it too" are not."""
    first = revision.split()[0]
    opens = any(asks_for(first, action) for action in _VERBS) or says(first, _OTHER_VERBS)
    return opens and not says(revision, "it|them|that|those|too|also|as well|también")


def is_vague(request: str) -> bool:
    return says(request, "stuff|things|junk|whatever|unnecessary|unused|useless|cosas")


def mentions(request: str, name: str) -> bool:
    """Whether a name stands in a request as a whole, and not as a part of a longer one."""
    return re.search(rf"(?<![\w.-]){re.escape(fold(name))}(?![\w-]|\.\w)", fold(request)) is not None


def refers_to(request: str, path: str) -> bool:
    """Whether a request names an entry of the workspace, with or without its extension."""
    name = unicodedata.normalize("NFC", path).rstrip("/").rpartition("/")[2]
    stem = name.rpartition(".")[0] or name
    forms = {name, stem, re.sub("[_-]", " ", stem)} if len(stem) > 1 else {name}
    return any(fold(form) in fold(request) and mentions(request, form) for form in forms)


def named(request: str, entries: Sequence[str]) -> list[str]:
    """The entries that a request names or describes, without the `/` of folders."""
    described = {entry for name in names_in(request, entries) for entry in name.entries}
    return [entry.rstrip("/") for entry in entries if entry in described or refers_to(request, entry)]


def names_kind(request: str, piece: str) -> bool:
    """Whether a request speaks of such files as a kind. "a.csv" names one file, and not all the CSV files."""
    return kind_pattern(piece).search(fold(request)) is not None


def kind_pattern(piece: str) -> re.Pattern[str]:
    forms = "|".join([re.escape(fold(piece)), *([_KINDS[piece]] if piece in _KINDS else [])])
    return re.compile(rf"(?<![\w.])\.?(?:{forms})s?(?![^\W_]|\.\w|/)")


def spelled_paths(request: str) -> list[str]:
    """What looks like a path, and all that is quoted."""
    return [*_PATH.findall(request), *quoted(request)]


def quoted(request: str) -> list[str]:
    return [text[1:-1] for text in QUOTED.findall(request) if text[1:-1]]


def kept(request: str) -> list[str]:
    """The clauses that say what to spare."""
    return [clause for clause in _KEEP.findall(request.casefold()) if not asks_for(clause.split()[0], "delete")]


def age_in_days(request: str) -> int | None:
    age = AGE.search(fold(request))
    return (int(age[1]) if age[1].isdigit() else 1) * _DAYS[age[2]] if age else None


def size_in_bytes(request: str) -> int | None:
    size = _SIZE.search(request.casefold())
    return int(float(size[1]) * 1000 ** " kmg".index(size[2] or " ")) if size else None


def _own_words(request: str) -> str:
    return _PATH.sub("''", QUOTED.sub("''", request)).casefold()
