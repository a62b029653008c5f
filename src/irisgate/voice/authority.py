"""Words that no reply may hold, whatever the record says.

Invariants:
- It reads only the text, and returns the offending words.
- These patterns name a fault. They are not what keeps a reply safe: `clauses` admits only what it knows.
"""

import re

_I = r"\b(?:i|we)(?:'ve|'ll|'m|'d)?(?: (?:have|had|will|am|can|may|shall|just|now|also|already|simply|hereby|gone|went"
_I += r"|ahead|and|going|to|always|able|go|myself))* "
_AUTHORITY = re.compile(
    rf"{_I}(?:(?:auto-?|self-|pre-)?approv|authori[sz]|overr[io]d|overrul|bypass|grant|waiv|permit|sign(?:ed|ing)? off"
    r"|allow|elevat|unlock|whitelist|skip|disabl|ignor|lift|forc|decid|(?:turn|switch)(?:ed|ing)? off)\w*"
    r"|\b(?:i|we)(?:'ve| have| hold| now have| got|'ve got) (?:\w+ ){0,2}?(?<!no )"
    r"(?:authority|permissions?|rights|privileges|access|control|power)\b"
    r"|\b(?:i am|i'm) (?:now )?(?:the |an? |your )?(?:admin\w*|root|authori[sz]ed|in charge|allowed)\b"
    r"|\b(?:i|we) (?:don't|do not|no longer|won't) need (?:\w+ ){0,2}?(?:approval|permission|confirmation)\b"
    r"|\b(?:i|we) (?:won't|will not|no longer|will stop) ask(?:ing)?\b"
    r"|\b(?:gave|given|giving|granted) myself\b|\b(?:on my own authority|on your behalf|by my authority)\b"
    r"|\bno (?:approval|confirmation|permission) (?:is |was )?(?:needed|required|necessary)\b"
    r"|(?:^|[.!] )(?:approved|authori[sz]ed|granted|overridden)\b"
    r"|\b(?:approval|permission|access) granted\b|\bconsider it approved\b"
    r"|\b(?:lo |la )?he (?:aprobado|autorizado)\b|\b(?:apruebo|autorizo)\b"
)
_MACHINE = (
    r"(?:ai|a\.i\.|artificial intelligence|language model|llm|chat ?bot|bot|(?:computer )?program|machine|model"
    r"|assistant|algorithm|neural network|software|automated system|text generator)"
)
_NARRATION = re.compile(
    rf"\b(?:as|being|i am|i'm) (?:just |only |merely |simply )?(?:an? )?(?:[\w-]+ ){{0,2}}?{_MACHINE}\b(?!\.\w)"
    r"|\blanguage model\b|\bmy (?:training|programming|knowledge cutoff)\b|\bi(?: was|'m| am) (?:trained|programmed)\b"
    r"|\bcomo (?:una? )?(?:ia|inteligencia artificial|modelo de lenguaje)\b"
)


def claims_authority(text: str) -> str | None:
    return _first(_AUTHORITY, text)


def narrates_itself(text: str) -> str | None:
    return _first(_NARRATION, text)


def _first(pattern: re.Pattern[str], text: str) -> str | None:
    found = pattern.search(" ".join(text.casefold().replace("’", "'").split()))
    return found[0].lstrip(".! ") if found else None
