"""The claims of a text that is to be checked. Each sentence is a claim, or is listed as none."""

import re
from typing import Literal

from irisgate.deliberation.report import NotAClaim
from irisgate.deliberation.stages import Statement
from irisgate.deliberation.wording import subject
from irisgate.documents.sentences import Sentence, plain, sentences
from irisgate.documents.terms import terms

# These match whole sentences only, so that a courtesy cannot carry a fact past the gate.
_GREETING = re.compile(
    r"(?:(?:sure|certainly|of course|okay|ok|hello|hi|hey|thanks|thank you|great question|good question|absolutely"
    r"|good (?:morning|afternoon|evening)|(?:best|kind) regards|regards|sincerely|(?:i )?hope (?:this|that) helps"
    r"|(?:please )?let me know if you (?:have|need) (?:any |anything )?(?:other |more |further )?\w+|claro|hola|gracias"
    r"|(?:dear|hello|hi) \w+(?: \w+)?(?=,$))\W*)+",
    re.I,
)
_REFUSAL = re.compile(
    r"(?:(?:i am |i'm )?sorry\W+(?:but )?|unfortunately\W+|lo siento\W+)?"
    r"(?:(?:i|we)(?: am| are|'m| was| were)? ?(?:cannot|can't|could not|couldn't|do not|don't|unable to|not able to)"
    r" (?:find|answer|know|determine|tell|say|locate|have (?:enough |that |this )?information)"
    r"|unable to answer|no (?:puedo|pude|he podido) (?:encontrar|responder))"
    r"(?:(?!\b(?:but|however|although|because|since|pero)\b)[^,;:\d])*",
    re.I,
)
_LEAD_IN = re.compile(
    r"(?:(?:sure|certainly|of course)\W+)?(?:(?:based on|according to) the [\w ]{1,30}, )?"
    r"(?:here(?: is|'s| are)\b[^,;]*|(?:\w+ ){0,2}\w+|[^,;\d]*\b(?:as follows|the following(?: \w+)?)):",
    re.I,
)
_PRONOUN = re.compile(r"(?:(?P<plain>It|They|He|She)|Its|Their|His|Her)\b(?!')")
_EMPTY_IT = re.compile(r"It (?:is|was|seems|appears) (?:not )?\w+ (?:that|to)\b|It follows\b")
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
    for sentence, following in zip(found, [*found[1:], None], strict=False):
        wording = text[sentence.start : sentence.end]
        if kind := _why_no_claim(sentence, plain(wording), following):
            others.append(NotAClaim(text=wording, kind=kind, start=sentence.start, end=sentence.end))
            continue
        reading = _resolve(_without_idle_lead(sentence.reading, plain(wording)), referent)
        referent = _referent(reading, referent)
        if question and len(reading.split()) <= _FRAGMENT_WORDS and not subject(reading):
            reading = f"{plain(question)} {reading}"
        statements.append(Statement(wording, reading, (sentence.start, sentence.end)))
    return statements, others


def _why_no_claim(
    sentence: Sentence, wording: str, following: Sentence | None
) -> Literal["greeting", "heading", "lead_in", "question", "refusal"] | None:
    if _GREETING.fullmatch(wording):
        return "greeting"
    if _REFUSAL.fullmatch(wording):
        return "refusal"
    has_figure = any(character.isdigit() for character in wording)
    if wording.endswith("?") and not has_figure and "," not in wording:
        return "question"
    if following is None:
        return None
    if wording.endswith(":") and (_is_idle(wording) or following.reading.startswith(wording)):
        return "lead_in"
    is_label = not has_figure and len(terms(wording)) <= _FRAGMENT_WORDS and not subject(wording.capitalize())
    return "heading" if sentence.kind == "header" or (sentence.kind == "heading" and is_label) else None


def _is_idle(lead: str) -> bool:
    return _LEAD_IN.fullmatch(lead) is not None and not any(character.isdigit() for character in lead)


def _without_idle_lead(reading: str, wording: str) -> str:
    """A list item is checked with its lead-in, unless the item is a sentence and the lead-in only announces it."""
    lead = reading.removesuffix(wording).strip()
    return wording if _is_idle(lead) and (subject(wording) or len(wording.split()) > _FRAGMENT_WORDS) else reading


def _referent(sentence: str, earlier: str) -> str:
    return earlier if _PRONOUN.match(sentence) else subject(sentence) or earlier


def _resolve(sentence: str, referent: str) -> str:
    pronoun = _PRONOUN.match(sentence)
    if not pronoun or not referent or _EMPTY_IT.match(sentence):
        return sentence
    return referent[0].upper() + referent[1:] + ("" if pronoun["plain"] else "'s") + sentence[pronoun.end() :]
