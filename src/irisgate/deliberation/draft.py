"""The claims of a text that is to be checked. Each sentence is a claim, or is listed as none."""

import re
from collections.abc import Sequence
from typing import Literal

from irisgate.deliberation import asides
from irisgate.deliberation.report import NotAClaim
from irisgate.deliberation.stages import Statement
from irisgate.deliberation.wording import any_of, subject
from irisgate.documents.sentences import MAX_LEAD, Sentence, plain, sentences

_Aside = Literal["greeting", "heading", "lead_in", "question", "refusal"]

_PRONOUN = re.compile(r"(?:(?P<plain>It|They|He|She)|Its|Their|His|Her)\b(?!')")
_EMPTY_IT = re.compile(r"It (?:is|was|seems|appears) (?:not )?\w+ (?:that|to)\b|It follows\b")
_DENIAL = any_of("not|no|never|false|untrue|wrong|incorrect|myths?|prohibited|forbidden|banned|excluded")
_FRAGMENT_WORDS = 4


def read_draft(
    text: str, question: str = "", before: str = "", title: str = ""
) -> tuple[list[Statement], list[NotAClaim]]:
    """`question`, `before` and `title` serve only to resolve references. They are never evidence."""
    statements: list[Statement] = []
    others: list[NotAClaim] = []
    referent = title
    for sentence in sentences(before):
        referent = _referent(sentence.reading, referent)
    found = list(sentences(text))
    wordings = [plain(text[sentence.start : sentence.end]) for sentence in found]
    kinds = _asides(found, wordings)
    heading = ""
    for place, (sentence, kind) in enumerate(zip(found, kinds, strict=True)):
        wording = text[sentence.start : sentence.end]
        if sentence.kind == "heading":
            heading = wordings[place] if kind else ""
        if kind:
            others.append(NotAClaim(text=wording, kind=kind, start=sentence.start, end=sentence.end))
            continue
        after, previous = (kinds[place - 1], wordings[place - 1]) if place else (None, "")
        reading = _with_lead(sentence, wordings[place], previous if after == "lead_in" else "", heading)
        reading = _resolve(reading, referent)
        referent = _referent(reading, referent)
        if _is_fragment(reading) and (asked := previous if after == "question" else plain(question)):
            reading = f"{asked} {reading}"
        statements.append(Statement(wording, reading, (sentence.start, sentence.end)))
    return statements, others


def _asides(found: Sequence[Sentence], wordings: Sequence[str]) -> list[_Aside | None]:
    """A lead-in or a table's header is no claim only where a claim follows that is read with it."""
    kinds: list[_Aside | None] = [None] * len(found)
    for place in reversed(range(len(found))):
        sentence, wording = found[place], wordings[place]
        following = found[place + 1] if place + 1 < len(found) else None
        carried = following is not None and kinds[place + 1] is None and len(wording) <= MAX_LEAD
        if asides.is_greeting(wording, after_question=place > 0 and wordings[place - 1].endswith("?")):
            kinds[place] = "greeting"
        elif asides.is_refusal(wording):
            kinds[place] = "refusal"
        elif asides.is_question(wording):
            kinds[place] = "question"
        elif following is None:
            continue
        elif wording.endswith(":") and (carried or asides.only_announces(wording)):
            kinds[place] = "lead_in"
        elif (sentence.kind == "heading" and asides.is_label(wording)) or (
            sentence.kind == "header" and following.kind == "row" and carried
        ):
            kinds[place] = "heading"
    return kinds


def _with_lead(sentence: Sentence, wording: str, lead_before: str, heading: str) -> str:
    """A sentence is checked with the lead-in or heading that gives it its sense."""
    reading = sentence.reading if sentence.kind in {"header", "row"} else wording
    lead = sentence.reading.removesuffix(reading).strip() or lead_before
    bare_item = sentence.kind == "item" and _is_fragment(wording)
    if not lead and heading and (bare_item or _DENIAL.search(heading)):
        lead = f"{heading}:"
    return reading if asides.only_announces(lead) else f"{lead} {reading}"


def _is_fragment(wording: str) -> bool:
    return len(wording.split()) <= _FRAGMENT_WORDS and not subject(wording)


def _referent(sentence: str, earlier: str) -> str:
    return earlier if _PRONOUN.match(sentence) else subject(sentence) or earlier


def _resolve(sentence: str, referent: str) -> str:
    pronoun = _PRONOUN.match(sentence)
    if not pronoun or not referent or _EMPTY_IT.match(sentence):
        return sentence
    return referent[0].upper() + referent[1:] + ("" if pronoun["plain"] else "'s") + sentence[pronoun.end() :]
