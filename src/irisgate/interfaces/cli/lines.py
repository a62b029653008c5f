"""Reading the messages of a conversation: with history and editing at a terminal, and a line at a time from a pipe."""

import sys
from collections.abc import Iterator, Sequence


def piped() -> Iterator[str]:
    """Each is answered before the next is read. Bytes that are not UTF-8 are kept, so that the guard can name them."""
    for chunk in sys.stdin.buffer if sys.stdin else ():
        yield from (line.decode("utf-8-sig", "surrogateescape") for line in chunk.splitlines())


def typed(history: Sequence[str], commands: Sequence[str]) -> Iterator[str]:
    """Ctrl-C drops the line, and Ctrl-D ends. A paste is one message, however many lines it has."""
    from prompt_toolkit import PromptSession
    from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
    from prompt_toolkit.completion import WordCompleter
    from prompt_toolkit.history import InMemoryHistory
    from prompt_toolkit.output import create_output

    editor = PromptSession[str](
        [("bold ansicyan", "you> ")],
        history=InMemoryHistory(list(history)),
        auto_suggest=AutoSuggestFromHistory(),
        completer=WordCompleter(list(commands), sentence=True),
        complete_while_typing=False,
        reserve_space_for_menu=0,
        output=create_output(sys.stderr),
    )
    while True:
        try:
            yield editor.prompt()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
