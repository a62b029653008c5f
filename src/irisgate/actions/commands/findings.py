"""Collects the files that a line may read."""

from typing import NamedTuple

from irisgate.actions.commands.arguments import Argument, known
from irisgate.actions.commands.environment import shows_environment
from irisgate.actions.commands.state import Folders, paths
from irisgate.actions.commands.syntax import require

_MAX_WORDS = 2_000
_MAX_PATH = 4_096


class Reads(NamedTuple):
    """`words` are the paths and glob patterns that a line may open or list, with `~` for the home folder.

    `opens_unnamed` is set where it may also print the content of files that it does not name.
    """

    words: tuple[str, ...]
    opens_unnamed: bool


class Findings:
    def __init__(self) -> None:
        self.opens_unnamed = False
        self._opens_unknown = False
        self._words: dict[str, None] = {}
        self._mentioned: dict[tuple[Argument, Folders], None] = {}

    def note(self, argument: Argument, folders: Folders, opened: bool) -> None:
        if argument.pipe or argument.text in ("", "-"):
            return
        for path in paths(argument, folders):
            self._opens_unknown |= opened and path is None
            word = path or argument.name
            text = word or argument.pieces[-1]
            require(len(text) <= _MAX_PATH and not (opened and shows_environment(text)))
            if word:
                self._words[word] = None
        require(len(self._words) <= _MAX_WORDS)

    def mention(self, argument: Argument, folders: Folders) -> None:
        """Text that counts as a path only if the line opens a file whose name is computed: `echo x | xargs cat`."""
        if argument.name:
            self._mentioned[argument, folders] = None

    def reads(self) -> Reads:
        if self._opens_unknown:
            for argument, folders in self._mentioned:
                for word in [argument] if argument.text is None else map(known, dict.fromkeys(argument.text.split())):
                    self.note(word, folders, opened=True)
        return Reads(tuple(self._words), self.opens_unnamed or self._opens_unknown)
