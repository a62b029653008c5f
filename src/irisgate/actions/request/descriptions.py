"""The files that a phrase describes by words of their paths, as "the two water bills" does.

Invariant: a word that is in no path, such as "blurry", may narrow the set in a way that code cannot see, so it
gives no files.
"""

import re
from collections.abc import Sequence
from posixpath import basename

from irisgate.actions.request.names import NOUNS, fold

_HEAD = re.compile(rf"(?:{NOUNS}|photo|picture|video|recording|foto|imagen)(?:e?s)?")
_COUNTS = {"both": 2, "two": 2, "three": 3, "four": 4, "ambos": 2, "ambas": 2, "dos": 2, "tres": 3, "cuatro": 4}
_SEVERAL = {*_COUNTS, "all", "every", "todos", "todas"}
_FILLER = re.compile("the|my|our|me|that|this|these|those|of|for|from|in|inside|under|out|s|el|la|l[oa]s|mis?|del?|en")
# By itself, each is an opinion about files and no part of their names.
_OPINION = re.compile("old|new|final|copy|copia|backup|extra|important|big|small|viej[oa]|antigu[oa]|nuev[oa]")
_LIST = re.compile(r",? (?:and|y) |, ")


def stems(text: str) -> set[str]:
    """Letters and digits are apart, and plurals and leading zeros gone: "Week 01" and "weeks1" have the same."""
    return {_stem(word) for word in _tokens(text)}


def files_for(phrase: str, entries: Sequence[str], spared: Sequence[str] = ()) -> list[str]:
    """One file for a singular, and all that fit for a plural. `spared` are the phrases that say what to leave."""
    files = [entry for entry in entries if not entry.endswith("/")]
    parts = [part for part in _LIST.split(phrase) if _telling(part)]
    if len(parts) > 1:
        each = [_fitting(part, files) for part in parts]
        return [fits[0] for fits in each] if all(len(fits) == 1 for fits in each) and not spared else []
    words, fits = _tokens(phrase), _fitting(phrase, files)
    own = {word for file in fits for word in _tokens(basename(file))}
    is_plural = any(word in _SEVERAL or (word not in own and _is_plural(word)) for word in words)
    if len(fits) > 1 and not is_plural:
        return []
    for kept in spared:
        marks = {word for word in _telling(kept) if not all(word in stems(file) for file in fits)}
        if not any(marks & stems(file) for file in files):
            return []
        fits = [file for file in fits if not marks & stems(basename(file))]
    return fits if all(_COUNTS.get(word, len(fits)) == len(fits) for word in words) else []


def _fitting(phrase: str, files: Sequence[str]) -> list[str]:
    """Each word must be in the path, and one in the file's own name."""
    said = _telling(phrase)
    if all(map(_OPINION.fullmatch, said)):
        return []
    return [file for file in files if said <= stems(file) and said & stems(basename(file))]


def _telling(phrase: str) -> set[str]:
    words = [word for word in _tokens(phrase) if not (word in _SEVERAL or _FILLER.fullmatch(word))]
    return {_stem(word) for word in words if not _HEAD.fullmatch(word)}


def _tokens(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", fold(text))


def _is_plural(word: str) -> bool:
    return word.endswith("s") and word != _stem(word) and not _FILLER.fullmatch(word)


def _stem(word: str) -> str:
    return re.sub(r"^0+(?=\d)|(?<=\w[dlnr])es?$|(?<=\w\w[^s])s$", "", word)
