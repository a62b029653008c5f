"""What the shell is known to hold at one point in a line: its variables and its folder."""

import posixpath
from collections.abc import Mapping
from typing import NamedTuple

from irisgate.actions.commands.arguments import ONE, Argument
from irisgate.actions.commands.syntax import require

_MAX_FOLDERS = 32

# The folders that a command may run in, from where the line starts. None is one that is not known.
Folders = frozenset[str | None]
START: Folders = frozenset({""})


class State(NamedTuple):
    variables: Mapping[str, Argument]
    folders: Folders

    def assign(self, name: str, value: Argument) -> "State":
        return State({**self.variables, name: value}, self.folders)

    def merge(self, other: "State") -> "State":
        """What holds whichever of the two is the case."""
        if other is self:
            return self
        variables = {
            name: value if self.variables.get(name) == other.variables.get(name) else ONE
            for name, value in {**self.variables, **other.variables}.items()
        }
        return State(variables, self.folders | other.folders)


class Outcome(NamedTuple):
    succeeded: State
    failed: State

    @property
    def either(self) -> State:
        return self.succeeded.merge(self.failed)


def paths(argument: Argument, folders: Folders) -> list[str | None]:
    """Each path that the argument may name. None is one that is not known."""
    name = argument.name
    if name is None or argument.start.startswith("/") or (name.startswith("~") and argument.text is None):
        return [name]
    return [None if folder is None else posixpath.join(folder, name) for folder in sorted(folders, key=str)]


def working_folder(folders: Folders) -> Argument:
    """The output of `pwd`."""
    return Argument(("/", ""), "." if folders == START else None)


def enter(target: Argument, folders: Folders) -> Folders:
    """`cd` resolves `..` in the text of the path, and failing that on disk, so both readings are kept."""
    entered = set(paths(target, folders))
    entered |= {posixpath.normpath(path) for path in entered if path and ".." in path and not path.startswith("~")}
    require(len(entered) <= _MAX_FOLDERS)
    return frozenset(entered)
