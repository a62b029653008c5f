"""Putting the hook into an agent's settings, and taking it out again. Nothing else in them changes."""

import json
import os
import re
import shlex
import stat
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from irisgate.errors import UsageError
from irisgate.frozen import printable, without_repeats
from irisgate.interfaces.hooks import splicing

_AGENTS_SECONDS = 600
_OWN_SECONDS = 570

NOTES: Mapping[str, str] = {
    "claude": "Start Claude Code anew and trust the folder if it asks; /hooks then lists the hook.",
    "codex": "Start Codex and trust the hook under /hooks (a project's hook also needs the project to be trusted), "
    "because Codex skips a hook that is new or changed until you do.",
    "gemini": "Start Gemini CLI anew and trust the folder, because it runs no hook in one that is not trusted; "
    "it still shows its own prompts, which no hook can answer.",
}

# An agent goes ahead unless its hook exits with 2 and says why. Codex uses the person's own shell, which may be fish.
_GUARD = (
    '"$@"; case $? in 0) exit 0;; 2) echo >&2; echo "(IRIS hook)" >&2;; '
    '*) echo "The IRIS hook failed, so this call is blocked. Ask the user to run: iris hook install" >&2;; esac; exit 2'
)
# The guard's own name ends in how many of the things around the entry were made for it, and so go with it.
_NAME = "iris-hook-"
_LIST, _TABLE, _TEXT, _FILE = 1, 2, 3, 4


class _Layout(NamedTuple):
    """`variable` moves the user's folder of settings to its value, followed by `below`."""

    event: str
    user_file: str
    project_file: str
    variable: str
    below: str
    options: Mapping[str, object]
    comments: bool = False


_FAIL_CLOSED = {"timeout": _AGENTS_SECONDS, "onFailure": "block"}
_LAYOUTS = {
    # The command holds paths of this machine, so it stays out of the file that a team shares.
    "claude": _Layout("PreToolUse", "settings.json", "settings.local.json", "CLAUDE_CONFIG_DIR", "", _FAIL_CLOSED),
    "codex": _Layout("PreToolUse", "hooks.json", "hooks.json", "CODEX_HOME", "", _FAIL_CLOSED),
    "gemini": _Layout(
        "BeforeTool",
        "settings.json",
        "settings.json",
        "GEMINI_CLI_HOME",
        ".gemini",
        {"name": "iris", "timeout": _AGENTS_SECONDS * 1000},
        comments=True,
    ),
}


class _Entry(NamedTuple):
    """One command of IRIS's. It is `alone` if its group has no other."""

    group: int
    position: int
    alone: bool
    made: int


def settings_file(agent: str, *, project: Path | None) -> Path:
    """The file that holds the hook: the project's, or with no project the user's."""
    if (layout := _LAYOUTS.get(agent)) is None:
        raise UsageError(f"There is no hook for {printable(agent)}. Choose one of: {', '.join(_LAYOUTS)}.")
    if project is not None:
        return project.absolute() / f".{agent}" / layout.project_file
    moved = os.environ.get(layout.variable)
    return (Path(moved, layout.below).absolute() if moved else Path.home() / f".{agent}") / layout.user_file


def install(
    agent: str, *, project: Path | None, program: Sequence[str], home: Path | None = None, config: Path | None = None
) -> Path:
    """`program` starts IRIS. An earlier entry of IRIS's is replaced, one that was written by hand too."""
    path = settings_file(agent, project=project)
    if os.name == "nt":
        raise UsageError("The hook needs a POSIX shell. Run the agent and IRIS under WSL.")
    if project is not None and not project.is_dir():
        raise UsageError(f"There is no folder {printable(str(project))}.")
    words = [
        *program,
        "hook",
        agent,
        "--seconds",
        str(_OWN_SECONDS),
        *(("--home", str(home.absolute())) if home else ()),
        *(("--config", str(config.absolute())) if config else ()),
    ]
    if not program or not os.path.isabs(program[0]) or any(printable(word) != word for word in words):
        raise UsageError("The hook needs the absolute path of IRIS, and paths that are valid UTF-8.")
    mark, before = _read(path)
    text = _with_hook(agent, path, before, words)
    if text != before:
        _write(path, mark + text)
    return path


def remove(agent: str, *, project: Path | None) -> Path | None:
    """The file that held the hook, if one did."""
    path = settings_file(agent, project=project)
    mark, text = _read(path)
    if text is None or not (entries := _entries(agent, path, text)):
        return None
    event, made = _LAYOUTS[agent].event, max(entry.made for entry in entries)
    while entries := _entries(agent, path, text):
        text = _without(text, event, entries[-1])
    if made >= _LIST and not _settings(agent, path, text)["hooks"][event]:
        text = splicing.removed(text, ("hooks", event))
    if made >= _TABLE and not _settings(agent, path, text)["hooks"]:
        text = splicing.removed(text, ("hooks",))
    if made >= _TEXT and text.strip() == "{}":
        text = text.removesuffix("\n").replace("{}", "")
    _write(path, None if made == _FILE and not text else mark + text)
    return path


def present(agent: str, *, project: Path | None) -> bool:
    """Whether the settings name the hook. The agent may still not trust it."""
    path = settings_file(agent, project=project)
    return bool(_entries(agent, path, _read(path)[1] or ""))


def _with_hook(agent: str, path: Path, before: str | None, words: Sequence[str]) -> str:
    layout, text = _LAYOUTS[agent], before or ""
    place = ("hooks", layout.event)

    def group(made: int) -> dict[str, Any]:
        command = shlex.join(["/bin/sh", "-c", _GUARD, f"{_NAME}{made}"])
        # Gemini CLI expands $NAME anywhere in its settings, inside quotes too.
        command += " " + shlex.join(words).replace("$", "$''")
        return {"matcher": "*", "hooks": [{"type": "command", "command": command, **layout.options}]}

    while len(entries := _entries(agent, path, text)) > 1 or (entries and not entries[0].alone):
        text = _without(text, layout.event, entries[-1])
    if entries:  # In its place, since Codex knows the hooks that a person trusts by their positions.
        return splicing.replaced(text, (*place, entries[0].group), group(entries[0].made))
    hooks = _settings(agent, path, text).get("hooks")
    if hooks is None:
        made = _FILE if before is None else _TABLE if text.strip() else _TEXT
        return splicing.appended(text if made == _TABLE else text + "{}\n", (), "hooks", {layout.event: [group(made)]})
    if layout.event not in hooks:
        return splicing.appended(text, place[:1], layout.event, [group(_LIST)])
    return splicing.appended(text, place, None, group(0))


def _without(text: str, event: str, entry: _Entry) -> str:
    return splicing.removed(text, ("hooks", event, entry.group, *(() if entry.alone else ("hooks", entry.position))))


def _entries(agent: str, path: Path, text: str) -> list[_Entry]:
    own = re.compile(rf"""(?s)(?: {_NAME}([0-4]) .*|(?<![^\s/'"])iris(?:gate)?['"]?) hook {agent}(?![\w-])""")
    entries = []
    for number, group in enumerate(_settings(agent, path, text).get("hooks", {}).get(_LAYOUTS[agent].event, ())):
        hooks = group["hooks"] if isinstance(group, dict) and isinstance(group.get("hooks"), list) else []
        for position, hook in enumerate(hooks):
            if isinstance(hook, dict) and (found := own.search(str(hook.get("command")))):
                entries.append(_Entry(number, position, len(hooks) == 1, int(found[1] or 0)))
    return entries


def _settings(agent: str, path: Path, text: str) -> dict[str, Any]:
    layout = _LAYOUTS[agent]
    try:
        plain = splicing.without_comments(text) if layout.comments else text
        settings = json.loads(plain if text.strip() else "{}", object_pairs_hook=without_repeats)
        if not isinstance(settings, dict):
            raise ValueError("it does not hold a JSON object")
        if not isinstance(hooks := settings.get("hooks", {}), dict):
            raise ValueError('"hooks" is not an object')
        if not isinstance(hooks.get(layout.event, []), list):
            raise ValueError(f'"{layout.event}" is not a list')
    except (ValueError, RecursionError) as error:
        problem = f"line {error.lineno} is not valid JSON" if isinstance(error, json.JSONDecodeError) else error
        raise UsageError(f"{path} was left as it is: {problem}. Mend it, and try again.") from error
    return settings


def _read(path: Path) -> tuple[str, str | None]:
    """The byte order mark, and the text after it."""
    try:
        text = path.read_bytes().decode()
    except FileNotFoundError:
        return "", None
    except UnicodeError as error:
        raise UsageError(f"{path} was left as it is: it is not UTF-8. Save it as that, and try again.") from error
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from error
    return "\ufeff" * text.startswith("\ufeff"), text.removeprefix("\ufeff")


def _write(path: Path, text: str | None) -> None:
    """All at once, behind any link, and with the old owner and mode. With no text, the file goes."""
    target = Path(os.path.realpath(path))
    try:
        if text is None:
            target.unlink()
            return
        old = target.stat() if target.exists() else None
        if old and not os.access(target, os.W_OK):
            raise UsageError(f"{path} is read-only, and was left as it is. Change its permissions, and try again.")
        target.parent.mkdir(parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(prefix=f".{target.name}.", dir=target.parent)
        try:
            with open(descriptor, "wb") as file:
                file.write(text.encode())
                if old:
                    with suppress(PermissionError):
                        os.fchown(descriptor, old.st_uid, old.st_gid)
                    os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
                file.flush()
                os.fsync(descriptor)
            os.replace(draft, target)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"{path} cannot be written, and was left as it is: {error.strerror}.") from error
