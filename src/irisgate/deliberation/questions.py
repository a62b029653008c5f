"""What the wording of a question shows."""

import re

from irisgate.deliberation.wording import any_of

_WH = "what|who|whom|whose|which|when|where|why|how|(?:por )?qué|qui[eé]n(?:es)?|cu[aá]l(?:es)?|cu[aá]ndo"
_WH += "|d[oó]nde|cómo|cu[aá]nt[oa]s?"
_ASKS_FOR_A_VALUE = any_of(_WH)
_AUXILIARY = re.compile(
    r"(?:^|[:.;-] )(?:is|are|was|were|do|does|did|has|have|had|can|could|may|must|shall|should|will|would) ", re.I
)
_NEXT_PART = re.compile(rf",? (?:and|y) (?=(?:{_WH})\b)|(?<=\?) +(?=\S)", re.I)
_SPANISH = re.compile(r"¿|\b(?:qué|qui[eé]n(?:es)?|cu[aá]l(?:es)?|cu[aá]ndo|d[oó]nde|cómo|cu[aá]nt[oa]s?)\b", re.I)
_POLITE = re.compile(r"(?:can|could|do|would) you\b", re.I)
_MAX_PARTS = 4
_PART_WORDS = 3


def tidy(question: str) -> str:
    """With a capital and a question mark, as the reader learnt them."""
    return question[0].upper() + question[1:].rstrip("? ") + "?"


def in_spanish(question: str) -> bool:
    return _SPANISH.search(question) is not None


def asking_part(question: str) -> str:
    """The question without a topic in front of it, as in "The lease: can it be renewed?"."""
    opening = _AUXILIARY.search(question)
    return question[opening.start() :] if opening else question


def is_closed(question: str) -> bool:
    """Whether the answer is yes or no."""
    if in_spanish(question):
        return not _ASKS_FOR_A_VALUE.search(question)
    opens = _AUXILIARY.search(question) and not _POLITE.match(question)
    return bool(opens) and not _ASKS_FOR_A_VALUE.match(question)


def parts(question: str) -> list[str]:
    """The questions that one asks at once, as in "Who signed it, and when does it end?"."""
    found = _NEXT_PART.split(question)
    whole = len(found) > _MAX_PARTS or any(len(part.split()) < _PART_WORDS for part in found)
    return (
        [question]
        if whole or len(found) == 1 or (is_closed(found[0]) and "?" not in found[0])
        else [tidy(part) for part in found]
    )
