"""The texts and values that a clause gives. Where its words do not mark one off, the result is None."""

import re
from collections.abc import Sequence

from pydantic import JsonValue

from irisgate.actions.request.clauses import NAME, QUOTES, TEXT, Clause
from irisgate.actions.request.listing import key_words
from irisgate.actions.request.names import fold

SWITCHES = {True: "true|on|enabled?|yes|activa", False: "false|off|disabled?|desactiva"}
MARKER = (
    r"saying|containing|(?:that|which) (?:says|reads|contains)|should (?:\w+ )?(?:say|read)|que (?:diga|ponga)"
    r"|(?:the|a|an|this|la|el|una) (?:new )?(?:text|line|row|words?|entry|item|note|contents?|texto|linea|palabra)"
)
_PLACE = (
    r"\s+(?:to|into|in|inside|onto|on|at|as|a|al|en|como)\s+"
    rf"(?:(?:the|my|our|a|new|file|end|bottom|of|called|named|el|la|mi|un|archivo|final|de)\s+)*(?:{NAME}|it\b|that\b)"
)
_AFTERTHOUGHT = (
    r"\s+(?:in|inside|under|throughout|everywhere|en|please|pls|not|instead|where|and|then|now|y|por favor)\b"
    r"|[,;!?](?:\s|$)|\.(?:\s|$)|\s*$"
)
_FUNCTION_WORDS = re.compile(
    r"(?:(?:the|a|an|to|in|of|on|for|with|and|it|is|be|that|from|i|we|you|my|should|not|de|en|el|la|por|y|que)\b ?)+"
)


def quoted(clause: Clause, path: str) -> list[str]:
    return [quote for quote in clause.quotes if not path.endswith(quote)]


def contents(clause: Clause, path: str) -> list[str] | None:
    """What is to be written or added."""
    if quotes := quoted(clause, path):
        return quotes
    if echoed := re.compile(r"\s+(.+?)\s*>").match(clause.words, clause.after_verb, clause.end):
        return [clause.request[slice(*echoed.span(1))]]
    last = max([clause.after_verb, *(name.end for name in clause.names if path.endswith(name.text))])
    if lead := clause.find(r":\s+", last) or clause.find(
        rf"\b(?:with (?:{MARKER})|{MARKER}|with|con el texto)\s+", last
    ):
        end = clause.find(r"(?:\s+in(?:side)? it|,? please)?[\s,;]*(?:\b(?:and|then|y|luego)[\s,]*)*$", lead.end())
        text = clause.request[lead.end() : end.start() if end else clause.end]
        return [text] if text else None
    between = re.compile(rf"\s+(?:(?:{MARKER}):?\s+)*(?!(?:to|in|a|al|en)\s+{NAME})(.+?){_PLACE}")
    found = between.match(clause.words, clause.after_verb, clause.end)
    return [clause.request[slice(*found.span(1))]] if found and not points_back(clause) else None


def points_back(clause: Clause) -> bool:
    """Whether the text is a word such as "it", which stands for something that was said before."""
    pronoun = r"\s+(?:it|that|this|them|those|him|her|(?:his|her|their) names?) (?:to|in|into|on|onto|at)\b"
    return re.compile(pronoun).match(clause.words, clause.after_verb) is not None


def values(clause: Clause, keys: Sequence[str]) -> list[JsonValue]:
    """What a key is to be set to."""
    texts = _after(clause, r"\b(?:to|be|as|at|of|a|en|por(?! favor)|ser)\s+|=\s*|:\s+", r"\s+(?:for|to)\b")
    texts += _after(clause, r"(?<=\buse)\s+", r"\s+(?:as|for)\b")
    texts = [text for text in texts if not any(_is_about(text, key) for key in keys)]
    plain: list[JsonValue] = [text for text in texts if not re.fullmatch("|".join(SWITCHES.values()), text.lower())]
    last = clause.find(r"(?<=\S) (\d[\d.]*\d|\d|true|false)\b", clause.after_verb)
    if not plain and last and clause.find(r"\bmake$", end=clause.after_verb):
        return [clause.request[slice(*last.span(1))]]
    switched = clause.part(0 if not clause.after_verb else clause.words.rfind(" ", 0, clause.after_verb) + 1)
    return plain or [
        value
        for value, words in SWITCHES.items()
        if switched.find(rf"(?<!now )\b(?:{words})\b", max(clause.start, switched.start))
    ]


def _is_about(text: str, key: str) -> bool:
    return key_words(text) - {"the", "value", "setting"} <= key_words(key)


def olds(clause: Clause, path: str, held: Sequence[str] | None) -> list[str] | None:
    """What is to be replaced. `held` are the phrases of the request that the file holds, if it was looked at."""
    quotes = quoted(clause, path)
    if held is None:
        direct = re.compile(r"\s+(.+?)\s+(?:with|to|for|por)\s").match(clause.words, clause.after_verb, clause.end)
        return quotes or ([clause.request[slice(*direct.span(1))]] if direct else None)
    found = [phrase for phrase in held if phrase in quotes]
    if found or len(quotes) > 1:
        return found
    own = [name.text for name in clause.names if name.files]
    phrases = [p for p in held if not _FUNCTION_WORDS.fullmatch(fold(p)) and not any(p in name for name in own)]
    link = clause.find(r"\s(?:with|to|for|por|from|out)\s", clause.after_verb)
    for start, end in ((clause.after_verb, link.start() if link else 0), (clause.after_verb, None), (0, None)):
        if found := [
            p for p in phrases if p in clause.request[max(start, clause.start) : clause.end if end is None else end]
        ]:
            break
    return [phrase for phrase in found if not any(phrase != other and phrase in other for other in found)]


def news(clause: Clause, path: str, old: str) -> list[str] | None:
    """What is to take its place."""
    if quotes := [quote for quote in quoted(clause, path) if quote != old]:
        return None if clause.find(rf"\b(?:by|with|to) (?!{TEXT}|{NAME})") and old not in clause.quotes else quotes
    texts = _after(
        clause, r"\b(?:with|to|for|por(?! favor)|into|be|say|read|is now|ser|decir)\s+|[-=]>\s*", r"\s+(?:with|to)\b"
    )
    return [text for text in texts if text != old] or None


def _after(clause: Clause, leads: str, ends: str) -> list[str]:
    """A file's name is no value, unless nothing else is given."""
    pattern = re.compile(rf"(?:{leads})(?=({TEXT}+|\S.*?)(?:{_AFTERTHOUGHT}|{ends}))")
    spans = [found.span(1) for found in pattern.finditer(clause.words, clause.after_verb, clause.end)]
    plain = [(start, end) for start, end in spans if not any(n.files and start <= n.start < end for n in clause.names)]
    return [clause.request[start:end].strip(QUOTES) for start, end in plain]
