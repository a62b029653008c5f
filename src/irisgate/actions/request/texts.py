"""The texts and values that a clause gives. Where its words do not mark one off, the result is None."""

import re
from collections.abc import Sequence

from pydantic import JsonValue

from irisgate.actions.request.clauses import NAME, QUOTES, TEXT, Clause
from irisgate.actions.request.names import fold, words_in

SWITCHES = {True: "true|on|enabled?|yes|activa", False: "false|off|disabled?|desactiva"}
MARKER = (
    r"saying|containing|(?:that|which) (?:says|reads|contains)|should (?:\w+ )?(?:say|read)|que (?:diga|ponga)"
    r"|(?:the|a|an|this|la|el|una) (?:new )?(?:text|line|row|words?|entry|item|note|name|contents?"
    r"|texto|linea|palabra|fila|frase)"
)
_PLACE = (
    r"\s+(?:to|into|in|inside|onto|on|at|as|a|al|en|como)\s+"
    r"(?:(?:the|my|our|a|new|file|end|bottom|last|line|row|of|called|named|fresh|its|own|in|to|at"
    rf"|el|la|mi|un|archivo|final|ultima|linea|de)\s+)*(?:{NAME}|it\b|that\b)"
)
_AFTERTHOUGHT = (
    r"\s+(?:in|inside|under|throughout|everywhere|en|please|pls|not|instead|where|and|then|now|y|por favor"
    r"|every time|each time|wherever|across|globally|for me|thanks|as well|because|todas las veces|cada vez|gracias)\b"
    r"|[,;!?](?:\s|$)|\s\((?=[^)]*\s)|\.(?:\s|$)|\s*$"
)
_ABOUT_A_FILE = re.compile(
    "an?|the|new|text|file|called|named|in|inside|under|folder|directory|here|for|me|please|thanks|and|then"
    "|una?|el|la|nuevo|archivo|fichero|llamado|en|dentro|de|carpeta|por|favor|y|luego"
)
_TITLE_GOES_ON = re.compile(
    r"(?:(?<=\b[A-Z])\.| (?:and|in|to|for|with|y|en)(?: the| el| la)?)?(?: (?!I\b)[A-ZÁÉÍÓÚÑ][\w'-]*)+"
)
_ONE_A_LINE = r"(?:per|por) linea?|each on \w+ \w+ line|(?:separate|two|three|their own) lines"
_SOUGHT_ENDS = rf"{_AFTERTHOUGHT}| anywhere| {NAME}"
_FUNCTION_WORDS = re.compile(
    r"(?:(?:the|a|an|to|in|of|on|for|with|and|it|is|be|that|from|i|we|you|my|should|not|de|en|el|la|por|y|que)\b ?)+"
)


def _quoted(clause: Clause, path: str) -> list[str]:
    return [quote for quote in clause.quotes if not path.endswith(quote)]


def contents(clause: Clause, path: str) -> list[str] | None:
    """What is to be written or added."""
    if quotes := _quoted(clause, path):
        lines = clause.find(
            rf"{TEXT}+(?:(?:,|,? (?:and|then|and then|y|y luego)) {TEXT}+){{{len(quotes) - 1}}}(?!{TEXT})"
        )
        return ["\n".join(quotes)] if lines and (clause.verb == "add" or clause.says("lines|lineas")) else quotes
    if echoed := re.compile(r"\s+(.+?)\s*>").match(clause.words, clause.after_verb, clause.end):
        return [clause.request[slice(*echoed.span(1))]]
    last = max([clause.after_verb, *(name.end for name in clause.names if path.endswith((name.text, *name.files)))])
    if lead := clause.find(r":\s+", last) or clause.find(
        rf"\b(?:with (?:{MARKER})|{MARKER}|with|con el texto)\s+", last
    ):
        end = clause.find(r"(?:\s+in(?:side)? it|,? please)?[\s,;]*(?:\b(?:and|then|y|luego)[\s,]*)*$", lead.end())
        text = clause.request[lead.end() : end.start() if end else clause.end]
        return [text] if text else None
    between = re.compile(rf"\s+(?:(?:{MARKER}):?\s+(?:with\s+)?)*(?!(?:to|in|a|al|en)\s+{NAME})(.+?){_PLACE}")
    found = between.match(clause.words, clause.after_verb, clause.end)
    if not found or points_back(clause):
        return None
    text = re.sub(r"^a (?=[A-ZÁÉÍÓÚ][a-z]+$)", "", clause.request[slice(*found.span(1))])  # As in "añade a Pedro".
    return [re.sub(r",? (?:and|y) |, ", "\n", text) if clause.says(_ONE_A_LINE) else text]


def is_empty(clause: Clause, path: str) -> bool:
    """Whether a new file is to hold nothing: the order says so, or has no word that could be about its text."""
    said = words_in(clause.words[clause.after_verb : clause.end]) - words_in(path)
    is_bare = clause.says("create|make|new|crea|add") and all(map(_ABOUT_A_FILE.fullmatch, said))
    is_bare = is_bare and all(name.folders or name.text in path for name in clause.names)
    return not _quoted(clause, path) and (is_bare or clause.says("empty|blank|touch|vacio"))


def sought(clause: Clause) -> list[str] | None:
    """What is to be searched for, where it is not quoted."""
    word = clause.find(r"\b(?:the (?:word|term)|la palabra) ([^\s,;?!]*[^\s,;?!.])")
    word = word or clause.find(r"\bthe (?!first|last)(\w+) lines\b")
    lead = r"\b(?:mention(?:s|ing)?|menciona\w*|contain(?:s|ing)?|contienen?|marked|for|grep(?: -\w+)*(?! for| -))"
    found = word or clause.find(rf"{lead} (?:(?:an?|the|el|la|una?) )?(\S+?(?: \S+?)??)(?:{_SOUGHT_ENDS})")
    if not found or any(_FUNCTION_WORDS.fullmatch(one) or one in {"me", "any", "all"} for one in found[1].split()):
        return None
    return [clause.request[slice(*found.span(1))]]


def points_back(clause: Clause) -> bool:
    """Whether the text is a word such as "it", which stands for something that was said before."""
    pronoun = r"\s+(?:it|that|this|them|those|him|her|(?:his|her|their) names?) (?:to|in|into|on|onto|at)\b"
    return re.compile(pronoun).match(clause.words, clause.after_verb) is not None


def values(clause: Clause, keys: Sequence[str]) -> list[JsonValue]:
    """What a key is to be set to."""
    texts = _after(clause, r"\b(?:to|be|as|at|of|a|en|por(?! favor)|ser)\s+|[-=]>\s*|=\s*|:\s+", r"\s+(?:for|to)\b")
    texts += _after(clause, r"(?<=\buse)\s+", r"\s+(?:as|for)\b")
    texts += (
        _after(clause, r"(?<=\bmake)\s+(?:\S+ )+?(?=\S+(?: (?:in|please) |\W*$))", "$") if keys and not texts else []
    )
    texts = [_without(text, keys) for text in texts if not any(_is_about(text, key) for key in keys)]
    texts = [text for text in texts if not _FUNCTION_WORDS.fullmatch(text) or text == "on"]
    if not texts and (now := clause.find(r"\bis (?:now ([\w.]*\w)|([\w.]*\w) now)\b")):
        return [clause.request[slice(*now.span(now.lastindex or 0))]]
    restated = [text for text in texts if any(text.startswith(f"{key} ") for key in keys)]
    texts = [text for text in texts if text not in restated] or texts
    plain: list[JsonValue] = [text for text in texts if not re.fullmatch("|".join(SWITCHES.values()), text.lower())]
    last = clause.find(rf"(?<=\S) ((?:\d[\d.]*\d|\d|true|false)\b|{TEXT}+)", clause.after_verb)
    if not plain and last and (clause.start == clause.after_verb > 0 or clause.find(r"\bmake$", end=clause.after_verb)):
        return [clause.request[slice(*last.span(1))].strip(QUOTES)]
    switched = clause.part(0 if not clause.after_verb else clause.words.rfind(" ", 0, clause.after_verb) + 1)
    return plain or [
        value
        for value, words in SWITCHES.items()
        if switched.find(rf"(?<!now )\b(?:{words})\b", max(clause.start, switched.start))
    ]


def _without(text: str, keys: Sequence[str]) -> str:
    """The value in "the dark theme"."""
    found = re.fullmatch(r"(?:the|an?) (\S+) (.+)", text)
    return found[1] if found and any(_is_about(found[2], key) for key in keys) else text


def _is_about(text: str, key: str) -> bool:
    return words_in(text) - {"the", "value", "setting"} <= words_in(key)


def olds(clause: Clause, path: str, held: Sequence[str] | None) -> list[str] | None:
    """What is to be replaced. `held` are the phrases of the request that the file holds, if it was looked at."""
    quotes = _quoted(clause, path)
    if held is None:
        direct = re.compile(r"\s+(.+?)\s+(?:with|to|for|por)\s").match(clause.words, clause.after_verb, clause.end)
        return quotes or ([clause.request[slice(*direct.span(1))]] if direct else None)
    found = [phrase for phrase in held if phrase in quotes]
    if found or len(quotes) > 1:
        return found
    own = [name.text for name in clause.names if name.files]
    phrases = [p for p in held if not _FUNCTION_WORDS.fullmatch(fold(p)) and not any(p in name for name in own)]
    if (was := clause.find(r"\b(?:from|says|dice|pone) (.+?),? (?:to|but|and|y|pero) ")) and (
        stated := clause.request[slice(*was.span(1))]
    ) in phrases:
        return [stated]
    link = clause.find(r"\s(?:with|to|for|por|from|out)\s", clause.after_verb)
    for start, end in ((clause.after_verb, link.start() if link else 0), (clause.after_verb, None), (0, None)):
        if found := [
            p for p in phrases if p in clause.request[max(start, clause.start) : clause.end if end is None else end]
        ]:
            break
    return [phrase for phrase in found if not any(phrase != other and phrase in other for other in found)]


def news(clause: Clause, path: str, old: str) -> list[str] | None:
    """What is to take its place."""
    if quotes := [quote for quote in _quoted(clause, path) if quote != old]:
        return None if clause.find(rf"\b(?:by|with|to) (?!{TEXT}|{NAME})") and old not in clause.quotes else quotes
    texts = _after(
        clause,
        r"\b(?:with|to|for|por(?! favor)|con|into|be|say|read|is now|ser|decir)\s+|[-=]>\s*",
        r"\s+(?:with|to)\b",
    )
    pair = r"([^\s,]+),? (?:instead of|not|rather than|en (?:vez|lugar) de) ([^\s,]*[^\s,.!?])"
    contrasted = [
        one for both in re.findall(pair, clause.request[clause.start : clause.end]) if old in both for one in both
    ]
    contrasted = contrasted if " " not in old and clause.says("use|typed|wrote|put|escribi|puse") else []
    return [text for text in texts or contrasted if text != old] or None


def _whole(clause: Clause, start: int, end: int) -> tuple[int, int]:
    """A title or a person's name goes on past words that end any other value: "Life in Lisbon", "A. Jones"."""
    while clause.request[start].isupper() and (more := _TITLE_GOES_ON.match(clause.request, end, clause.end)):
        if NAME in clause.words[slice(*more.span())]:
            break
        end = more.end()
    return start, end


def _after(clause: Clause, leads: str, ends: str) -> list[str]:
    """A file's name is no value, unless nothing else is given."""
    pattern = re.compile(rf"(?:{leads})(?=({TEXT}+|\S.*?)(?:{_AFTERTHOUGHT}|{ends}))")
    spans = [_whole(clause, *found.span(1)) for found in pattern.finditer(clause.words, clause.after_verb, clause.end)]
    spans = [(a, b) for a, b in spans if not any(c < a < d and clause.request[c].isupper() for c, d in spans)]
    plain = [(start, end) for start, end in spans if not any(n.files and start <= n.start < end for n in clause.names)]
    found = [clause.request[start:end] for start, end in plain]
    return [(text if "(" in text else text.removesuffix(")")).strip(QUOTES) for text in found]
