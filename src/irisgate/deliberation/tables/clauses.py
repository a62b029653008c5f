"""A claim cut into clauses, each with the rows, columns, figures and comparison that it names."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from irisgate.deliberation.matching import ends
from irisgate.deliberation.tables import vocabulary as v
from irisgate.deliberation.tables.cues import ARTICLES, cue_at
from irisgate.deliberation.tables.grid import Grid
from irisgate.deliberation.tables.mentions import Mention, Word, covered, mentions, split
from irisgate.documents.quantities import Quantity, fold, quantities

_REFERENCE = re.compile(
    r"\b(?:tables?|tabla|figure|fig\.|section|eq\.|rows?|lines?) ?\(?\d+(?:\.\d+)?[a-z]?\b(?: and \d\b)?|\[\w+\]"
    r"|\bp ?[<>=≤] ?0?\.\d+|\bon the other (?:hand|side)\b|\bnot only\b|\bin (?:general|addition)(?=,)"
    r"|\bmore (?:importantly|specifically)\b|^similarly\b|\bat the same time\b"
)
_CITATION = re.compile(r"(?:(?<=al\.)|(?<=al\.,)|(?<=al,)) ?\(?(?:19|20)\d\d[a-z]?|(?<=\()(?:19|20)\d\d[a-z]?(?=\))")
_BOUND_WORDS = v.GLUE | frozenset(
    v.keys("""at least most up no not more less fewer greater higher lower longer larger smaller shorter older
    younger over under above below exceed exceeded exceeding around approximately roughly nearly almost close some
    maximum minimum mas menos como maximo minimo superior inferior mayor menor encima debajo casi cerca alrededor
    aproximadamente""")
)
_BREAKS = frozenset(
    """but while whereas although though however yet despite because since which showing indicating suggesting
    demonstrating therefore thus pero mientras aunque porque""".split()  # noqa: SIM905
)
_CONTINUES = frozenset(["by", "compared", "than", "from", "to", "or", "versus", "vs", "frente", "up", "down"])


class Figure(NamedTuple):
    first: int
    last: int
    quantity: Quantity


@dataclass(slots=True)
class Clause:
    """The words of the claim from `first` up to `last`. `free` are those in no mention, figure or reference."""

    claim: str
    words: list[Word]
    first: int
    last: int
    mentions: list[Mention]
    figures: list[Figure]
    cues: dict[int, v.Cue]
    free: list[int]
    # What the clause before compared with: "A is slower than B, but more accurate".
    rivals: list[Mention] = field(default_factory=list)
    # The operators that the settling took into account.
    used: set[int] = field(default_factory=set)

    def find(self, wanted: Collection[str], start: int = 0, end: int | None = None) -> int | None:
        """The place of the first free word among these."""
        end = self.last if end is None else end
        return next((at for at in self.free if start <= at < end and self.words[at].key in wanted), None)

    def take(self, wanted: Collection[str]) -> bool:
        """Whether one of these words is there. It then counts as understood."""
        found = [at for at in self.free if self.words[at].key in wanted]
        self.used.update(found)
        return bool(found)

    def text(self, at: int) -> str:
        return self.words[at].text if 0 <= at < len(self.words) else ""

    def written(self, first: int, last: int) -> str:
        """The words from `first` up to `last`, as the claim spells them."""
        return self.claim[self.words[first].start : self.words[last - 1].end]

    def before(self, at: int) -> str:
        """The word before this place, articles aside."""
        return self.text(at - 2) if self.text(at - 1) in ("the", "a", "an", "un", *ARTICLES) else self.text(at - 1)

    def named(self, start: int = -1, end: int | None = None) -> list[Mention]:
        """The mentions of rows and columns in a stretch. Those taken over from an earlier clause come first."""
        end = self.last if end is None else end
        return [mention for mention in self.mentions if start <= mention.first < end and mention.axis != "heading"]

    def negated(self) -> bool:
        """Spanish "no" negates a verb, and English "no" a word that compares."""
        earlier = [self.text(at) for at in self.free]
        found = [
            at
            for at in self.free
            if (self.words[at].key in v.NEGATIONS and not (self.text(at) == "nor" and "neither" in earlier))
            or (self.text(at) == "t" and self.text(at - 1).endswith("n"))
            or (self.text(at) == "no" and self._negates(at))
        ]
        self.used.update(found, (at - 1 for at in found if self.text(at) == "t"))
        return bool(found)

    def _negates(self, at: int) -> bool:
        following = self.words[at + 1].key if at + 1 < self.last else ""
        return at + 1 in self.cues or following in v.GLUE - {"one", "other", "item"} | v.STRONGLY or at > self.first + 1


def clauses(claim: str, grid: Grid) -> list[Clause]:
    words, folded = split(claim), fold(claim)
    taken = {at for match in _REFERENCE.finditer(folded) for at in _inside(words, *match.span())}
    stated = [(quantity, _inside(words, quantity.start, quantity.end)) for quantity in quantities(claim)]
    measured = {at for q, inside in stated if q.unit and q.form == "figure" and q.kind != "duration" for at in inside}
    named = mentions(claim, words, grid, taken | measured)
    taken |= {at for match in _CITATION.finditer(folded) for at in _inside(words, *match.span())}
    in_names = covered(named)
    figures = []
    for quantity, inside in stated:
        for part, places in _outside_names(quantity, inside, words, in_names | taken):
            first = places[0]
            if part.bound not in ("exact", "range"):
                while first > max(0, places[0] - 3) and _bounds(words[first - 1]) and first - 1 not in in_names:
                    first -= 1
            figures.append(Figure(first, places[-1] + 1, part))
    taken |= {at for figure in figures for at in range(figure.first, figure.last)}
    taken |= {f.last + 1 for f in figures if words[min(f.last, len(words) - 1)].text in ("or", "o")}
    implied = {m.first for m in named if not m.whole and m.last - m.first == 1 and words[m.first].text in v.CUES}
    free = [at for at in range(len(words)) if at not in taken and (at not in in_names or at in implied)]
    cues = {at: cue for at in free if (cue := cue_at(claim, words, at))}
    whole = Clause(claim, words, 0, len(words), named, figures, cues, free)
    if grid.of_results:
        whole = _as_in_a_paper(whole, grid)
    return [_part(whole, first, last) for first, last in pairwise([*_starts(whole), len(words)])]


def _as_in_a_paper(whole: Clause, grid: Grid) -> Clause:
    """A paper counts and compares much that is not in its table. Such figures and cues become plain words."""
    figures = [figure for figure in whole.figures if _is_a_score(whole, figure)]
    freed = [at for figure in whole.figures if figure not in figures for at in range(figure.first, figure.last)]
    cues = {at: cue for at in whole.cues if (cue := _of_scores(whole, at, grid))}
    return replace(whole, figures=figures, cues=cues, free=sorted([*whole.free, *freed]))


def _is_a_score(whole: Clause, figure: Figure) -> bool:
    quantity, after = figure.quantity, whole.text(figure.last)
    if after in ("out", "times") or whole.text(figure.first - 2) == "out":
        return True
    if quantity.form != "figure" or quantity.days or re.search(r"\d-[a-z]", quantity.text):
        return False
    measured = any(m.axis == "columns" and m.first == figure.last for m in whole.mentions)
    plain = re.fullmatch(r"\d+", quantity.text)
    return not plain or measured or after in ("point", "points") or not after or v.key(after) in v.STOP


def _of_scores(whole: Clause, at: int, grid: Grid) -> v.Cue | None:
    """A cue that is about what the table measures. "Higher performance" is better, whichever way the measure runs."""
    cue, text = whole.cues[at], whole.text(at)
    if cue.kind == "top" and (
        whole.text(at - 1) in ("our", "previous") or whole.before(at) in ("than", "over", "as", "to", "use")
    ):
        return None
    if cue.merit or cue.kind in ("same", "beats"):
        return cue
    reach = range(at, at + 3) if text in ("more", "less", "most", "least", "fewer") else range(at - 8, at + 7)
    if any(m.first in reach and is_measure(whole, m) for m in whole.mentions):
        return cue
    if whole.find(v.RESULTS - {"number"}, reach.start, reach.stop) is not None:
        return cue._replace(merit=True)
    near = any(m.axis == "columns" and m.first in reach for m in whole.mentions)
    sized = any(figure.last in range(at - 1, at + 5) for figure in whole.figures if figure.quantity.form == "figure")
    captioned = whole.find(grid.caption_keys & v.MEASURES, reach.start, reach.stop) is not None
    return cue if near or sized or captioned or text in ("higher", "lower", "highest", "lowest") else None


def is_measure(clause: Clause, mention: Mention) -> bool:
    words = {clause.words[at].key for at in range(mention.first, mention.last)}
    return words <= v.MEASURES | v.RESULTS | {"rate"} or (mention.axis == "columns" and bool(words & v.MEASURES))


def _inside(words: list[Word], start: int, end: int) -> list[int]:
    return [at for at, word in enumerate(words) if word.start < end and word.end > start]


def _bounds(word: Word) -> bool:
    return word.key in _BOUND_WORDS and (word.key not in v.GLUE or word.text in ("than", "over", "to", "de", "a", "at"))


def _outside_names(
    quantity: Quantity, inside: list[int], words: list[Word], taken: set[int]
) -> Iterator[tuple[Quantity, list[int]]]:
    """The figures of a quantity. "From 200 to 180" holds two, and the 2 of "Type 2" is none."""
    before = words[inside[0] - 1].text if inside and inside[0] else ""
    if quantity.upper and (before in ("from", "de", "desde") or not taken.isdisjoint(inside)):
        low, high = ends(quantity)
        yield from _outside_names(low, inside[:1], words, taken)
        yield from _outside_names(high, _inside(words, high.start, high.end), words, taken)
    elif inside and inside[0] not in taken and quantity.form != "label":
        counts_one = quantity.text.lower() == "one" and (before in ("only", "exactly") or quantity.bound != "exact")
        if quantity.form != "loose" or counts_one or quantity.kind == "percent":
            yield quantity, [at for at in inside if at not in taken]


def _starts(whole: Clause) -> list[int]:
    """A clause starts at a word such as "but", and after a comma or "and" where both sides assert something."""
    words = whole.words
    parts = [(m.first, m.last) for m in whole.mentions] + [(figure.first, figure.last) for figure in whole.figures]
    inside = {at for first, last in parts for at in range(first + 1, last)}
    asserting = sorted({*whole.cues, *(figure.first for figure in whole.figures)})
    in_turn = whole.find({"respectively", "respectivament"}) is not None
    hard, soft = {0}, []
    for at, word in enumerate(words):
        if at in inside or not at:
            continue
        excepts = word.text == "but" and whole.find(v.EVERY, at - 4, at) is not None
        stop = re.search(r"\.\s", word.gap) and whole.claim[word.start].isupper()
        if (
            (word.text in _BREAKS and not excepts)
            or ";" in word.gap
            or (stop and whole.text(at - 1) not in ("al", "vs"))
        ):
            hard.add(at)
        elif (word.text in ("and", "y") or re.search("[,:]", word.gap)) and word.text not in _CONTINUES and not in_turn:
            soft.append(at)
    starts = []
    for first, last in pairwise([*sorted(hard), len(words)]):
        starts.append(first)
        cuts = [at for at in soft if first < at < last]
        # In "and in Q2, 150", the place belongs to what follows.
        opening = [cut for cut in cuts if whole.text(cut) in ("and", "y") and whole.text(cut + 1) in v.PLACES]
        cuts = [cut for before, cut in pairwise([first, *cuts]) if before not in opening or whole.text(cut) == "and"]
        for cut, end in pairwise([*cuts, last]):
            if any(starts[-1] <= at < cut for at in asserting) and any(cut <= at < end for at in asserting):
                starts.append(cut)
    return starts


def _part(whole: Clause, first: int, last: int) -> Clause:
    return Clause(
        whole.claim,
        whole.words,
        first,
        last,
        [mention for mention in whole.mentions if first <= mention.first < last],
        [figure for figure in whole.figures if first <= figure.first < last],
        {at: cue for at, cue in whole.cues.items() if first <= at < last},
        [at for at in whole.free if first <= at < last],
    )
