"""Text as Discord messages.

Invariants:
- What comes from a user, a file or a model is escaped, or stands in a code block that it cannot close.
- No message is longer than `_LIMIT`, counted after escaping. A code block ends in the message where it began.
- Nothing is dropped: what is too long for messages is attached whole.
"""

import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass

from irisgate.interfaces.discord.buttons import Button
from irisgate.render.text import prose, visible

_LIMIT = 1999
_FENCE = "```\n{}\n```"
_ROOM = _LIMIT - 200  # The rest is for the fence, and for a headline or a note beside it.
_BLOCKS = 3
_FILE_CHARACTERS = 2_000_000  # At four bytes each, under Discord's 10 MiB.
_MARKUP = re.compile(r"[\\*_~`|<>#\-+\[\]():@/]")


@dataclass(frozen=True)
class Post:
    """One message. `file` is a name and a text, and each button comes with its label."""

    text: str
    file: tuple[str, str] | None = None
    buttons: tuple[tuple[str, Button], ...] = ()


def length(text: str) -> int:
    """In UTF-16 units, which is never less than Discord counts."""
    return len(text.encode("utf-16-le")) // 2


def escaped(text: str) -> str:
    """One line, with no markdown, link, mention or emoji code."""
    return _MARKUP.sub(r"\\\g<0>", prose(text))


def words(text: str) -> list[Post]:
    """Escaping at most doubles a line."""
    lines = (part for line in text.split("\n") for part in textwrap.wrap(prose(line), _LIMIT // 2))
    return joined(Post(escaped(line)) for line in lines)


def block(text: str, filename: str, brief: str | None = None) -> list[Post]:
    """A long text is attached, below the start of `brief`, or of itself."""
    text = visible(text).rstrip("\n")
    parts = _parts(text) if len(text) <= _BLOCKS * _LIMIT else None
    if parts and len(parts) <= _BLOCKS and all(length(part) <= _ROOM for part in parts):
        return [Post(_FENCE.format(part)) for part in parts]
    start = _parts(visible(brief or text)[:_LIMIT].rstrip("\n"))[0]
    posts = [Post(_FENCE.format(start if length(start) <= _ROOM else f"{start[: _ROOM // 2 - 1]}…"))]
    files = [text[at : at + _FILE_CHARACTERS] for at in range(0, len(text), _FILE_CHARACTERS)]
    for number, content in enumerate(files, 1):
        if len(files) == 1:
            posts.append(Post("That is only a part. All of it is attached.", (filename, f"{content}\n")))
        else:
            note = f"That is only a part. All of it is attached: file {number} of {len(files)}."
            posts.append(Post(note, (f"{number}-{filename}", content)))
    return posts


def joined(posts: Iterable[Post]) -> list[Post]:
    """In as few messages as fit. Nothing is added to one that has a file or buttons, since those show last."""
    messages: list[Post] = []
    for post in posts:
        last = messages[-1] if messages else None
        if last and not (last.file or last.buttons) and length(both := f"{last.text}\n{post.text}") <= _LIMIT:
            messages[-1] = Post(both, post.file, post.buttons)
        else:
            messages.append(post)
    return messages


def _parts(text: str) -> list[str]:
    """Split at line ends only. A space of no width keeps backticks apart, since nothing escapes them in a block."""
    parts: list[str] = []
    for line in re.sub("`(?=`)", "`\u200b", text).split("\n"):
        if parts and length(parts[-1]) + 1 + length(line) <= _ROOM:
            parts[-1] += f"\n{line}"
        else:
            parts.append(line)
    return parts
