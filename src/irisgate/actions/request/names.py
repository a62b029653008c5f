"""The places where a request names a file or a folder."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from posixpath import basename, splitext

from irisgate.actions.guard import QUOTED

_SPELLED = re.compile(
    r"""(?<![^\s'"“‘`(,:])(?:[^\s'"“”‘’`,;:()]*(?:[/*]|\.(?=\d?[a-z]))[^\s'"“”‘’`,;:()]*(?<![.?!])|\.\.?(?=\s|$))"""
)
_POINTED = re.compile(r"\b(?:the|that|this|my|our|its|her|his|their|el|la|mi|su|ese|esa) (?=((?:[\w'-]+ ?){1,4}))")
# What people call a file, whatever its name.
NOUNS = "file|list|script|config|settings|doc|document|note|sheet|page|one|version|archivo|fichero|lista|documento"
_AFTER_A_NAME = re.compile(
    r"[,;:.!?]| *$| (?:[-–—'\"“]|(?:to|in|into|on|at|as|from|with|and|so|then|too|is|was|has|says?|can|should|needs?"
    r"|belongs|ended|got|please|pls|up|out|away|over|any|instead|now|while|a|al|en|con|y|por|que)\b)"
)


@dataclass(frozen=True)
class Name:
    """`entries` are those that the text fits. It is `exact` if it is spelled as a path, and is no mere word."""

    start: int
    end: int
    text: str
    entries: tuple[str, ...]
    exact: bool

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(entry for entry in self.entries if not entry.endswith("/"))

    @property
    def folders(self) -> tuple[str, ...]:
        return tuple(entry for entry in self.entries if entry.endswith("/"))


@lru_cache(maxsize=64)
def fold(text: str) -> str:
    """In lower case and without accents. Each character keeps its place."""
    return text.lower() if text.isascii() else "".join(unicodedata.normalize("NFD", c)[0].lower()[0] for c in text)


def words_in(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", fold(text)))


def words_of(entry: str) -> set[str]:
    return words_in(splitext(basename(unicodedata.normalize("NFC", entry).rstrip("/")))[0])


def names_in(request: str, entries: Sequence[str]) -> list[Name]:
    """Of names that overlap, the longest counts. A quotation is a name only as a whole."""
    folded, quotes = fold(request), [quote.span() for quote in QUOTED.finditer(request)]
    found: dict[tuple[int, int], dict[str, int]] = {spelled.span(): {} for spelled in _SPELLED.finditer(folded)}
    found |= {(a + 1, b - 1): {} for a, b in quotes if re.fullmatch(r".+\.\d?[a-z]\w*", folded[a + 1 : b - 1])}
    for entry in entries:
        for rank, form in _forms(entry):
            for match in re.finditer(rf"(?<![\w./-]){re.escape(form)}/?(?![\w/-]|\.\w)", folded):
                same_case = request[match.start() : match.end()] in entry
                found.setdefault(match.span(), {}).setdefault(entry, 2 * rank + (not same_case))
    for span, entry in _descriptions(folded, entries):
        found.setdefault(span, {entry: 0})
    names: list[Name] = []
    for (start, end), ranks in sorted(found.items(), key=lambda item: item[0][0] - item[0][1]):
        in_a_text = any(a <= start < b and (start, end) != (a + 1, b - 1) for a, b in quotes)
        if not in_a_text and all(end <= name.start or name.end <= start for name in names):
            text, best = request[start:end], [entry for entry, rank in ranks.items() if rank == min(ranks.values())]
            names.append(Name(start, end, text, tuple(best), bool(re.search(r"[./*]", text))))
    return sorted(names, key=lambda name: name.start)


def _descriptions(folded: str, entries: Sequence[str]) -> Iterator[tuple[tuple[int, int], str]]:
    """Phrases that fit one file alone, as "the water notice" does notices/water shutoff.txt."""
    files = [entry for entry in entries if not entry.endswith("/")]
    for pointed in _POINTED.finditer(folded):
        for word in re.compile(r"\S+").finditer(folded, *pointed.span(1)):
            said = set(folded[pointed.end() : word.end()].replace("'s", "").replace("-", "").split())
            fits = [file for file in files if _fits(said, file)] if _AFTER_A_NAME.match(folded, word.end()) else []
            if len(fits := [file for file in fits if words_of(file) <= said] or fits) == 1:
                yield (pointed.end(), word.end()), fits[0]


def _fits(said: set[str], file: str) -> bool:
    """Each word must be in the path, and one that is no mere noun in the file's own name."""
    own, all_words = (
        words | {word.removesuffix("s") for word in words} for words in (words_of(file), words_in(splitext(file)[0]))
    )
    telling = {word for word in said if not re.fullmatch(NOUNS, word)}
    return telling <= all_words and not own.isdisjoint(said if telling else ())


def _forms(entry: str) -> Iterator[tuple[int, str]]:
    """A bare name is no surer to mean the entry at the top than one of that name in a folder."""
    path = fold(unicodedata.normalize("NFC", entry)).rstrip("/")
    parts = path.split("/")
    yield 0, f"./{path}"
    yield from ((int(start > 0 or len(parts) == 1), "/".join(parts[start:])) for start in range(len(parts)))
    stem = parts[-1] if entry.endswith("/") else splitext(parts[-1])[0]
    if len(stem) > 1:
        yield from ((2, form) for form in (stem, re.sub("[_-]", " ", stem)))
