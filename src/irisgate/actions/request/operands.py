"""The files that a clause acts on, and where it puts them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from glob import escape
from posixpath import basename, dirname, splitext

from irisgate.actions import wording
from irisgate.actions.request.clauses import NAME, QUOTES, TEXT, Clause
from irisgate.actions.request.names import NOUNS, Name, fold, words_of

_INSIDE = "in|inside|within|from|under|of|out|de|del|en"
_EVERYTHING = (
    "everything|all|every|each|contents?|files|empty|clear|clean|todo|todos|todas|contenido|archivos|vacia|limpia"
)
_DEEP = r"sub-?(?:folder|director|dir|carpeta)\w*|recursive\w*|everywhere|anywhere|wherever|(?:whole|entire) project"
_PIECE = rf"\s+(?:the \w+ )?(?P<piece>{TEXT}+|[^\s,;]*[^\s,;.?!])"
_PATTERNS = {
    rf"\b(?:(?:start|begin)\w* with|prefixed(?: with)?|(?:empiez|empiec|comienz)\w+ (?:por|con)){_PIECE}": "{}*",
    rf"\b(?:end\w* (?:with|in)|terminan? en){_PIECE}": "*{}*",
    rf"\b(?:with|ha(?:s|ve)|con){_PIECE} (?:in (?:the|their|its) (?:file ?)?names?|en el nombre)": "*{}*",
    rf"\b(?:file ?)?names? (?:contain|includ)\w*{_PIECE}": "*{}*",
}
# Words that narrow down no set of files.
_NEUTRAL = re.compile(
    rf"{_EVERYTHING}|{_INSIDE}|{_DEEP}|the|my|our|a|an|any|both|other|rest|else|those|these|them|it|its|that|which|whose"
    r"|are|is|there|here|and|with|up|away|over|off|to|s|file|folders?|director(?:y|ies)|dir|whole|entire(?:ly)?|names?"
    r"|extension|ones|two|three|including|please|pls|thanks|for|me|too|also|now|completely|r|f|rf|top|level|root|this"
    r"|along|belongs|today|trash|they|any(?:more)?|more|longer|can|should|go|i|have|el|la|los|las|mis|lo|que|hay|carpeta|archivo|ficheros|dentro|por|favor|y|con"
)
_HERE = r"(?:the |this )?(?:top[ -]level|top|root|main|current|parent) ?(?:folder|directory|level)?|here|la raiz|aqui"
_NAMING = (
    r"(?:(?:a|an|the|my|new|sub-?folder|folder|directory|dir|file|called|named|el|la|una?|nuev[oa]|carpeta|archivo"
    r"|llamad[oa]|top-level|with|other(?= \0))[,:]?\s+)*"
)
_TRAILING = (
    r"\s(?:please|pls|instead|thanks|for me|folder|directory|so|because|since|and|then|with|that|containing|in|inside"
    r"|under|too|as well|por favor|gracias|y|en|con|que)\b|[,;:!?]|\.(?:\s|$)|$"
)


@dataclass(frozen=True)
class Destination:
    """The words from `start` to `end` say it."""

    path: str
    start: int
    end: int
    is_folder: bool


def fitting(clause: Clause, name: Name) -> tuple[str, ...]:
    """The entries that a name fits, narrowed down by the folders that the clause names. Several leave it unclear."""
    folders = tuple(folder for other in clause.names if other != name for folder in other.folders)
    inside = tuple(entry for entry in name.entries if entry.startswith(folders))
    return (inside if len(name.entries) > 1 else ()) or name.entries or (name.text,)


def subjects(clause: Clause, entries: Sequence[str], destination: Destination | None = None) -> list[str] | None:
    """The paths and globs of all that the clause acts on, or None if its words may single out something else."""

    def counts(place: int) -> bool:
        return not clause.is_kept(place) and not (destination and destination.start <= place < destination.end)

    names = [name for name in clause.names if counts(name.start)]
    kinds = [(span, kind) for span, kind in kinds_in(clause, entries) if counts(span[0])]
    spelled = [(span, kind) for span, kind in kinds if kind[1:].lower() in clause.request[slice(*span)].lower()]
    general = [span for span, _ in kinds if any(other != span and _touch(span, other) for other, _ in spelled)]
    kinds = [(span, kind) for span, kind in kinds if span not in general or (span, kind) in spelled]
    names = [name for name in names if not _is_kind(clause, name, kinds)]
    kinds = [(span, kind) for span, kind in kinds if all(name.start != span[0] for name in names)]
    if kinds or any(name.exact or (name.files and _in_order(clause, name.start)) for name in names):
        names = [name for name in names if name.exact or name.folders or _in_order(clause, name.start)]
    pattern, said = name_pattern(clause)
    names = [name for name in names if not said[0] <= name.start < said[1]]
    if any(len(fitting(clause, name)) > 1 for name in names):
        is_each = len(names) == 1 and names[0].exact and clause.says("all|every|both|todos|todas") and not clause.kept
        return [f"**/{escape(names[0].text)}"] if is_each and not _leftover(clause, [], destination) else None
    paths = [fitting(clause, name)[0] for name in names]
    folders = [path for path in paths if path.endswith("/")]
    singles = [path for path in paths if not path.endswith("/")]
    leftover = _leftover(clause, [said, *general, *(span for span, _ in kinds)], destination)
    is_loose = not (pattern or any(name.exact for name in names)) and leftover - {w for p in paths for w in words_of(p)}
    if is_loose and (described := _described(clause, leftover, names, [kind for _, kind in kinds], entries)):
        return described
    if not (pattern or kinds) and singles:
        if is_loose:
            return None
        places = [name for name in names if name.folders and clause.follows(name.start, _INSIDE)]
        holders = [f for f in folders if any(s.startswith(f) for s in singles) or any(f in n.folders for n in places)]
        if any(f not in holders and not _is_listed(clause, n) for n in names for f in n.folders):
            return None
        return [path.rstrip("/") for path in paths if path not in holders] if _all_listed(clause, names) else None
    place = max(folders, key=len, default="")
    if len(leftover) == 1 and not pattern and any(e.startswith(place) and leftover <= words_of(e) for e in entries):
        word = leftover.pop()
        is_plural = clause.find(rf"\b{re.escape(word)} (?:\w+ )?\w+s\b") and not wording.is_vague(word)
        pattern = f"*{word}*" if word.isdigit() or (is_plural and _is_prefix(word, place, entries)) else None
        leftover = set() if pattern else {word}
    if leftover:
        return None
    if pattern or kinds:
        globs = [_glob(clause, place, pattern or "*", kind, entries) for kind in dict.fromkeys(k for _, k in kinds)]
        return singles + (globs or [escape(place) + (pattern or "")])
    whole = clause.find(rf"{NAME} (?:folder |directory )?(?:and|(?:along )?with|y)\b") or not clause.says(_EVERYTHING)
    emptied = clause.kept or not whole
    if not emptied and any(clause.follows(name.start, f"(?<!copy )(?<!copia )(?:{_INSIDE})") for name in names):
        return []
    return [f"{escape(folder)}*" if emptied else folder.rstrip("/") for folder in folders]


def _described(
    clause: Clause, words: set[str], names: Sequence[Name], kinds: Sequence[str], entries: Sequence[str]
) -> list[str]:
    """The one file whose path holds all the words, as "the old budget" is budget-old.xlsx."""
    said = words.union(*(words_of(name.text) for name in names))
    files = [entry for entry in entries if not entry.endswith("/") and entry.endswith(tuple(kinds) or "")]
    fits = [file for file in files if said <= set().union(*map(words_of, file.split("/")))]
    return fits if len(fits) == 1 and not clause.says(_EVERYTHING) else []


def _touch(one: tuple[int, int], other: tuple[int, int]) -> bool:
    """In "the jpg photos" the one word narrows the other down."""
    return one[1] + 1 == other[0] or other[1] + 1 == one[0]


def _is_prefix(word: str, place: str, entries: Sequence[str]) -> bool:
    """ "The sales files" are a set if there are several, and the word opens each name that holds it."""
    holders = [entry for entry in entries if entry.startswith(place) and word in basename(entry.rstrip("/"))]
    return len(holders) > 1 and all(entry.startswith(place + word) and not entry.endswith("/") for entry in holders)


def _in_order(clause: Clause, place: int) -> bool:
    sentence = clause.find(r"[;.!?](?:\s|$)|$", clause.after_verb)
    return sentence is not None and clause.after_verb <= place < sentence.start()


def _is_listed(clause: Clause, name: Name) -> bool:
    before = clause.follows(name.start, "and|y") or clause.find(rf"{NAME},? $", end=name.start)
    return bool(
        before
        or clause.says("rm")
        or clause.find(rf"(?<={NAME})(?: folder)?(?:,| and| y) ", name.end - 1, name.end + 13)
    )


def _all_listed(clause: Clause, names: Sequence[Name]) -> bool:
    """Several files are all meant only if they stand in a list. Otherwise one of them is background."""
    files = [name for name in names if not name.folders]
    return len({fitting(clause, name) for name in files}) == 1 or all(_is_listed(clause, name) for name in files)


def _is_kind(clause: Clause, name: Name, kinds: Sequence[tuple[tuple[int, int], str]]) -> bool:
    """ ".csv" names no file, and "the tmp files" are not the folder tmp."""
    is_both = any(span[0] == name.start for span, _ in kinds)
    return is_both and (not name.entries or bool(re.match(r" files?\b", clause.words[name.end :])))


def kinds_in(clause: Clause, entries: Sequence[str]) -> Iterator[tuple[tuple[int, int], str]]:
    """Each extension in the workspace that the clause speaks of as a kind, with the place."""
    folded = fold(clause.request)
    for kind in sorted({splitext(entry)[1] for entry in entries if not entry.endswith("/")} - {""}):
        for found in wording.kind_pattern(kind[1:].lower()).finditer(folded, clause.start, clause.end):
            within = [name for name in clause.names if name.start <= found.start() < name.end]
            is_alone = all((name.start, name.end) == found.span() for name in within)
            if is_alone and clause.words[found.start()] != TEXT:
                yield found.span(), kind


def name_pattern(clause: Clause) -> tuple[str | None, tuple[int, int]]:
    """The glob for words such as "that start with x", and their place."""
    for words, pattern in _PATTERNS.items():
        if found := clause.find(words):
            piece = clause.request[slice(*found.span("piece"))].strip(QUOTES)
            return pattern.format(escape(piece)), found.span()
    return None, (0, 0)


def _glob(clause: Clause, place: str, pattern: str, kind: str, entries: Sequence[str]) -> str:
    """It goes into subfolders if the clause says so, or if that is where all such files are."""
    is_near = any(entry.endswith(kind) and dirname(entry) == place.rstrip("/") for entry in entries)
    deep = "**/" if clause.says(_DEEP) or not is_near else ""
    return escape(place) + deep + (pattern[:-1] if pattern.endswith(f"{kind}*") else pattern + kind)


def _leftover(clause: Clause, spans: Sequence[tuple[int, int]], destination: Destination | None) -> set[str]:
    """The words of the order that nothing accounts for, as in "the blurry photos"."""
    aside = clause.find(
        r"[;.!?](?:\s|$)|\s[-–—]\s|,? \b(?:because|since|so|while|porque)\b|, (?:i|we|they|it)\b|$", clause.after_verb
    )
    assert aside is not None
    age = wording.AGE.search(fold(clause.request), clause.start, clause.end)
    spans = [*spans, *clause.kept, *([age.span()] if age else [])]
    spans += [(destination.start, destination.end)] if destination else []
    return {
        word[0]
        for word in re.compile(r"[^\W_]+").finditer(clause.words, clause.after_verb, aside.start())
        if not _NEUTRAL.fullmatch(word[0]) and not any(a <= word.start() < b for a, b in spans)
    }


def destination_of(clause: Clause, earlier: Sequence[str]) -> Destination | None:
    """`earlier` are the folders that earlier clauses made or filled."""
    names = [name for name in clause.names if not clause.is_kept(name.start)]
    if clause.find(r"\b(?:mv|cp) ") and len(names) > 1:
        return _named(clause, names[-1].start, names[-1].start)
    if called := clause.find(r"(?<=\bcall |\bname )it ", clause.after_verb):
        return _named(clause, called.end(), called.end())
    first = clause.find(r"\S", clause.after_verb)
    has_object = clause.find(r"[ae]l[oa]s?$", end=clause.after_verb)  # As in "muévelo a datos".
    start = clause.after_verb if has_object else first.end() + 1 if first else clause.end
    strong = (
        r"(?:be|it) (?:called|named)|to(?! be\b)|into|onto|as|a(?= (?:la|una?|\0)\b)|a(?= \0)|al|como|por(?! favor)"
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
            [folder for name in clause.names if clause.follows(name.start, _INSIDE) for folder in name.folders][:1]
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
    text = clause.request[first:end].strip(f"{QUOTES} ")
    if (
        not text
        or len(text.split()) > 3
        or re.fullmatch("it|there|them|that|this|other|another.*|ahi|alli|otra.*", fold(text))
    ):
        return None
    known = [folder for name in names if name.text == text for folder in fitting(clause, name) if folder.endswith("/")]
    if len(known) > 1:
        return None
    said = bool(
        clause.find(
            r"\b(?:sub-?folder|folder|directory|dir|carpeta|mkdir)\b",
            min(start, clause.after_verb) if clause.verb == "write" else start,
            end + 11,
        )
    )
    path = known[0] if known else text
    for name in clause.names:
        if (
            name.folders
            and name.start >= end
            and clause.find(rf"\s+(?:in|inside|under|en)\s+{_NAMING}$", end, name.start)
        ):
            path, end = name.folders[0] + basename(text), name.end
            break
    return Destination(path, start, end, bool(known) or text.endswith("/") or (said and "." not in text))


def one_file(clause: Clause, entries: Sequence[str]) -> list[str]:
    """The files that may be the one which a clause reads or edits. Its words for a part of a name count last."""
    files = [name for name in clause.names if name.files or (name.exact and not name.folders)]
    for keeps in (
        lambda name: bool(name.entries),
        lambda name: name.exact,
        lambda name: clause.follows(name.start, f"{_INSIDE}|to|into|onto|on|a|al|(?<={NAME} )(?:and|y)"),
    ):
        files = [name for name in files if keeps(name)] or files
    if files:
        return list(dict.fromkeys(path for name in files for path in fitting(clause, name) if not path.endswith("/")))
    pointed = re.compile(rf"\b(?:the|my|el|la|mi) ((?:[\w{NAME}]+ ?){{1,3}})").finditer(
        clause.words, clause.start, clause.end
    )
    said = {word for found in pointed for word in found[1].split() if len(word) > 3 and not _NEUTRAL.fullmatch(word)}
    scores = {entry: len(words_of(entry) & said) for entry in entries if not entry.endswith("/")}
    return [entry for entry, score in scores.items() if score and score == max(scores.values())]
