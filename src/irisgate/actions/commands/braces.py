"""Brace expansion, for the forms that leave no doubt."""

import re
from itertools import pairwise

from irisgate.actions.commands.syntax import MAX_DEPTH, Process, Substitution, Text, Word, require

_MAX_WORDS = 256
_OPEN, _COMMA, _CLOSE = (Text(mark, False) for mark in "{,}")


def expand_braces(word: Word) -> list[Word]:
    bare = "".join(part.text if isinstance(part, Text) and not part.quoted else "_" for part in word)
    inside = bare[bare.find("{") : bare.rfind("}")] if "{" in bare and "}" in bare else ""
    if "," not in inside and ".." not in inside:
        return [word]
    # Braces expand first and on raw text, so `$a{b,c}` and `{$,}x` would make new expansions.
    require("$" not in bare and "(" not in bare and bare.count("{") <= MAX_DEPTH)
    require(not any(isinstance(part, Process | Substitution) for part in word))
    tokens: Word = []
    for part in word:
        if isinstance(part, Text) and not part.quoted:
            tokens += [Text(text, False) for text in re.findall(r"[{,}]|[^{,}]+", part.text)]
        else:
            tokens.append(part)
    for part, following in pairwise(tokens):
        require(isinstance(part, Text) or following not in (_OPEN, _COMMA, _CLOSE))
    return _expand(tokens)


def _expand(tokens: Word) -> list[Word]:
    start = tokens.index(_OPEN) if _OPEN in tokens else len(tokens)
    require(_CLOSE not in tokens[:start])
    if start == len(tokens):
        return [tokens]
    choices: list[Word] = [[]]
    depth, end = 0, start + 1
    while depth or tokens[end : end + 1] != [_CLOSE]:
        require(end < len(tokens))
        depth += (tokens[end] == _OPEN) - (tokens[end] == _CLOSE)
        if tokens[end] == _COMMA and not depth:
            choices.append([])
        else:
            choices[-1].append(tokens[end])
        end += 1
    middles = [word for choice in choices for word in _expand(choice)] if len(choices) > 1 else _sequence(choices[0])
    tails = _expand(tokens[end + 1 :])
    require(len(middles) * len(tails) <= _MAX_WORDS)
    return [tokens[:start] + middle + tail for middle in middles for tail in tails]


def _sequence(inside: Word) -> list[Word]:
    text = "".join(part.text if isinstance(part, Text) and not part.quoted else "{" for part in inside)
    if ".." not in text:
        require("{" not in text)
        return [[_OPEN, *inside, _CLOSE]]
    require(re.fullmatch(r"[0-9]{1,9}\.\.[0-9]{1,9}|[a-z]\.\.[a-z]|[A-Z]\.\.[A-Z]", text))
    ends = text.split("..")
    first, last = (int(end) if end.isdigit() else ord(end) for end in ends)
    require(abs(last - first) < _MAX_WORDS)
    width = max(map(len, ends)) if any(len(end) > 1 and end[0] == "0" for end in ends) else 0
    step = 1 if first <= last else -1
    values = range(first, last + step, step)
    return [[Text(str(value).zfill(width) if ends[0].isdigit() else chr(value), False)] for value in values]
