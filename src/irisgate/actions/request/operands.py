"""The files that a clause acts on."""

import re
from collections.abc import Iterator, Sequence
from glob import escape
from posixpath import basename, dirname, splitext

from irisgate.actions import wording
from irisgate.actions.request import descriptions
from irisgate.actions.request.clauses import INSIDE, NAME, QUOTES, TEXT, Clause
from irisgate.actions.request.destinations import Destination
from irisgate.actions.request.names import Name, fold, words_of

_EVERYTHING = (
    "everything|anything|all|every|each|contents?|files|empty|clear|clean"
    "|todo|todos|todas|contenido|archivos|vacia|limpia"
)
_DEEP = r"sub-?(?:folder|director|dir|carpeta)\w*|recursive\w*|everywhere|anywhere|wherever|(?:whole|entire) project"
_THE_REST = r"(?<!with )(?:the|lo|los|las) (?:rest|others|demas)|(?:every|any)thing else|(?:all|every) other|el resto"
_PIECE = rf"\s+(?:the \w+ )?(?P<piece>{TEXT}+|[^\s,;]*[^\s,;.?!])"
_PATTERNS = {
    rf"\b(?:(?:start|begin)\w* with|prefixed(?: with)?|(?:empiez|empiec|comienz)\w+ (?:por|con)){_PIECE}": "{}*",
    rf"\b(?:end\w* (?:with|in)|terminan? en){_PIECE}": "*{}*",
    rf"\b(?:with|ha(?:s|ve)|con){_PIECE} (?:in (?:the|their|its) (?:file ?)?names?|en el nombre)": "*{}*",
    rf"\b(?:file ?)?names? (?:contain|includ)\w*{_PIECE}": "*{}*",
}
# Words that narrow down no set of files.
_NEUTRAL = re.compile(
    rf"{_EVERYTHING}|{INSIDE}|{_DEEP}|the|my|our|a|an|any|both|other|rest|else|those|these|them|it|its|that|which|whose"
    r"|are|is|there|here|and|with|up|away|over|off|to|s|file|folders?|director(?:y|ies)|dir|whole|entire(?:ly)?|names?"
    r"|extension|ones|two|three|including|please|pls|thanks|for|me|too|also|now|completely|r|f|rf|top|level|root|this"
    r"|along|belongs|whatever|today|trash|they|any(?:more)?|more|longer|can|should|go|i|have|el|la|los|las|mis|lo|que|hay"
    r"|carpeta|archivo|ficheros|dentro|por|favor|y|con|enter[ao]|complet[ao]"
)


# Phrases that narrow nothing down, though one of their words could.
_IDIOMS = re.compile(
    r"\b(?:be \w+ed|the \w+ed file(?![\w ]* \0)|sub\S+ inclu\w+|inclu\w+ (?:\w+ )?sub\w+|(?:al)?though(?= not)"
    r"|what(?:'s| is) in\w*|the original(?![\w ]* \0| \w+s\b))\b"
)


def subjects(clause: Clause, entries: Sequence[str], destination: Destination | None = None) -> list[str] | None:
    """The paths and globs of all that the clause acts on, or None if its words may single out something else."""
    named = _named(clause, entries, destination)
    is_one_of_several = named and len(named) == 1 and named[0] in entries and named[0] not in clause.request
    is_spelled = any(name.exact and name.files and not clause.is_kept(name.start) for name in clause.names)
    if (named is None or is_one_of_several) and not is_spelled:
        described = _described(clause, entries, destination)
        return described if described and (named is None or named[0] in described) else named
    return named


def _named(clause: Clause, entries: Sequence[str], destination: Destination | None) -> list[str] | None:
    def counts(place: int) -> bool:
        return not clause.is_kept(place) and not (destination and destination.start <= place < destination.end)

    names = [name for name in clause.names if counts(name.start)]
    kinds = [(span, kind) for span, kind in kinds_in(clause, entries) if counts(span[0])]
    if any(name.exact and name.files for name in names):
        kinds = [(span, kind) for span, kind in kinds if _in_order(clause, span[0])]
    if clause.says(_THE_REST) and any(name.files for name in names):
        return None  # The file that is named is the one to spare.
    spelled = [(span, kind) for span, kind in kinds if kind[1:].lower() in clause.request[slice(*span)].lower()]
    general = [span for span, _ in kinds if any(other != span and _touch(span, other) for other, _ in spelled)]
    kinds = [(span, kind) for span, kind in kinds if span not in general or (span, kind) in spelled]
    names = [name for name in names if not _is_kind(clause, name, kinds)]
    kinds = [(span, kind) for span, kind in kinds if all(name.start != span[0] for name in names)]
    if kinds or any(name.exact or (name.files and _in_order(clause, name.start)) for name in names):
        names = [name for name in names if name.exact or name.folders or _in_order(clause, name.start)]
    pattern, said = name_pattern(clause)
    names = [name for name in names if not said[0] <= name.start < said[1]]
    if any(len(clause.fitting(name)) > 1 for name in names):
        is_each = len(names) == 1 and names[0].exact and clause.says("all|every|both|todos|todas") and not clause.kept
        return [f"**/{escape(names[0].text)}"] if is_each and not _leftover(clause, [], destination) else None
    paths = [clause.fitting(name)[0] for name in names]
    folders = [path for path in paths if path.endswith("/")]
    singles = [path for path in paths if not path.endswith("/")]
    leftover = _leftover(clause, [said, *general, *(span for span, _ in kinds)], destination)
    is_loose = not (pattern or any(name.exact for name in names)) and leftover - {w for p in paths for w in words_of(p)}
    if not (pattern or kinds) and singles:
        if is_loose:
            return None
        places = [name for name in names if name.folders and clause.follows(name.start, INSIDE)]
        holders = [f for f in folders if any(s.startswith(f) for s in singles) or any(f in n.folders for n in places)]
        if any(f not in holders and not _is_listed(clause, n) for n in names for f in n.folders):
            return None
        return [path.rstrip("/") for path in paths if path not in holders] if _all_listed(clause, names) else None
    place = max(folders, key=len, default="")
    innermost = [f for f in dict.fromkeys(folders) if not any(other != f and other.startswith(f) for other in folders)]
    names = [name for name in names if not name.folders or clause.fitting(name)[0] in innermost]
    if len(leftover) == 1 and not pattern and any(e.startswith(place) and leftover <= words_of(e) for e in entries):
        word = leftover.pop()
        is_plural = clause.find(rf"\b{re.escape(word)} (?:\w+ )?\w+s\b") and not wording.is_vague(word)
        pattern = f"*{word}*" if word.isdigit() or (is_plural and _is_prefix(word, place, entries)) else None
        leftover = set() if pattern else {word}
    if leftover:
        return None
    if pattern or kinds:
        innermost = innermost or [""]
        if len(innermost) > 1 and not all(_is_listed(clause, name) for name in names if name.folders):
            return None
        extensions = dict.fromkeys(kind for _, kind in kinds)
        globs = [_glob(clause, folder, pattern or "*", kind, entries) for folder in innermost for kind in extensions]
        return singles + (globs or [escape(folder) + (pattern or "") for folder in innermost])
    whole = clause.find(rf"{NAME} (?:folder |directory )?(?:and|(?:along )?with|y)\b") or not clause.says(_EVERYTHING)
    emptied = clause.kept or not whole
    if not emptied and any(
        clause.follows(name.start, f"(?<!copy )(?<!copia )(?<!name )(?<!nombre )(?:{INSIDE})") for name in names
    ):
        return []
    return [f"{escape(folder)}*" if emptied else folder.rstrip("/") for folder in innermost]


def _described(clause: Clause, entries: Sequence[str], destination: Destination | None = None) -> list[str]:
    """The files that the order's object describes, unless it takes only some of them."""
    if clause.says("one of|un[oa] de") or clause.find(r"\b(?:only|just|solo)\b", _aside(clause)):
        return []
    spans = [*clause.kept, *([(destination.start, destination.end)] if destination else []), *_links(clause)]
    folded = fold(clause.request)
    places = range(clause.after_verb, _aside(clause))
    phrase = "".join(" " if any(a <= place < b for a, b in spans) else folded[place] for place in places)
    phrase = re.sub(r"\b(?:folder|directory|carpeta|please|over|por favor)\b", "", phrase)
    spared = [folded[a:b] for a, b in clause.kept if not clause.find(r"\b(?:so|because) [^.;]*$", clause.after_verb, a)]
    return descriptions.files_for(phrase, entries, spared)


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
    return len({clause.fitting(name) for name in files}) == 1 or all(_is_listed(clause, name) for name in files)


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
    age = wording.AGE.search(fold(clause.request), clause.start, clause.end)
    spans = [*spans, *clause.kept, *([age.span()] if age else [])]
    spans += _links(clause)
    spans += [idiom.span() for idiom in _IDIOMS.finditer(clause.words)]
    spans += [(destination.start, destination.end)] if destination else []
    return {
        word[0]
        for word in re.compile(r"[^\W_]+").finditer(clause.words, clause.after_verb, _aside(clause))
        if not _NEUTRAL.fullmatch(word[0]) and not any(a <= word.start() < b for a, b in spans)
    }


def _aside(clause: Clause) -> int:
    """Where the order ends, and a reason or a remark begins."""
    found = clause.find(
        r"[;.!?](?:\s|$)|\s[-–—]\s|,? \b(?:because|since|so|while|porque)\b|(?:, | \()(?:i|we|they|it|same)\b",
        clause.after_verb,
    )
    return found.start() if found else clause.end


def _links(clause: Clause) -> list[tuple[int, int]]:
    """The words that lead over to the next clause."""
    found = clause.find(r"(?:\b(?:and|then|after that|afterwards?|plus|y|luego|despues)\b[\s,]*)+$")
    return [found.span()] if found else []


def one_file(clause: Clause, entries: Sequence[str]) -> list[str]:
    """The files that may be the one which a clause reads or edits. Its words for a part of a name count last."""
    files = [name for name in clause.names if name.files or (name.exact and not name.folders)]
    if clause.verb == "look" and not any(name.exact for name in files) and (found := _described(clause, entries)):
        return found
    for keeps in (
        lambda name: bool(name.entries),
        lambda name: name.exact,
        lambda name: clause.follows(name.start, f"{INSIDE}|to|into|onto|on|a|al|(?<={NAME} )(?:and|y)"),
    ):
        files = [name for name in files if keeps(name)] or files
    if files:
        return list(dict.fromkeys(path for name in files for path in clause.fitting(name) if not path.endswith("/")))
    pointed = re.compile(rf"\b(?:the|my|el|la|mi) ((?:[\w{NAME}]+ ?){{1,3}})").finditer(
        clause.words, clause.start, clause.end
    )
    said = {word for found in pointed for word in found[1].split() if len(word) > 3 and not _NEUTRAL.fullmatch(word)}
    scores = {entry: len(words_of(entry) & said) for entry in entries if not entry.endswith("/")}
    return [entry for entry, score in scores.items() if score and score == max(scores.values())]
