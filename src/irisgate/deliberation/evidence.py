"""Choosing the passages that a model reads, and setting them out for it."""

import re
from collections.abc import Callable, Iterable, Sequence
from os.path import commonprefix

from irisgate.deliberation.wording import any_of
from irisgate.documents.document import Passage
from irisgate.documents.material import Material
from irisgate.documents.terms import terms

Group = tuple[Passage, ...]

_CHARACTERS = 1200
_FILLED = 700
_PASSAGES = 14
_HITS = 12
_LEAD = 30
_LEANS_BACK = re.compile(r"(?:\w+, )?(?:He|She|It|They|His|Her|Its|Their|This|That|These|Those|Such|Yes|No,|Él|Ella)\b")
_ENTRY = 80
_WEEK = "monday tuesday wednesday thursday friday saturday sunday lunes martes miércoles jueves viernes sábado domingo"
_DAY = any_of(_WEEK.replace(" ", "|"))
_DAY_TERMS = terms(_WEEK)
_DAYS = any_of(rf"weekdays?|weekends?|daily|every day|days a week|the week|(?:{_DAY.pattern}) (?:to|through|a)")
_SPEAKER = re.compile(r"[A-Z][\w .]{0,30}: ")


def premise(passages: Sequence[Passage], about: str) -> str:
    """The passages as one text. A title or heading comes before its passage, where it supplies a word that they lack.

    Passages from several sources always come under their titles.
    """
    lacking = set(terms(about)) - set(terms(" ".join(passage.reading for passage in passages)))
    parts: list[str] = []
    said = ""
    several = len({passage.source for passage in passages}) > 1
    for passage in passages:
        for part in (passage.title, passage.heading):
            supplied = lacking.intersection(terms(part))
            if supplied or (several and part and part == passage.title != passage.reading and part not in parts):
                parts.append(part)
                lacking -= supplied
        # The items of one list need their lead-in only once.
        lead, colon, _ = commonprefix([said, passage.reading]).rpartition(": ")  # noqa: RUF071
        parts.append(passage.reading[len(lead + colon) :] if len(lead) > _LEAD else passage.reading)
        said = passage.reading
    return " ".join(closed(part) for part in parts if part)


def closed(text: str) -> str:
    """With a full stop, unless it ends in a mark already. An empty string in a JSON array stays empty."""
    return f"{text}." if text and text[-1] not in ".!?:;,\"'" else text


def listed(passages: Sequence[Passage]) -> str:
    """The passages for a generator: numbered, under their titles and headings."""
    lines, above = [], ("", "")
    for number, passage in enumerate(passages, 1):
        setting = (passage.title, passage.heading)
        lines += [f"# {part}" for part in dict.fromkeys(setting) if part and part not in above]
        lines.append(f"[{number}] {passage.reading}")
        above = setting
    return "\n".join(lines)


def fitting(passages: Iterable[Passage | None], characters: int, count: int) -> Group:
    """As many of the passages as fit, the first ones first, in the order of the material."""
    kept: dict[int, Passage] = {}
    for passage in passages:
        if passage and passage.number not in kept and len(kept) < count and len(passage.reading) <= characters:
            kept[passage.number] = passage
            characters -= len(passage.reading)
    return tuple(kept[number] for number in sorted(kept))


def gather(
    claim: str, hits: Sequence[Passage], material: Material, joins: Callable[[Passage], bool], named: Sequence[Passage]
) -> Group:
    """The passages that may support a claim together.

    After the best hit and those that the claim has `named` come those that supply the words they lack, so that each
    part of the claim meets its evidence, then what they lean on, then the next hits. `joins` says which may be read
    with the best.
    """
    chosen = [hits[0], *named]
    rank = {hit.number: place for place, hit in enumerate(hits)}
    lacking = set(terms(claim)).difference(terms(hits[0].title), *map(_said, chosen))
    while lacking and len(chosen) < _PASSAGES and (found := list(filter(joins, material.search(lacking, _HITS)))):
        best = max(found, key=lambda p: material.weight(lacking & _said(p)) * _nearness(p, chosen, rank))
        if not lacking & _said(best):
            break
        chosen.append(best)
        lacking -= _said(best)
    others = list(filter(joins, hits[1:]))
    needed = [chosen[0], antecedent(chosen[0], material), *chosen[1:3], *others[:1], *chosen[3:]]
    needed += [antecedent(passage, material) for passage in [*chosen[1:], *others[:1]]]
    needed += _siblings(claim, chosen, material)
    group = fitting(needed, _CHARACTERS, _PASSAGES)
    beside = [material.near(hits[0], 1), *others[1:3], material.near(hits[0], -1)]
    return fitting([*group, *beside], max(_FILLED, sum(len(p.reading) for p in group)), max(6, len(group)))


def antecedent(passage: Passage, material: Material) -> Passage | None:
    """What a passage cannot be understood without: the start of its sentence, or what its pronoun stands for."""
    before = material.near(passage, -1)
    if before is None or passage.cells or before.is_heading:
        return None
    if _LEANS_BACK.match(_SPEAKER.sub("", passage.reading, count=1)):
        return before
    head = passage
    for _ in range(3):
        if not head.reading.lstrip("(")[:1].islower() or not (earlier := material.near(head, -1)):
            break
        text = material.documents[head.source].text
        if "\n" in text[earlier.start + len(earlier.quote) : head.start] and not earlier.quote.endswith((",", ";")):
            break
        head = earlier
    return None if head is passage else head


def _siblings(claim: str, chosen: Sequence[Passage], material: Material) -> list[Passage]:
    """A claim that names a span of days, such as "on weekdays", needs each day's entry of a schedule."""
    days = [passage for passage in chosen if _DAY.search(passage.reading)] or material.search(_DAY_TERMS, 1)
    if not days or not _DAYS.search(claim) or days[0].source != chosen[0].source:
        return []
    return [p for p in material.around(days[0], 6) if _DAY.search(p.reading) and len(p.reading) <= _ENTRY]


def _said(passage: Passage) -> set[str]:
    return set(terms(f"{passage.heading} {passage.reading}"))


def _nearness(passage: Passage, chosen: Sequence[Passage], rank: dict[int, int]) -> float:
    """Of two passages with a lacking word, the one that also fits the whole claim, or stands close by, is better."""
    distance = min(abs(passage.number - other.number) for other in chosen)
    return 1 + 1 / (1 + rank.get(passage.number, _HITS) / 3) + 0.5 / max(distance, 1)
