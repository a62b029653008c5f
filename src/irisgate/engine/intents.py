"""What code can tell of a message by its words alone, in English or Spanish.

Invariants:
- It reads only the message. Each pattern holds from its start, and a text that it finds is a slice of it.
- A message that goes on to ask or order something else has no intent, so that nothing of it is dropped.
- An intent chooses a gate. It gives no leave to pass one.
"""

import re
from dataclasses import dataclass
from typing import Literal

from irisgate.actions.guard import QUOTED
from irisgate.actions.request.names import fold
from irisgate.actions.request.verbs import order

Kind = Literal[
    "remember", "recall", "forget", "undo", "put_back", "check", "summarize", "assent", "recap", "thanks", "greeting"
]

_LEAD = (
    r"(?:\W|\b(?:please|pls|ok|okay|now|also|and|oh|oops|wait|actually|sorry|hmm+|hey|iris|just|then|no(?=,)|can you"
    r"|could you|would you|por favor|vale|ahora|y|puedes|perdona)\b)*+"
)
_END = r"(?:\W|\b(?:please|pls|then|now|thanks|por favor|gracias)\b)*+$"
_ABOUT = rf"(?: (?:about|on|for|of|regarding|sobre|del?|acerca del?) (?P<text>.+)|{_END})"
_PLAINLY: dict[Kind, str] = {
    "remember": r"(?:remember|recuerda|recordar)(?: that\b| que\b|:| this:| esto:) *(?P<text>\S.*)",
    "recall": (
        r"(?:what (?:do you remember|did i (?:ask|tell) you to remember|have i (?:asked|told) you to remember)"
        r"|what do you have in (?:your )?memory|recall (?:my notes?|what i (?:said|told you))"
        rf"|que (?:recuerdas|te (?:pedi|dije) que recordaras)){_ABOUT}"
    ),
}
_PATTERNS: dict[Kind, str] = {
    "remember": (
        r"(?:remember(?! (?:when|what|how|who|where|if|whether|to|me)\b)|(?:(?:make|keep|take) a )?note(?: that\b|:)"
        r"|(?:don't|do not) forget that\b|(?:keep|bear) in mind that\b|(?:no olvides|ten en cuenta|toma nota de) que\b)"
        r",? (?P<text>\S.*)"
    ),
    "recall": r"what did i tell you about (?P<text>.+)",
    "forget": rf"(?:forget (?:what i (?:said|told you)|(?:the|my) note)|olvida (?:lo que te dije|la nota)){_ABOUT}",
    "undo": (
        r"(?:(?:undo|revert|reverse|roll back|deshaz|deshacer|revierte)(?: (?:it|that|this|eso|esto|lo ultimo"
        r"|what you (?:just )?did|(?:the|that|my|your|el) (?:last |ultimo )?(?:change|step|move|edit|one|cambio)))?"
        rf"|(?:take|roll) (?:it|that) back|deshazlo|dejalo como estaba(?: antes)?){_END}"
    ),
    "put_back": rf"(?:put|move|change|bring) (?:it|that|them) back(?: (?:where|how|as) \w+ (?:was|were))?{_END}",
    "check": (
        r"(?:(?:check|verify|confirm|fact-?check)(?: that\b(?! (?:file|one|document|folder)\b)|:| this:)"
        r"|is it (?:true|correct|right) that\b|(?:comprueba|verifica|confirma|es (?:cierto|verdad)) que\b)"
        r" *(?P<text>\S.*)"
    ),
    "summarize": r"(?:summari[sz]e|sum up|tl;?dr(?: of)?|give me a summary of|resume(?:me)?) (?P<text>.+)",
    "assent": rf"(?:\W*\b(?:y|yes|yep|yeah|si|approve(?: it|d)?|go ahead|(?:do|apply) it|adelante|hazlo)\b)++{_END}",
    "recap": (
        r"(?:what (?:did you|have you) (?:just )?(?:do|done|changed?)|what (?:just )?happened|did (?:that|it) work"
        r"|is (?:it|that) done|what was the last thing you did|why (?:not|was (?:that|it) (?:denied|refused))"
        rf"|que (?:has hecho|hiciste|acabas de hacer|ha pasado)|funciono)(?: just now)?{_END}"
    ),
    "thanks": rf"(?:(?:great|perfect|many|muchas),? )?(?:thanks|thank you|thx|cheers|gracias)(?: a lot| iris)?{_END}",
    "greeting": rf"(?:hi|hello|hey|hola|buenas|good (?:morning|afternoon|evening))(?: there| iris)?{_END}",
}
_CLAUSE = re.compile(r"[,;:.!?]\s|\n|\s[-–—]\s|\b(?:and|then|so|but|y|luego|pero)\b")


@dataclass(frozen=True)
class Intent:
    kind: Kind
    text: str = ""


def about_notes(request: str) -> Intent | None:
    """Only wordings that cannot be an order about files."""
    return _first(request, _PLAINLY)


def intent(message: str) -> Intent | None:
    return about_notes(message) or _first(message, _PATTERNS)


def _first(message: str, patterns: dict[Kind, str]) -> Intent | None:
    folded = QUOTED.sub(lambda quote: "x" * len(quote[0]), fold(message).replace("’", "'"))
    for kind, pattern in patterns.items():
        if found := re.match(f"{_LEAD}(?:{pattern})", folded, re.S) or re.match(pattern, folded, re.S):
            if not found.groupdict().get("text"):
                return Intent(kind)
            if _goes_on(found["text"]) or (
                kind == "remember" and _is_no_note(folded[: found.start("text")], found["text"])
            ):
                return None
            text = message[slice(*found.span("text"))].strip()
            return Intent(kind, text if kind == "remember" else text.rstrip("?! " if kind == "check" else "?!. "))
    return None


def _goes_on(text: str) -> bool:
    return "?" in text.rstrip("?! \n") or any(order(clause.strip()) for clause in _CLAUSE.split(text)[1:])


def _is_no_note(opening: str, text: str) -> bool:
    """A question, as in "remember that invoice?", or an order, as in "make a note that rent is due in todo.txt"."""
    *_, before, last = ["", *text.split()]
    into_a_file = "not" in opening and before in {"in", "to", "en"} and re.search(r"\.[a-z]", last)
    return bool(into_a_file) or (last.endswith("?") and not re.search(r"\b(?:you|puedes)\b", opening))
