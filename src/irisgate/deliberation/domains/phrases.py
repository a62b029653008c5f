"""Text, choices and yes or no."""

import re
from collections.abc import Mapping, Sequence

from irisgate.deliberation.domains.finding import Finding, Unclear
from irisgate.documents.terms import terms, words

_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|(?:[^\W\d_]|[\u0300-\u036f])+")
_YES_OR_NO = {"yes": True, "si": True, "true": True, "no": False, "false": False}
_NOT = frozenset("no not non never neither nor none cannot t nunca ni ningun ninguna tampoco".split())  # noqa: SIM905
_FORBIDS = ("forbid", "prohib", "banned", "exclud", "exclui", "excluy")
_CONDITION = re.compile(r"(?<=\w),? (?:if|unless|except|provided|but|si|salvo|a menos|excepto|pero)\b", re.I)
_LEAD_IN = re.compile(r"(?:(?:the|an?|by|in|at|to|el|la|los|las|en|por) )+", re.I)


def text_in(answer: str, quote: str) -> Finding | None:
    """The answer's words in a row, in the quote's own spelling. An article in front need not be there."""
    answer = answer.strip().rstrip(".")
    lead_in = _LEAD_IN.match(answer)
    for wanted in (answer, answer[lead_in.end() :] if lead_in else ""):
        tokens = list(_TOKEN.finditer(wanted))
        if not tokens or not (terms(wanted) or wanted.isupper()) or not (spans := _spans(wanted, quote)):
            continue
        start, end = spans[0]
        before, after = wanted[: tokens[0].start()], wanted[tokens[-1].end() :]
        start -= len(before) * quote.endswith(before, 0, start)
        end += len(after) * quote.startswith(after, end)
        text = " ".join(quote[start:end].split())
        return Finding(text, text, f" {' '.join(words(text))} ")
    return None


def choices_in(text: str, choices: Sequence[str], glossary: Mapping[str, Sequence[str]]) -> dict[str, Finding]:
    """The choices that a text names. "Not high" and "very high" do not name "high" if the latter is a choice."""
    other_words = {term.casefold(): others for term, others in glossary.items()}
    found = [
        (start, end, choice)
        for choice in choices
        for spelling in (choice, *other_words.get(choice.casefold(), ()))
        for start, end in _spans(spelling, text)
    ]
    named: dict[str, Finding] = {}
    reached = 0
    for start, end, choice in sorted(found, key=lambda place: (place[0], -place[1])):
        before = [word for word in words(text[max(0, start - 20) : start]) if word not in {"a", "an", "un", "una"}]
        if end > reached and not _NOT.intersection(before[-1:]):
            named.setdefault(choice, Finding(choice, text[start:end], choice))
        reached = max(reached, end)
    return named


def yes_or_no(question: str, answer: str, statement: str) -> Finding | None:
    """No quote holds the word, so it counts only where the verified statement affirms or denies to match."""
    said = _YES_OR_NO.get(next(iter(words(answer)), ""))
    if said is None:
        return None
    if said != (_denies(statement) == _denies(question)):
        raise Unclear(f"The answer '{answer}' does not plainly follow from what was verified: {statement}")
    return Finding(said, "yes" if said else "no", said)


def _denies(sentence: str) -> bool:
    """By its main clause alone, and without a "No," in front."""
    main = words(_CONDITION.split(re.sub(r"(?i)^no,", "", sentence), maxsplit=1)[0])
    return sum(word in _NOT or word.startswith(_FORBIDS) for word in main) % 2 == 1


def _spans(phrase: str, text: str) -> list[tuple[int, int]]:
    tokens = list(_TOKEN.finditer(text))
    stated, wanted = ([words(token[0]) for token in found] for found in (tokens, _TOKEN.finditer(phrase)))
    size = len(wanted)
    starts = (i for i, word in enumerate(stated) if size and word == wanted[0] and stated[i : i + size] == wanted)
    return [(tokens[start].start(), tokens[start + size - 1].end()) for start in starts]
