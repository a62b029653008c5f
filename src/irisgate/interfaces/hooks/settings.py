"""The few settings that decide on a read, taken from the TOML files without the slow validation of all the rest."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from irisgate.errors import UsageError
from irisgate.masking import Mask

# A name outside these may be a misspelt `denied_paths`, and so brings on the full validation.
TABLES = {
    *("profile", "models", "roles", "profiles", "deliberation", "actions", "voice", "resident"),
    *("ledger", "server", "cluster", "discord"),
}
LOCAL_ACTIONS = {
    "denied_paths",
    "destructive_terms",
    "approval_minutes",
    "capabilities",
    "separate_approver",
    "second_person",
    "sandbox",
}
ACTIONS = LOCAL_ACTIONS | {"aliases", "undo_days", "undo_megabytes", "rule_hours", "passed_tools"}
_CREDENTIAL = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.I)


class Settings(NamedTuple):
    """`state` is what is IRIS's own."""

    state: tuple[Path, ...]
    denied: tuple[str, ...]
    passed_tools: tuple[str, ...]
    may_read: bool
    mask: Mask


def read(home: Path, config: Path | None, root: Path) -> Settings:
    path, local_path = config or home / "config.toml", root / "iris.toml"
    try:
        table = _table(path, TABLES, ACTIONS) if config or os.path.lexists(path) else {}
        is_local = local_path.is_file() and local_path.resolve() != path.resolve()
        layers = [
            table.get("actions", {}),
            *([_table(local_path, {"actions"}, LOCAL_ACTIONS).get("actions", {})] if is_local else []),
        ]
        key = table.get("ledger", {}).get("signing_key")
        own = [home, path, *([path.resolve().parent / os.path.expanduser(key)] if key else [])]
        named = {spec.get("api_key_env") for spec in table.get("models", {}).values()}
        named.add(table.get("discord", {}).get("token_env"))
        return Settings(
            state=tuple(place.resolve() for place in own),
            denied=tuple(pattern for layer in layers for pattern in _texts(layer.get("denied_paths", []))),
            passed_tools=tuple(_texts(layers[0].get("passed_tools", []))),
            may_read=all("read" in _texts(layer.get("capabilities", {}).get("hook", ["read"])) for layer in layers),
            mask=Mask({name: value for name, value in os.environ.items() if name in named or _CREDENTIAL.search(name)}),
        )
    except (OSError, ValueError, TypeError, AttributeError) as error:
        from irisgate.actions import local_policy
        from irisgate.config import load_config

        load_config(config, home)  # These name the cause.
        local_policy.read(root, (path.resolve(),))
        raise UsageError(f"Cannot use the configuration {path}: {error}. Correct it.") from error


def _table(path: Path, tables: set[str], actions: set[str]) -> dict[str, Any]:
    table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    if not (tables.issuperset(table) and actions.issuperset(table.get("actions", {}))):
        raise ValueError("it holds an unknown name")
    return table


def _texts(value: object) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(one, str) for one in value):
        raise ValueError("a list of texts is expected")
    return value
