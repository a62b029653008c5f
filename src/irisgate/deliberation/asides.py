"""The sentences of a draft that assert nothing.

Each test takes a whole sentence and knows only set forms, so that an aside cannot carry a fact past the gate.
"""

import re

from irisgate.deliberation.wording import subject
from irisgate.documents.terms import terms

_GREETING = re.compile(
    r"(?>(?:(?:dear|hello|hi) \w+(?: \w+)?(?=,$)"
    r"|sure|certainly|of course|okay|ok|hello|hi|hey|thanks|thank you|great question|good question|absolutely"
    r"|good (?:morning|afternoon|evening)|(?:best|kind) regards|regards|sincerely|(?:i )?hope (?:this|that) helps"
    r"|(?:please )?let me know if you (?:have|need) (?:any |anything )?(?:other |more |further )?\w+|claro|hola|gracias"
    r"|i(?: can|'d be happy to|'m happy to| would be happy to) help(?: you)?(?: with that)?|that's it|enjoy|good luck"
    r")\b\W*)+",
    re.I,
)
_ASSENT = re.compile(r"(?:sure|certainly|of course|absolutely|claro)\b", re.I)
_REFUSAL = re.compile(
    r"(?:(?:i am |i'm )?sorry\W+(?:but )?|unfortunately\W+|lo siento\W+)?"
    r"(?:(?:i|we)(?: am| are|'m| was| were)? ?(?:cannot|can't|could not|couldn't|do not|don't|unable to|not able to)"
    r" (?:find|answer|know|determine|tell|say|locate|provide an answer|have (?:enough |that |this )?information)"
    r"|unable to answer|no (?:puedo|pude|he podido) (?:encontrar|responder))"
    r"(?:(?!\b(?:but|however|although|because|since|pero)\b)[^,;:\d])*",
    re.I,
)
_QUESTION = re.compile(
    r"(?:¿|(?:what|who|whom|whose|which|when|where|why|how|is|are|was|were|do|does|did|has|have|can|could|may|must|shall"
    r"|should|will|would|any|anything|need|want|questions)\b)[^,;\d]*\?",
    re.I,
)
_ANNOUNCING = frozenset(
    terms(
        """here sure certainly course found find summary summarise summarize overview introduction conclusion background
        key main important relevant brief short concise point fact finding detail highlight takeaway note answer result
        information step reason example list following follows below above based according given provided passage
        document text article news source context question say state mention few several term resumen respuesta"""
    )
)
_ABOUT = re.compile(
    r"\b(?:(?P<what>summary|overview|points|facts|details|terms) (?:of|from|in|about)|based on|according to)"
    r" (?:the|this|your) [^\W\d]+(?: [^\W\d]+)?(?=[,:]|$)",
    re.I,
)
_LABEL_TERMS = 3


def is_greeting(wording: str, *, after_question: bool) -> bool:
    """After a question, "Of course!" is an answer."""
    return _GREETING.fullmatch(wording) is not None and not (after_question and _ASSENT.match(wording))


def is_refusal(wording: str) -> bool:
    return _REFUSAL.fullmatch(wording) is not None and not subject(wording.partition(" and ")[2])


def is_question(wording: str) -> bool:
    return _QUESTION.fullmatch(wording) is not None


def only_announces(lead: str) -> bool:
    """Whether a lead-in or heading, such as "Here is a summary:", leaves the sense of what follows alone."""
    return set(terms(_ABOUT.sub(lambda about: about["what"] or "", lead))) <= _ANNOUNCING


def is_label(heading: str) -> bool:
    """Whether a heading only names a topic."""
    found = terms(heading)
    short = len(found) <= _LABEL_TERMS and not any(term[0].isdecimal() for term in found)
    return only_announces(heading) or (short and not subject(heading.capitalize()))
