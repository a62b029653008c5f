"""Splitting a request into the things that it asks for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from irisgate.actions.guard import QUOTED
from irisgate.actions.request.names import Name, fold, names_in
from irisgate.actions.request.verbs import UNWANTED, Verb, order, side_wish, wish

NAME, TEXT = "\0", "\1"
QUOTES = "'\"“”‘’`«»"
INSIDE = "in|inside|within|from|under|of|out|de|del|en"
PRONOUN = (
    r"\b(?:it|them|those|these|both|there|(?:the|that) (?:copy|duplicate|new one|(?:\w+ed )?file|original)|la copia"
    r"|\w{3,}[ae]l[oa]s?)\b"
)

_BREAK = re.compile(
    r"(?:(?:^|(?<=\s))\d\)\s|[,;:.!?](?:\s|$)|\n|\s[-–—]\s|&&"
    r"|\b(?:and|then|after that|afterwards?|plus|so|but|y|luego|despues|pero)\b)[\s,]*"
)
_KEEP = re.compile(
    r"\b(?:except|with the exception of|save for|aside from|besides|excluding|sparing|without \w+ing|but|pero"
    r"|keep(?:ing)?|leav(?:e|ing)|apart from|other than|not|(?:is|are)n't|don't \w+|excepto|salvo|menos|conserva|deja"
    r"|no \w+es|no sean?)\b.*?(?=[;.!?](?:\s|$)|$)"
)
_GRAMMAR = re.compile("tod[oa]s?|all|everything|else|keep|leave|save|except|only|not|both|first|then|here")
_GENERAL_NOUN = re.compile("rest|resto|others?|demas|end|files?|archivos?|texto?|lines?|words?|contents?")
_LINK = r"\b(?:to|with|into|as|por|a)\b"


@dataclass(frozen=True)
class Clause:
    """A part of `request`. `words` is all of that, folded, with names and quotations blanked out.

    The order itself runs from `after_verb` to `stop`. The rest of the clause is background.
    """

    request: str
    words: str
    verb: Verb
    start: int
    after_verb: int
    stop: int
    end: int
    names: tuple[Name, ...]
    kept: tuple[tuple[int, int], ...] = ()

    def find(self, pattern: str, start: int | None = None, end: int | None = None) -> re.Match[str] | None:
        span = self.start if start is None else start, self.end if end is None else end
        return re.compile(pattern).search(self.words, *span)

    def says(self, words: str) -> bool:
        return self.find(rf"\b(?:{words})\b") is not None

    def follows(self, place: int, words: str) -> bool:
        """Whether one of the words leads to this place, with at most an article or a noun such as "file" between."""
        between = r"both|the|my|our|a|an|new|file|folder|called|named|el|la|los|las|mi|un|una|archivo|carpeta"
        return self.find(rf"\b(?:{words})\s+(?:(?:{between})\s+)*{TEXT}?$", end=place) is not None

    def part(self, start: int) -> "Clause":
        names = tuple(name for name in self.names if name.start >= start)
        return replace(self, start=start, after_verb=start, names=names)

    def fitting(self, name: Name) -> tuple[str, ...]:
        """The entries that a name fits, within the folders that the clause names. Several leave it unclear."""
        folders = tuple(folder for other in self.names if other != name for folder in other.folders)
        inside = tuple(entry for entry in name.entries if entry.startswith(folders))
        return (inside if len(name.entries) > 1 else ()) or name.entries or (name.text,)

    def is_kept(self, place: int) -> bool:
        return any(start <= place < end for start, end in self.kept)

    @property
    def sides(self) -> list[Verb]:
        """The other changes that the background asks for."""
        parts = [
            *_BREAK.split(self.words[self.start : _opening(self)]),
            *_BREAK.split(self.words[self.stop : self.end]),
        ]
        return [verb for part in parts if (verb := side_wish(part)) and verb != self.verb]

    @property
    def quotes(self) -> list[str]:
        return [quote[0][1:-1] for quote in QUOTED.finditer(self.request, self.start, self.end)]


def clauses(request: str, entries: Sequence[str]) -> list[Clause]:
    """None are found in a request without a verb that is known."""
    names, words = _words(request, entries)
    found = list(_orders(request, words))
    if not found and (unwanted := UNWANTED.search(words)):
        found = [Clause(request, words, "delete", 0, unwanted.end(), len(words), 0, ())]
    elif not found and (verb := wish(words)):
        pronoun = re.search(r"(?:, |\. |so )(?=it \w+ (?:go\b|with\b|in\b|under\b))", words)
        found = [Clause(request, words, verb, 0, pronoun.end() if pronoun else 0, len(words), 0, ())]
    elif found and (verb := _wish_before(found[0])):
        found.insert(0, Clause(request, words, verb, 0, 0, found[0].start, 0, ()))
    starts = [0, *(clause.start for clause in found[1:]), len(words)]
    spans = zip(found, starts, starts[1:], strict=False)
    return _in_order([_completed(replace(clause, start=start, end=end), names) for clause, start, end in spans])


def undivided(request: str, entries: Sequence[str]) -> Clause:
    """A request in which no order is found, for what can be checked all the same."""
    names, words = _words(request, entries)
    return _completed(Clause(request, words, "move", 0, 0, len(words), len(words), ()), names)


def _words(request: str, entries: Sequence[str]) -> tuple[list[Name], str]:
    plain = fold(request).replace("’", "'")
    names = [n for n in names_in(request, entries) if n.exact or not (_is_verb(plain, n) or _is_grammar(plain, n))]
    words = _blanked(plain, [(TEXT, *quote.span()) for quote in QUOTED.finditer(request)])
    return names, _blanked(words, [(NAME, name.start, name.end) for name in names])


def _in_order(found: list[Clause]) -> list[Clause]:
    """In "before you delete a, copy it" and in "delete a, but first copy it", the copy comes first."""
    for place, (one, other) in enumerate(pairwise(found)):
        comes_first = other.find(r"\b(?:but first|before that|pero (?:antes|primero))\b", one.stop, other.after_verb)
        if comes_first or one.find(r"\bbefore you\b", end=one.after_verb):
            return [*found[:place], other, one, *found[place + 2 :]]
    return found


def _is_verb(plain: str, name: Name) -> bool:
    """A file called list.txt does not make a name of the word in "list the logs"."""
    start = max([0, *(found.end() for found in _BREAK.finditer(plain, 0, name.start))])
    opening = order(plain[start:])
    ends = (
        opening
        and re.fullmatch("(?: of| de)?", plain[name.end : start + opening[1]])
        and start + opening[1] >= name.end
    )
    return bool(ends and re.match(r" (?!and\b|is\b)\S", plain[name.end :]))


def _is_grammar(plain: str, name: Name) -> bool:
    """Nor does todo.md make a name of the word in "borra todo", unless that is used as one."""
    word, before = plain[name.start : name.end], plain[: name.start]
    leads = "folder|carpeta|archivo|called|named|to|into|in|on|from|off"
    leads += "" if _GENERAL_NOUN.fullmatch(word) else "|the|my|our|el|la|mi"
    is_used = re.search(rf"(?:\b(?:{leads}) |[{QUOTES}])$", before) or (
        re.match(" (?:file|list|folder|directory)\\b", plain[name.end :]) and word != "other"
    )
    is_an_adjective = re.match(r"(?:old|new) (?:files?|lines?)\b", plain[name.start :])
    is_a_particle = re.search(r"\b(?:clear|clean|wipe|throw|take|empty) out$", plain[: name.end])
    return bool(
        is_an_adjective
        or is_a_particle
        or ((_GRAMMAR.fullmatch(word) or _GENERAL_NOUN.fullmatch(word)) and not is_used)
    )


def _blanked(text: str, spans: Sequence[tuple[str, int, int]]) -> str:
    for mark, start, end in spans:
        text = text[:start] + mark * (end - start) + text[end:]
    return text


def _orders(request: str, words: str) -> Iterator[Clause]:
    """A later verb needs something to act on. A part without a verb can share one: "move a to b, and c to d"."""
    edges = [0, *(place for found in _BREAK.finditer(words) for place in found.span()), len(words)]
    last: Clause | None = None
    for start, stop in zip(edges[::2], edges[1::2], strict=True):
        part = words[start:stop]
        if part.startswith("take ") and re.match(r",? ?and (?:then )?(?:put|move) ", words[stop:]):
            continue
        if re.search(rf"\b(?:add|append|line|row|entry|linea|anade)\b[^:]*{NAME}: $", words[:start]):
            continue  # What follows is the text to add.
        if opening := order(part):
            has_object = re.search(
                rf"[{NAME}{TEXT}]|{PRONOUN}|\b(?:files?|folders?|all|her|him|carpeta)\b|{_LINK}", part
            )
            if last is None or has_object or opening[0] in {"other", "delete", "edit"}:
                yield (last := Clause(request, words, opening[0], start, start + opening[1], stop, stop, ()))
        elif last and last.verb not in {"look", "delete", "other"} and _shares_verb(last, start, part):
            yield (last := replace(last, start=start, after_verb=start, stop=stop, end=stop))


def _shares_verb(last: Clause, start: int, part: str) -> bool:
    joined = re.fullmatch(r"[\s,]*(?:and|y)?[\s,]*", last.words[last.stop : start])
    shape = re.fullmatch(rf"(?!(?:i|we|it|they|so)\b)(?:\S+ ){{1,3}}{_LINK} .+", part)
    is_a_value = re.fullmatch(r"(?:\S+ ){1,3}(?:[\d.]+|true|false) ?", part) and last.find(r"\bmake the\b")
    return bool(joined and (is_a_value or (shape and last.find(_LINK, last.after_verb))))


def _wish_before(first: Clause) -> Verb | None:
    """What comes before "then", or is a need before "and", is a step, even if it is not worded as an order."""
    is_a_step = first.find(r"\b(?:then|luego|(?:needs?|want|should|must)\b.* and)[\s,]*$", 0, first.start)
    return wish(first.words[: first.start]) if is_a_step else None


def _completed(clause: Clause, names: Sequence[Name]) -> Clause:
    """What is to be kept runs to the end of its sentence, or to the order."""
    sides = ((clause.start, _opening(clause)), (clause.after_verb, clause.end))
    spares = clause.verb in {"delete", "move", "copy"}
    kept = tuple(found.span() for side in sides for found in _KEEP.finditer(clause.words, *side) if spares)
    return replace(clause, names=tuple(name for name in names if clause.start <= name.start < clause.end), kept=kept)


def _opening(clause: Clause) -> int:
    return max([clause.start, *(found.start() for found in _BREAK.finditer(clause.words, 0, clause.after_verb))])
