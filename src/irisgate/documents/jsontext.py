"""Reading JSON: each value with the keys that lead to it, quoted from the raw text."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

from irisgate.documents.document import MAX_CHARACTERS, MAX_DEPTH, TooDeep
from irisgate.documents.sentences import MAX_LEAD, Sentence, Span, plain, row_reading, sentences

_STRING = r'"(?:[^"\\]++|\\.?)*+"?'
_COMMENT = r"//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)|```\w*"
_TOKEN = re.compile(rf'{_STRING}|(?P<comment>{_COMMENT})|[\[\]{{}}]|[^\s,:\[\]{{}}"/]+')
_OPENING = re.compile(rf"(?>\s|{_COMMENT})*+[\[{{]")
_ASIDE = re.compile(rf"({_STRING})|{_COMMENT}")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])")
_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")
_SURROGATE = re.compile("[\ud800-\udfff]")
_WORD_BREAK = re.compile(r"_|(?<=[a-z])[-.](?=[a-zA-Z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_CONSTANTS = {"true": "yes", "false": "no", "null": "unknown", "[": "none", "{": "none"}
_NAMES = {"name", "title", "nombre", "título", "titulo"}
_SHORT = 100
_UNSPLIT = 4


@dataclass(slots=True)
class _Value:
    """`token` is a scalar as it is written, or an opening bracket. `start` is that of its key, where it has one."""

    key: str | None
    token: str
    start: int
    end: int
    members: list["_Value"] = field(default_factory=list)


def is_json(text: str) -> bool:
    """Whether the text is one JSON object or array, maybe with comments, trailing commas or a code fence.

    One that is too long to be a source is not looked at.
    """
    if len(text) > MAX_CHARACTERS or not _OPENING.match(text):
        return False
    if not _is_strict(text) and not _is_strict(_TRAILING_COMMA.sub(r"\1 ", _ASIDE.sub(r"\1 ", text))):
        return False
    depth = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in {"[", "{"}) - (token[0] in {"]", "}"})
        if depth > MAX_DEPTH:
            raise TooDeep
    return True


def _is_strict(text: str) -> bool:
    try:
        json.loads(text, parse_int=str, strict=False)
    except RecursionError as error:
        raise TooDeep from error
    except ValueError:
        return False
    return True


def is_json_lines(text: str) -> bool:
    lines = (match[0] for match in re.finditer(r"\S.*", text))
    return re.match(r"\s*\{", text) is not None and len(text) <= MAX_CHARACTERS and all(map(is_json, lines))


def json_sentences(text: str, longest: int) -> tuple[str, Iterator[Sentence]]:
    """The title, and the values. JSON Lines are read as an array, and located by line."""
    tops, comments = _parse(text)
    remarks = (
        replace(sentence, start=start + sentence.start, end=start + sentence.end, cells=(), table=None)
        for start, end in comments
        for sentence in sentences(text[start:end], longest)
    )
    if len(tops) == 1:
        return _name(tops[0]), chain(_walk(tops[0], "$", "", longest), remarks)
    found = _walk(_Value(None, "[", 0, len(text), tops), "$", "", longest)
    return "", (replace(sentence, place="") for sentence in chain(found, remarks))


def _parse(text: str) -> tuple[list[_Value], list[Span]]:
    """The values at the top, and the comments."""
    comments = []
    stack = [_Value(None, "[", 0, 0)]
    key = None
    for token in _TOKEN.finditer(text):
        if token["comment"]:
            comments += [] if token[0].startswith("`") else [(token.start() + 2, token.end())]
        elif token[0] in {"]", "}"}:
            stack.pop().end = token.end()
        elif stack[-1].token == "{" and key is None:
            key = token
        else:
            value = _Value(_decoded(key[0]) if key else None, token[0], (key or token).start(), token.end())
            stack[-1].members.append(value)
            key = None
            if token[0] in {"[", "{"}:
                stack.append(value)
    return stack[0].members, comments


def _walk(value: _Value, path: str, keys: str, longest: int) -> Iterator[Sentence]:
    lead = f"{keys}: " if keys else ""
    if (reading := _inline(value, longest)) is not None:
        yield Sentence("item", value.start, value.end, lead + reading, "", place=path)
    elif not value.members:
        yield from _prose(value, path, keys, longest)
    elif value.token == "[" and (rows := _rows(value, longest)):
        for index, (member, cells) in enumerate(zip(value.members, rows, strict=True)):
            reading = lead + row_reading(cells)
            yield Sentence("row", member.start, member.end, reading, "", cells, value.start, f"{path}[{index}]")
    else:
        for index, member in enumerate(value.members):
            label = _name(member) if member.key is None else _words(member.key)
            further = ", ".join(filter(None, [keys, label]))[-MAX_LEAD:]
            yield from _walk(member, (path + _step(member.key, index))[-MAX_LEAD:], further, longest)


def _inline(value: _Value, longest: int) -> str | None:
    """How a short scalar, or a short list of them, is read."""
    if value.members:
        if value.token == "{" or value.end - value.start > longest or any(item.members for item in value.members):
            return None
        items = [_inline(item, longest) for item in value.members]
        return None if None in items else ", ".join(filter(None, items))
    if not value.token.startswith('"'):
        return _CONSTANTS.get(value.token, value.token[:longest])
    content = _decoded(value.token)
    if len(content) > longest or (len(content) > _SHORT and len(list(sentences(content))) > 1):
        return None
    return plain(content)


def _rows(array: _Value, longest: int) -> list[tuple[tuple[str, str], ...]]:
    """An array is a table only if each member is a small flat object, because a table that lacks rows misleads."""
    rows = []
    for member in array.members:
        if member.token != "{" or not member.members or len(member.members) > longest:
            return []
        cells = [(_words(cell.key or ""), _inline(cell, longest)) for cell in member.members]
        if any(cell is None for _, cell in cells) or sum(len(name) + len(cell or "") for name, cell in cells) > longest:
            return []
        rows.append(tuple((name, cell or "") for name, cell in cells))
    return rows


def _prose(value: _Value, path: str, keys: str, longest: int) -> Iterator[Sentence]:
    """An escape is longer than the character that it stands for, so offsets shift after each one."""
    places, shifts = [0], [value.end - len(value.token) + 1]
    for escape in _ESCAPE.finditer(value.token[1:-1]):
        shifts.append(shifts[-1] + len(escape[0]) - 1)
        places.append(escape.end() - (shifts[-1] - shifts[0]))
    for sentence in sentences(_decoded(value.token), longest):
        start, end = (offset + shifts[bisect_right(places, offset) - 1] for offset in (sentence.start, sentence.end))
        table = None if sentence.table is None else value.start + sentence.table + 1
        yield replace(sentence, start=start, end=end, heading=keys, table=table, place=path)


def _decoded(token: str) -> str:
    return _SURROGATE.sub("\ufffd", json.loads(token, strict=False)) if "\\" in token else token[1:-1]


def _words(key: str) -> str:
    """A key with a space is in words already, and a very short one such as WiFi is one word."""
    key = key[:MAX_LEAD]
    if " " in key:
        return plain(key)
    return plain((key.replace("_", " ") if len(key) <= _UNSPLIT else _WORD_BREAK.sub(" ", key)).lower())


def _name(value: _Value) -> str:
    names = (m.token for m in value.members if (m.key or "").lower() in _NAMES and m.token.startswith('"'))
    return plain(_decoded(next(names, '""'))[:MAX_LEAD])


def _step(key: str | None, index: int) -> str:
    if key is None:
        return f"[{index}]"
    return f".{key}" if key.isidentifier() else f"[{json.dumps(key, ensure_ascii=False)}]"
