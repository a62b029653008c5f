"""Which words of a claim name which rows and columns."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from irisgate.deliberation.tables import vocabulary as v
from irisgate.deliberation.tables.grid import Grid
from irisgate.documents.dates import MONTH_NUMBERS, Day, dates
from irisgate.documents.numbers import MONTHS
from irisgate.documents.quantities import fold

_LONGEST_NAME = 12
_YEAR = re.compile(r"(?:19|20)\d\d")
_ASIDE = re.compile(r" ?[(\[][^()\[\]]*[)\]]")
_PAYS = ("pays", "pay", "paid", "paga", "pago")
_YES = ("yes", "si", "true", "✓", "✔", "√")
_ORDINALS = {"first": 1, "primer": 1, "second": 2, "segundo": 2, "third": 3, "tercer": 3, "fourth": 4, "cuarto": 4}
_QUARTER = re.compile(rf"\b({'|'.join(_ORDINALS)})[ -](?:quarter|trimestre)\b")


class Word(NamedTuple):
    """`gap` is what stands between this word and the one before."""

    start: int
    end: int
    text: str
    key: str
    gap: str


@dataclass(slots=True)
class Mention:
    """The words from `first` up to `last`. They name `rows`, by what these hold in one column, or name `columns`.

    A "heading" is the header of a column of names. A mention is `loose` where it rests on a likeness or a convention.
    """

    first: int
    last: int
    axis: Literal["rows", "columns", "heading"]
    members: frozenset[int]
    column: int = -1
    loose: bool = False
    whole: bool = True
    guessed: bool = False
    elsewhere: dict[int, frozenset[int]] = field(default_factory=dict)


def covered(named: Iterable[Mention]) -> set[int]:
    """The places of their words."""
    return {at for mention in named for at in range(mention.first, mention.last)}


def split(claim: str) -> list[Word]:
    folded, found, end = fold(claim), [], 0
    for match in v.WORD.finditer(folded):
        found.append(Word(*match.span(), match[0], v.key(match[0]), folded[end : match.start()]))
        end = match.end()
    return found


def mentions(claim: str, words: list[Word], grid: Grid, taken: set[int]) -> list[Mention]:
    """In the order of the claim. The longest match wins, and a whole name wins over part of one."""
    spans = _spans(claim, words)
    hits: dict[tuple[int, int], list[tuple[int, int, list[int] | None]]] = defaultdict(list)
    for name, column, rows in _names(grid):
        for spelling, rank in _parts(name):
            for span in spans.get(spelling, ()):
                hits[span].append((rank, column, rows))
    found, taken = [], set(taken)
    for first, last in sorted(hits, key=lambda span: (span[0] - span[1], span[0])):
        rank = max(hit[0] for hit in hits[first, last])
        if taken.isdisjoint(range(first, last)) and _is_telling(claim, words[first:last], whole=rank >= 2):
            # Part of a header stands for every column that has it, and part of a name for those that begin with it.
            best = [hit for hit in hits[first, last] if hit[0] == rank or (rank < 2 and hit[2] is None)]
            found.append(_mention(first, last, best, grid, whole=rank >= 2))
            taken.update(range(first, last))
    if grid.of_results:
        found += _initials(words, grid, taken)
    for mention in found:
        # In "paid a deposit", the verb implies no other column.
        at = mention.first - 2
        if mention.axis == "columns" and at >= 0 and words[at].text in _PAYS and taken.isdisjoint((at, at + 1)):
            mention.first = at if words[at + 1].key in v.STOP else mention.first
            taken.update(range(mention.first, mention.last))
    found += _likenesses(claim, words, grid, taken)
    if grid.of_results:
        found += _own(words, grid, found)
    return sorted(found, key=lambda mention: mention.first)


def _spans(claim: str, words: list[Word]) -> dict[str, list[tuple[int, int]]]:
    """Each run of words without its spaces, so that BLEU-4 finds BLEU4. Dates and quarters have a second spelling."""
    spans = defaultdict(list)
    for first in range(len(words)):
        for last in range(first + 1, min(len(words), first + _LONGEST_NAME) + 1):
            spans["".join(word.key for word in words[first:last])].append((first, last))
    folded = fold(claim)
    others = [(start, end, _spelled(day)) for start, end, days, _ in dates(folded, claim) for day in days]
    others += [(*match.span(), f"{q}{_ORDINALS[match[1]]}") for match in _QUARTER.finditer(folded) for q in "qt"]
    for start, end, spelling in others:
        inside = [at for at, word in enumerate(words) if start <= word.start < end]
        if inside and (span := (inside[0], inside[-1] + 1)) not in spans[joined := "".join(v.keys(spelling))]:
            spans[joined].append(span)
    return spans


def _spelled(day: Day) -> str:
    return f"{day.day or ''} {MONTHS[day.month - 1] if day.month else ''} {day.year or ''}"


def _names(grid: Grid) -> Iterator[tuple[str, int, list[int] | None]]:
    """Each spelling of a header, and each spelling of a name with the rows that have it."""
    for column, header in enumerate(grid.headers):
        for spelling in _spellings(header):
            yield spelling, column, None
    for column in grid.labels:
        rows = defaultdict(list)
        for at, row in enumerate(grid.texts):
            rows[row[column]].append(at)
        header, ticks = grid.headers[column], _is_ticked(rows)
        for name, members in rows.items():
            if column in grid.keys and not _YEAR.fullmatch(name):
                nouns = [word for word in v.keys(header) if word not in v.GLUE and name]
                spellings = [spelling for noun in nouns for spelling in (noun + name, name + noun)]
            elif ticks:
                spellings = [header] if fold(name) in _YES else []
            else:
                spellings = _spellings(name)
            yield from ((spelling, column, members) for spelling in spellings)


def _is_ticked(names: Iterable[str]) -> bool:
    """Whether a column says yes or no. Its header then names the rows that say yes."""
    return all(fold(name) in (*_YES, "no", "false", "✗", "✘", "×", "-", "") for name in names)


def _spellings(name: str) -> list[str]:
    folded = fold(name[:200])
    if folded.rstrip(".") in MONTH_NUMBERS:
        return [name, MONTHS[MONTH_NUMBERS[folded.rstrip(".")] - 1]]
    if re.search(r"\bfy\d{4}", folded):
        return [name, re.sub(r"\bfy(?=\d)", "", folded)]
    if re.search(r"\d{4}|\d/\d", folded):
        for start, end, days, _ in dates(folded, name):
            if end - start == len(folded):
                return [_spelled(day) for day in days]
    return [name] if name else []


def _parts(name: str) -> Iterator[tuple[str, int]]:
    """Each run of a name's words: 3 for all of it, 2 for all but its brackets, 1 for its start, else 0."""
    parts = v.keys(name[:200])
    yield "".join(parts), 3
    if "(" in name or "[" in name:
        yield "".join(v.keys(_ASIDE.sub("", name[:200]))), 2
    if 1 < len(parts) <= _LONGEST_NAME:
        for first in range(len(parts)):
            for last in range(first + 1, len(parts) + (first > 0)):
                yield "".join(parts[first:last]), int(first == 0)


def _is_telling(claim: str, words: list[Word], *, whole: bool) -> bool:
    """Whether these words can be meant as a name, and are not grammar or a figure."""
    if len(words) == 1:
        [word] = words
        capital = claim[word.start].isupper() and word.start > 0
        if word.key in v.STOP or word.key in v.NONE | v.EVERY | v.NEGATIONS or len(word.text) == 1:
            return whole and capital
        if word.text[0].isdecimal() and not re.search("[a-z]", word.text):
            return bool(_YEAR.fullmatch(word.text))
    if whole:
        return True
    if words[0].key in v.STOP or words[-1].key in v.STOP or any(re.search("[,;] ", word.gap) for word in words[1:]):
        return False
    return any(word.key not in v.GENERAL and word.text not in v.CUES for word in words)


def _mention(first: int, last: int, hits: list[tuple[int, int, list[int] | None]], grid: Grid, whole: bool) -> Mention:
    headers = {column for _, column, rows in hits if rows is None}
    if measures := headers.intersection(grid.measures):
        return Mention(first, last, "columns", frozenset(measures), whole=whole)
    places = defaultdict(set)
    for _, column, rows in hits:
        if rows:
            places[column].update(rows)
    if not places or (headers - set(places) and not grid.of_results):
        return Mention(first, last, "heading", frozenset(headers), whole=whole)
    column, *others = sorted(places)
    elsewhere = {other: frozenset(places[other]) for other in others}
    # North may not be North East. Part of a date, though, is exact.
    loose = not whole and not grid.of_results and not re.search(r"\d{4}|\d/\d", grid.texts[min(places[column])][column])
    return Mention(first, last, "rows", frozenset(places[column]), column, loose, whole, elsewhere=elsewhere)


def _initials(words: list[Word], grid: Grid, taken: set[int]) -> Iterator[Mention]:
    """A table's BCE is the claim's "binary cross entropy"."""
    short = defaultdict(list)
    for name, column, rows in _names(grid):
        for letters in re.findall(r"\b[A-Z]{2,5}\b", name):
            short[letters.lower()].append((0, column, rows))
    for length in (5, 4, 3, 2):
        for first in range(len(words) - length + 1):
            run = words[first : first + length]
            letters = "".join(word.text[0] for word in run)
            plain = [word.key in v.GLUE or word.text in v.CUES or not word.text.isalpha() for word in run]
            joined = all(word.gap in (" ", "-") for word in run[1:]) and not (plain[0] or plain[-1])
            if letters in short and joined and taken.isdisjoint(range(first, first + length)):
                taken.update(range(first, first + length))
                yield replace(_mention(first, first + length, short[letters], grid, whole=False), loose=True)


def _likenesses(claim: str, words: list[Word], grid: Grid, taken: set[int]) -> Iterator[Mention]:
    """Columns named by another word for their measure, and names that the table or the claim shortens."""
    for at, word in enumerate(words):
        if at in taken or word.key in v.GENERAL or len(word.text) < 3:
            continue
        akin = {other for group in v.SYNONYMS if word.key in group for other in group}
        columns = [column for column in grid.measures if akin.intersection(grid.header_keys[column])]
        if akin and grid.of_results and not columns:
            columns = [column for column in grid.measures if grid.header_keys[column] == [word.text[0]]]
        if columns:
            yield Mention(at, at + 1, "columns", frozenset(columns), whole=False)
        elif grid.of_results and word.text not in v.CUES:
            initials = "".join(re.findall("[A-Z]", claim[word.start : word.end])).lower()
            spellings = (word.key, initials)
            if columns := [c for c in grid.measures if any(_alike(spellings, part) for part in grid.header_keys[c])]:
                yield Mention(at, at + 1, "columns", frozenset(columns), loose=True, whole=False)
                continue
            for column in grid.labels:
                rows = [r for r, row in enumerate(grid.texts) if any(_alike(spellings, p) for p in v.keys(row[column]))]
                if rows:
                    yield Mention(at, at + 1, "rows", frozenset(rows), column, loose=True, whole=False)
                    break


def _alike(spellings: tuple[str, str], part: str) -> bool:
    word, initials = spellings
    if part in v.GENERAL or len(part) < 2:
        return False
    shortened = (len(part) >= 3 and word.startswith(part)) or (
        len(word) >= 4 and initials != "" and part.startswith(word)
    )
    return part == initials or shortened or (len(part) >= 6 and part[:6] == word[:6])


def _own(words: list[Word], grid: Grid, found: list[Mention]) -> Iterator[Mention]:
    """The system that the claim calls "our model"."""
    named = covered(mention for mention in found if mention.axis != "heading")
    for at, word in enumerate(words):
        following = words[at + 1 : at + 6]
        if word.key in v.OWN:
            length = next((n for n, other in enumerate(following, 1) if other.key in v.SYSTEMS | {"result"}), None)
            length = 0 if word.text == "ours" else length
        else:
            acts = following and (following[0].text in v.CUES or following[0].key in ("achiev", "obtain", "get"))
            length = 0 if word.text == "we" and acts else None
        if "among" in (other.text for other in words[max(0, at - 2) : at]):
            continue
        if length is not None and named.isdisjoint(range(at, at + length + 2)) and (own := own_system(grid, at)):
            named.update(range(at, at + length + 1))
            yield own


def own_system(grid: Grid, at: int) -> Mention | None:
    """The one that the table or its caption calls the authors' own. Failing that, papers put it last."""
    for named in re.findall(r"\b(?:[Oo]ur|[Pp]roposed) (?:proposed |model,? |method,? )?([A-Z][\w-]+)", grid.caption):
        for mention in mentions(f"a {named}", split(f"a {named}"), grid, set())[:1]:
            if mention.axis != "heading":
                return replace(mention, first=at, last=at + 1, loose=True)
    if columns := [column for column in grid.measures if v.OWN.intersection(grid.header_keys[column])]:
        return Mention(at, at + 1, "columns", frozenset(columns), loose=True)
    for marks in (v.OWN, {"full", "thi", "submitted", "final"}):
        for column in grid.labels:
            if rows := [row for row in grid.body if marks.intersection(v.keys(grid.texts[row][column]))]:
                return Mention(at, at + 1, "rows", frozenset(rows), column, loose=True)
    body = [row for row in grid.body if not is_ablated(grid.name(row))]
    if not body or len(grid.labels) < 2:
        return None
    column = max(grid.labels[:-1], key=lambda column: len({grid.texts[row][column] for row in body}))
    names = {word for row in body for word in v.keys(grid.texts[row][column])}
    if v.key(fold(grid.headers[column])) in ("dataset", "task", "metric", "languag", "domain", "corpu") or (
        len(names & v.MEASURES) > 1
    ):
        return Mention(at, at + 1, "columns", frozenset(grid.main_measures[-1:]), loose=True, guessed=True)
    rows = [row for row in body if grid.texts[row][column] == grid.texts[body[-1]][column]]
    return Mention(at, at + 1, "rows", frozenset(rows), column, loose=True, guessed=True)


def is_ablated(name: str) -> bool:
    """Whether a row stands for a system with a part taken out."""
    return bool(re.search(r"(?:^|, )[-−–] ?[^\W\d]|\b(?:w/o|without|no|sin)\b", name.lower()))
