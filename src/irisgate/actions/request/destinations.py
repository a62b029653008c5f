"""Where a clause puts something, and the names that it gives to what is new."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from posixpath import basename

from irisgate.actions.request.clauses import INSIDE, NAME, QUOTES, Clause
from irisgate.actions.request.names import NOUNS, Name, fold

_HERE = r"(?:the |this )?(?:top[ -]level|top|root|main|current) ?(?:folder|directory|level)?|here|la raiz|aqui"
UP = "../"
_UP = r"\b(?:up (?:one|a) (?:level|folder|directory)|one level up|to (?:its|the) parent(?: folder| directory)?)\b"
_NAMING = (
    r"(?:(?:a|an|the|my|both|new|sub-?folder|folder|directory|dir|file|called|named|el|la|una?|nuev[oa]|carpeta|archivo"
    r"|llamad[oa]|top-level|name|with|other(?= \0))[,:]?\s+)*"
)
_NEW_NAME = (
    r"(?:(?<=\bcall )|(?<=\bname )|(?<=\brename ))it (?!to |as )"
    r"|\b(?:(?:under |with )?the (?:new )?name(?! of)|con el nombre(?: de)?|que se llame) "
    rf"|(?:(?<={NAME} )|(?<={NAME} folder ))(?:as|como) (?!well\b)"
)
_NO_NAME = "it|there|them|that|this|other|(?:another|its|their|otra)\\b.*|ahi|alli"
_TRAILING = (
    r"\s(?:please|pls|instead|thanks|for me|folder|directory|so|because|since|and|then|with|that|containing|in|inside"
    r"|under|too|as well|except|but|por favor|gracias|y|en|dentro|con|que|menos|salvo)\b"
    r"|[,;:!?]|\s\((?=[^)]*\s)|\.(?:\s|$)|$"
)


@dataclass(frozen=True)
class Destination:
    """The words from `start` to `end` say it."""

    path: str
    start: int
    end: int
    is_folder: bool


def destination_of(clause: Clause, earlier: Sequence[str]) -> Destination | None:
    """`earlier` are the folders that earlier clauses made or filled."""
    names = [name for name in clause.names if not clause.is_kept(name.start)]
    if clause.find(r"\b(?:mv|cp) ") and len(names) > 1:
        return _named(clause, names[-1].start, names[-1].start)
    if up := clause.find(_UP, clause.after_verb):
        return Destination(UP, *up.span(), is_folder=True)
    if arrow := clause.find(r"(?:[-=]>|→)\s*", clause.after_verb):
        return _named(clause, *arrow.span())
    if called := clause.find(_NEW_NAME, clause.after_verb):
        folders = [f for name in names if clause.follows(name.start, "to|into|in|a|en") for f in name.folders]
        named = _named(clause, called.start(), called.end())
        if named and folders and clause.verb != "rename" and not named.is_folder and "/" not in named.path:
            begins = min(name.start for name in names if folders[-1] in name.folders)
            return replace(named, path=folders[-1] + named.path, start=min(begins, named.start))
        return named
    first = clause.find(r"\S", clause.after_verb)
    has_object = clause.find(r"[ae]l[oa]s?$", end=clause.after_verb)  # As in "muévelo a datos".
    start = clause.after_verb if has_object else first.end() + 1 if first else clause.end
    strong = (
        r"(?:be|it) (?:called|named)|to(?! be\b)|into|onto|over(?= \0)|as"
        r"|a(?= (?:la|una?|\0)\b)|a(?= \0)|al|como|por(?! favor)"
    )
    if clause.says(r"(?:renombr|muev|mover|copi|traslad|pasa|lleva)\w+") and not clause.says("to|into|as"):
        strong += "|a"
    for links, which in ((strong, 0), ("in|inside|under|en|dentro de|called|named|llame", -1)):
        found = list(re.compile(rf"\b(?:{links})\s+").finditer(clause.words, start, clause.end))
        found = [link for link in found if not clause.is_kept(link.start()) and not _ends_in_a_verb(clause, link)]
        if clause.verb == "rename" and clause.says("por"):
            found = found[-1:]
        found = [link for link in found if link[0].strip() not in {"called", "named"}] or found
        if found and (named := _named(clause, found[which].start(), found[which].end())):
            return named
    if there := clause.find(r"\b(?:there|in(?:to)? it|to it|ahi|alli)\b", clause.after_verb):
        folders = [folder for name in names for folder in name.folders if clause.follows(name.start, "in|under")]
        if places := [*earlier, *folders]:
            return Destination(places[-1], *_span_of(places[-1], names, there.span()), is_folder=True)
    home = clause.find(r"\b(?:belongs?|go|goes|should be) (?:in|into|under|with)\s+")
    return _named(clause, home.start(), home.end()) if home else None


def further_folders(clause: Clause, first: Destination) -> list[Destination]:
    """Those that are listed after the first, as in "copy it to home and work"."""
    found = [first]
    for name in clause.names:
        is_next = re.fullmatch(r"(?:,|,? and|,? y) (?:the )?", clause.words[found[-1].end : name.start])
        if is_next and len(name.folders) == 1:
            found.append(Destination(name.folders[0], name.start, name.end, is_folder=True))
    return found[1:]


def _span_of(folder: str, names: Sequence[Name], otherwise: tuple[int, int]) -> tuple[int, int]:
    return next(((name.start, name.end) for name in names if folder in name.folders), otherwise)


def _ends_in_a_verb(clause: Clause, link: re.Match[str]) -> bool:
    return clause.find(r"\b(?:needs?|want|like|has|have|ought) $", end=link.start()) is not None


def new_name(clause: Clause) -> Destination | None:
    """The file or folder that a clause creates."""
    called = clause.find(r"\b(?:called|named|llamad[oa])\s+")
    spelled = [name for name in clause.names if name.exact and not name.folders]
    after = [name for name in spelled if clause.follows(name.start, "to|into|in|as|en|como")]
    if called or not spelled:
        start = called.end() if called else clause.after_verb
        is_named = called or clause.says("folder|directory|dir|carpeta|mkdir|touch")
        return _named(clause, start, start + (clause.words[start : start + 1] == " ")) if is_named else None
    name = (after or spelled)[0]
    lead = clause.find(r"\b(?:as|como|file|create|crea)\s+(?=(?:[^\W_]+ ){1,2}$)", end=name.start)
    about_it = rf"\b(?:{NOUNS}|an?|the|my|new|empty|blank|text|una?|el|la|nuevo|vacio|of|for|in|to)\b"
    is_one_name = lead and not clause.find(about_it, lead.end(), name.start)
    return _named(clause, name.start, lead.end() if lead and is_one_name else name.start)


def new_folders(clause: Clause) -> list[str]:
    """One folder, or a list of them, as in "folders a, b and c in docs"."""
    if several := clause.find(
        r"\b(?:folders|directories|carpetas)(?: called| named|:)? (\S+(?:, \S+)*,? (?:and|y) [^\s,;]+)"
    ):
        names = re.split(r",? (?:and|y) |, ", clause.request[slice(*several.span(1))].rstrip(".!?"))
        parent = "".join(
            [folder for name in clause.names if clause.follows(name.start, INSIDE) for folder in name.folders][:1]
        )
        return [parent + name.strip(QUOTES + "/") for name in names]
    made = new_name(clause)
    return [made.path.rstrip("/")] if made and made.is_folder else []


def _named(clause: Clause, start: int, place: int) -> Destination | None:
    """The name that stands at a place, after words such as "a new folder called", and in the folder that follows it."""
    if here := re.compile(rf"(?:{_HERE})\b(?! {NAME}| called| named)").match(clause.words, place, clause.end):
        return Destination("./", start, here.end(), is_folder=True)
    lead = re.compile(_NAMING).match(clause.words, place, clause.end)
    first = lead.end() if lead else place
    trailing = clause.find(_TRAILING, first)
    end = trailing.start() if trailing else clause.end
    names = [name for name in clause.names if first <= name.start < end]
    end = next((name.end for name in names if name.exact), end)
    spelled = clause.find(rf"(?:[^\W_]+ ){{1,8}}{NAME}+(?=\W*$)", first) if clause.verb == "rename" else None
    is_long = spelled and spelled.start() == first and clause.names[-1].exact and not clause.names[-1].entries
    end = spelled.end() if spelled and is_long else end
    text = clause.request[first:end].strip(f"{QUOTES} ")
    if not text or (len(text.split()) > 3 and not is_long) or re.fullmatch(_NO_NAME, fold(text)):
        return None
    known = [folder for name in names if name.text == text for folder in clause.fitting(name) if folder.endswith("/")]
    if len(known) > 1:
        return None
    said = bool(
        clause.find(
            r"\b(?:sub-?folder|folder|directory|dir|carpeta|mkdir)\b",
            clause.start if clause.verb == "write" else start,
            end + 11,
        )
    )
    path = known[0] if known else text
    for name in clause.names:
        if (
            name.folders
            and name.start >= end
            and clause.find(rf"\s+(?:in|inside|under|en|dentro de)\s+{_NAMING}$", end, name.start)
        ):
            path, end = name.folders[0] + basename(text), name.end
            break
    return Destination(path, start, end, bool(known) or text.endswith("/") or (said and "." not in text))
