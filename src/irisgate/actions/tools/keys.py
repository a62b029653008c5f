"""Setting one value in a JSON, YAML or TOML text, and leaving every other byte as it is."""

import json
import re
import tomllib
from collections.abc import Callable
from copy import copy
from itertools import islice
from typing import Any

import tomlkit
import yaml
from pydantic import JsonValue

from irisgate.actions.workspace import StepFailed

_PARSERS: dict[str, Callable[[str], Any]] = {
    "json": json.loads,
    "yaml": yaml.safe_load,
    "yml": yaml.safe_load,
    "toml": tomllib.loads,
}
_INVALID = (ValueError, LookupError, AttributeError, yaml.YAMLError, RecursionError)
_LISTED = 5000


def keys_in(path: str, text: str) -> list[str]:
    """The first keys that hold a plain value, with dots between their levels. A file of another kind has none."""
    try:
        waiting = [("", _PARSERS[path.rpartition(".")[2].lower()](text))]
    except _INVALID:
        return []
    for key, value in islice(waiting, _LISTED):  # YAML aliases can make the levels endless.
        if isinstance(value, dict) and len(waiting) < _LISTED:
            waiting += [(f"{key}.{name}", inner) for name, inner in value.items()]
    return [key[1:] for key, value in waiting if key and not isinstance(value, dict | list)]


def with_key(path: str, key: str, value: JsonValue, text: str) -> str:
    """`key` has dots between its levels. The result is read back, and refused unless only that value differs."""
    kind = path.rpartition(".")[2].lower()
    if kind not in _PARSERS:
        raise StepFailed(f"{path} is not a JSON, YAML or TOML file. Replace the text instead.")
    parse, edit = _PARSERS[kind], _set_in_toml if kind == "toml" else _splice
    try:
        expected = parse(text) or {}
    except _INVALID as error:
        raise StepFailed(f"{path} is not valid {kind.upper()}: {' '.join(str(error).split())[:160]}.") from error
    try:
        levels = _levels(expected, key.split("."))
        edited = edit(text, levels, value)
        if _same(parse(edited), _with(expected, levels, value)):
            return edited
    except (ValueError, TypeError, LookupError, yaml.YAMLError, RecursionError):
        pass
    raise StepFailed(
        f"{key} cannot be set to that in {path} without changing something else. Replace the text instead."
    )


def _levels(data: Any, parts: list[str]) -> list[str]:
    """A name may have dots of its own. At each level, the longest one that exists is meant."""
    if not parts or not isinstance(data, dict | list):
        return parts
    if isinstance(data, list):
        return [parts[0], *_levels(data[int(parts[0])], parts[1:])]
    count = next((count for count in range(len(parts), 0, -1) if ".".join(parts[:count]) in data), 1)
    name = ".".join(parts[:count])
    return [name, *_levels(data.get(name), parts[count:])]


def _with(data: Any, levels: list[str], value: JsonValue) -> Any:
    """A copy, so that a place which shares its value through a YAML alias is expected to stay as it was."""
    if not levels:
        return value
    changed = copy(data)
    place = int(levels[0]) if isinstance(data, list) else levels[0]
    changed[place] = _with(data[place] if isinstance(place, int) or place in data else {}, levels[1:], value)
    return changed


def _same(one: Any, other: Any) -> bool:
    """Equality by Python's rules would take 1 for true."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one)
    return repr(one) == repr(other)


def _set_in_toml(text: str, levels: list[str], value: JsonValue) -> str:
    document = tomlkit.parse(text)
    data: Any = document
    for level in levels[:-1]:
        if not isinstance(data, list) and level not in data:
            data[level] = tomlkit.table()
        data = data[int(level) if isinstance(data, list) else level]
    data[int(levels[-1]) if isinstance(data, list) else levels[-1]] = value
    edited = tomlkit.dumps(document)
    return re.sub(r"(?<!\r)\n", "\r\n", edited) if text.count("\r\n") == text.count("\n") > 0 else edited


def _splice(text: str, levels: list[str], value: JsonValue) -> str:
    """YAML's parser gives the offsets of each node, and it reads JSON too once tabs are spaces."""
    node = yaml.compose(text.replace("\t", " "), yaml.SafeLoader)
    newline = "\r\n" if "\r\n" in text else "\n"
    flow = bool(getattr(node, "flow_style", False))
    for depth, level in enumerate(levels):
        flow = flow or bool(getattr(node, "flow_style", False))
        if isinstance(node, yaml.SequenceNode):
            node = node.value[int(level)]
        elif node is not None and (found := [child for name, child in node.value if name.value == level]):
            node = found[-1]
        else:
            for inner in reversed(levels[depth + 1 :]):
                value = {inner: value}
            return _add(text, node, f"{_spell(level, flow)}: {_spell(value, flow)}", newline)
    assert node is not None
    start, end = node.start_mark.index, _end(text, node)
    quoted = isinstance(value, str) and text[start : start + 1] == '"'
    return text[:start] + " " * (start == end) + _spell(value, flow or quoted) + text[end:]


def _add(text: str, mapping: Any, entry: str, newline: str) -> str:
    if mapping is None:
        return text + newline * (text[-1:] not in {"", "\n"}) + entry + newline
    if not mapping.value:
        return text[: mapping.start_mark.index + 1] + entry + text[mapping.start_mark.index + 1 :]
    name, last = mapping.value[-1]
    end = _end(text, last)
    if mapping.flow_style:
        before = text[: name.start_mark.index]
        return f"{text[:end]},{before[len(before.rstrip()) :] or ' '}{entry}{text[end:]}"
    end += len(re.split(r"\r?\n", text[end:], maxsplit=1)[0])
    return f"{text[:end]}{newline}{' ' * name.start_mark.column}{entry}{text[end:]}"


def _end(text: str, node: Any) -> int:
    """A block's own end lies past the comments and blank lines that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return len(text[: node.end_mark.index].rstrip())


def _spell(value: JsonValue, as_json: bool) -> str:
    if as_json or (isinstance(value, str) and "\n" in value):
        return json.dumps(value, ensure_ascii=False)
    dumped = yaml.safe_dump(value, default_flow_style=True, allow_unicode=True, width=float("inf"), sort_keys=False)
    return dumped.removesuffix("...\n").strip()
