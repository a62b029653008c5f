"""The words around a claim that point at the sources or at the text itself, and say nothing about the world.

No source says "according to passage 2", so a judge that read those words would never find them supported.
"""

import re

from irisgate.deliberation.wording import subject

_SOURCE = (
    r"(?:(?:the|these|this|your|all|both|all three) )?(?:(?:given|provided|above|attached|available|structured) ){0,2}"
    r"(?:passages?|documents?|texts?|articles?|sources?|context|information|data|excerpts?)"
    r"(?:(?<!article)(?<!articles) \d{1,2}(?:(?:,| and|, and| &) (?:passage )?\d{1,2}){0,9})?"
    r"(?: (?:provided|given|above))?(?: in JSON format)?"
)
_FUENTE = r"(?:el|los|la|las) (?:documentos?|textos?|pasajes?|fuentes?|información)(?: proporcionad\w+)?"
_CONNECTIVE = (
    "however|overall|additionally|in addition|furthermore|moreover|also|finally|lastly|meanwhile|in fact|next|then"
    "|therefore|thus|hence|so|consequently|in summary|in conclusion|in short|to summari[sz]e|for example|for instance"
    "|on the other hand|in contrast|similarly|specifically|unfortunately|alternatively|nevertheless"
    "|sin embargo|además|en resumen|por (?:lo )?tanto|finalmente|por ejemplo"
)
_OPENING = re.compile(
    rf"(?:(?:{_CONNECTIVE}),|(?:please )?note(?::| that)|it(?: is|'s) (?:important to note|worth noting) that"
    rf"|(?:based (?:solely )?on|according to|as (?:stated|mentioned|noted|described) in|in|from) {_SOURCE}[,:]"
    rf"|{_SOURCE}(?: also)? (?:states?|says?|mentions?|notes?|explains?|reports?|indicates?|shows?) that"
    r"|afterwards,|(?:sure, |certainly, )?here are(?: some| a few| the)?(?= .*: )"
    rf"|(?:passages?|sources?|documents?|step) \d{{1,2}}:|the (?:\w+ )?answer(?: to (?:the|your) question)? is:"
    rf"|(?:según|de acuerdo con) {_FUENTE},)\s+(?=\S)",
    re.I,
)
_CITATION = re.compile(
    rf" ?(?:[(\[](?:(?:see|from|source:|(?:as )?(?:mentioned|stated) in) )?"
    rf"(?:passage|source|document)s? [\d, &and]{{1,20}}[)\]]"
    rf"|\[\d{{1,3}}(?:, ?\d{{1,3}}){{0,9}}\]"
    r"|(?<!\bis)(?<!\bare)(?<!\bwas)(?<!\bwere)(?<!\bbe)(?<!\bnot)(?<!\bas)"
    rf",? (?:based on|according to|(?:as )?(?:stated|mentioned|noted|described) in) {_SOURCE}(?=[.:]?$|: ))",
    re.I,
)
_LENGTH = re.compile(r",? (?:in|within|of|under) (?:about |under |less than )?\d+ words(?: or (?:less|fewer))?", re.I)
_PRESENTING = re.compile(
    r"(?:(?:sure|certainly|of course)\W+)?(?:(?:here|below)(?: is| are|'s)|the following (?:is|are))"
    r" (?:(?:a|an|the|some|my|your) )?(?:[\w-]+ ){0,2}?"
    r"(?:(?:summary|overview|answer|steps|instructions|guide|history|list|breakdown|description|tips|ways)\b"
    r"(?: (?:of|to|on|for|about|from))?|(?=how (?:to|you can)\b))(?P<topic>.*?)[:.]?"
    r"|(?P<task>to [^,]+), (?:you can )?follow(?: these| the following| the)(?: \w+)?"
    r" (?:steps|instructions)(?: below)?:",
    re.I,
)
_TELL = (
    r"(?:provides?|mentions?|specif(?:y|ies)|says?|states?|gives?"
    r"|(?:contains?|includes?)(?: any| enough| sufficient| specific| further)* (?:information|details))"
)
_NEXT_CLAUSE = re.compile(r",| and ")
_ABSENCE = re.compile(
    rf"(?:{_SOURCE} (?:do|does) not (?:\w+ly )?{_TELL}|none of {_SOURCE} {_TELL}"
    r"|there is no (?:\w+ )?(?:mention|information) (?:of|on|about|provided|given|regarding))"
    r"(?:(?!\b(?:but|however|although|because|since|so|meaning|which)\b)[^;:\d])*",
    re.I,
)


def unframed(sentence: str) -> str:
    """The sentence without its connectives and its citations."""
    start = 0
    while opening := _OPENING.match(sentence, start):
        start = opening.end()
    bare = _CITATION.sub("", sentence[start:]).strip()
    if not any(character.isalnum() for character in bare):
        return sentence
    return bare[0].upper() + bare[1:] if start else bare


def presented(lead: str) -> str | None:
    """What a lead-in such as "Here is an overview of the lease:" presents, or None if it is no such lead-in."""
    found = _PRESENTING.fullmatch(_LENGTH.sub("", unframed(lead)))
    return found and (found["task"] or found["topic"]).strip()


def reports_absence(sentence: str) -> bool:
    """Whether a sentence only says that the sources are silent on something."""
    bare = unframed(sentence)
    return _ABSENCE.fullmatch(bare) is not None and not any(map(subject, _NEXT_CLAUSE.split(bare)[1:]))
