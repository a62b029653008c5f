"""What the wording of an English sentence shows: its subject, its names, and how sure it sounds."""

import re

from irisgate.documents.document import Passage
from irisgate.documents.numbers import MONTHS, NUMBER_WORDS
from irisgate.documents.terms import terms


def any_of(phrases: str) -> re.Pattern[str]:
    """A pattern for whole words or phrases, given with `|` between them."""
    return re.compile(rf"\b(?:{phrases})\b", re.I)


HEDGE = any_of(
    "might|could|possibly|perhaps|probably|likely|reportedly|allegedly|suggest(?:s|ed)?|appears? to|seems? to|estimated"
    "|suspected|believed|may (?:[a-z]+ )?(?:be|have)|expected to"
)
NEGATION = re.compile(
    r"\b(?:not|no|never|nor|neither|none|nothing|without|cannot|lacks?|lacking|unavailable|nunca|ni|sin|ningun[oa]?|ningún)\b"
    r"|n't\b",
    re.I,
)
CERTAINTY = any_of(
    "certainly|definitely|undoubtedly|unquestionably|conclusively|without (?:a |any )?doubt|beyond doubt"
)
EXCEPTION = any_of("except|unless|provided that|only if|notwithstanding|subject to|other than|excluding")
TURN = re.compile(r"(?:however|but|nevertheless|except|unless|this does not|that does not)\b", re.I)
AMENDMENT = any_of("amend(?:s|ed|ment)|supersed(?:es|ed)|no longer|revoked|withdrawn|correction|retracted|instead of")
CAUSE = any_of("because|caus(?:e|es|ed)|due to|led to|leads to|result(?:s|ed) (?:from|in)|triggered|attributed")
CONSEQUENCE = re.compile(r"(?:so|therefore|thus|hence|consequently|this means(?: that)?|it follows that)\b,?\s*", re.I)

_VERB = re.compile(
    r"\s(?:is|are|was|were|has|have|had|will|shall|must|may|can|could|would|should|does|do|did|which|who"
    r"|[a-z]{2,}ed|[a-z]+[^\Wsu]s(?= (?:a|an|the|for|to|on|in|at|that|\W?\d))|won|made|took|began|became|built|wrote"
    r"|paid|sold|said|rose|fell|grew|left|met|ran|led|held|stole|gave|went|came|got|found|lost|bought|told|saw|spent|kept"
    r"|offers?|provides?|serves?|includes?|features?|runs?|operates?|uses?|pays?|says?|also|es|son|fue|tiene|debe)\b"
)
_NAME = re.compile(r"(?<=\s)[A-Z][^\W\d_]+")
_LABEL = re.compile(r"\b([A-Z][a-z]+) (?:no\. |#)?(\d+\w*|[A-Z])\b(?![.,]\d)")
_POLARITY = frozenset(terms("no not never cannot nor only all"))
_VALUES = frozenset(terms(" ".join([*MONTHS, *NUMBER_WORDS, "hundred thousand million billion"])))
_MAX_SUBJECT_WORDS = 9


def subject(sentence: str) -> str | None:
    """The words before the first verb, where that is plain to see."""
    verb = _VERB.search(sentence)
    before = sentence[: verb.start()] if verb else ""
    # In "Ana, a nurse, was late" the subject comes first, and in "On Monday, Ana was late" last.
    before = before.partition(", ")[0].rstrip(",") if before.endswith(",") else before.rpartition(", ")[2]
    return before if 0 < len(before.split()) <= _MAX_SUBJECT_WORDS else None


def names(text: str) -> set[str]:
    """The terms that are written with a capital, but for the first word and the months."""
    return set(terms(" ".join(_NAME.findall(text)))) - _VALUES


def topic(text: str) -> set[str]:
    """The terms that say what a sentence is about, without those that say how much or whether."""
    return {term for term in terms(text) if not term[0].isdecimal()} - _VALUES - _POLARITY


def overlap(claim: str, passage: Passage) -> float:
    """The share of the claim's topic that the passage speaks of, or 0 if it speaks of another party, place or item.

    An entailment model calls two facts about different things a contradiction, so it counts only where this is high.
    """
    own = set(terms(passage.reading))
    around = own | set(terms(passage.setting))
    theirs = _labels(passage.reading) or _labels(passage.heading)
    for label, number in _labels(claim):
        if (label, number) not in theirs and any(label == other for other, _ in theirs):
            return 0.0
    if not names(" " + (subject(claim) or "")) <= around:
        return 0.0
    wanted = topic(claim) - (names(claim) - own) or topic(claim)
    shared = len(wanted & own) + len(wanted & set(terms(passage.heading)) - own)
    return shared / len(wanted) if wanted & own else 0.0


def _labels(text: str) -> set[tuple[str, str]]:
    """Such as "Room 101" and "Plan B"."""
    found = {(label.lower(), number) for label, number in _LABEL.findall(text)}
    return {(label, number) for label, number in found if terms(label) and label not in MONTHS}
