"""Tools that write text. An edit keeps the file's encoding, byte order mark and line ends."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from pydantic import Field, JsonValue

from irisgate.actions.paths import expand, is_glob, locate
from irisgate.actions.plan import Target
from irisgate.actions.tools.tool import OnPath
from irisgate.actions.view import View
from irisgate.actions.workspace import StepFailed
from irisgate.documents.document import Unreadable
from irisgate.documents.text import decode


class Write(OnPath):
    content: str


class Replace(OnPath):
    old: str = Field(min_length=1)
    new: str


class SetKey(OnPath):
    key: str = Field(min_length=1)
    value: JsonValue


def one_file(view: View, args: OnPath) -> list[Target]:
    if "*" in args.path and is_glob(view, args.path):
        raise StepFailed(f"{args.path} is a pattern, and this step needs one name.")
    return [Target(path=locate(view, args.path))]


def files(view: View, args: OnPath) -> list[Target]:
    paths = expand(view, args.path)
    return [Target(path=path) for path in paths if len(paths) == 1 or view.type(path) != "folder"]


def one_or_more(view: View, args: OnPath) -> list[Target]:
    return files(view, args) if "*" in args.path or "?" in args.path else one_file(view, args)


def write_file(view: View, args: Write, targets: Sequence[Target]) -> None:
    if args.path.endswith("/"):
        raise StepFailed(f"{args.path} names a folder, and this step needs a file.")
    view.write(targets[0].path, args.content.encode())


def append_file(view: View, args: Write, targets: Sequence[Target]) -> None:
    """The content goes on lines of its own."""

    def append(text: str) -> str:
        ended = [
            part if not part or part.endswith("\n") else part + _as_in(text, "\n")
            for part in (text, _as_in(text, args.content))
        ]
        return "".join(ended)

    for target in targets:
        if view.node(target.path) is None:
            view.write(target.path, b"")
        _edit(view, target.path, append)


def replace_text(view: View, args: Replace, targets: Sequence[Target]) -> None:
    """Every occurrence is replaced. Under a glob, a file that is not text is passed over."""
    old = re.compile(r"\r?\n".join(map(re.escape, re.split(r"\r?\n", args.old))))
    found = 0

    def replace(text: str) -> str:
        nonlocal found
        new = _as_in(text, args.new)
        edited, count = old.subn(lambda _: new, text)
        found += count
        return edited

    for target in targets:
        _edit(view, target.path, replace, text_only=len(targets) == 1)
    if not found:
        raise StepFailed(f"The text to replace is not in {args.path}.")


def set_key(view: View, args: SetKey, targets: Sequence[Target]) -> None:
    from irisgate.actions.tools.keys import with_key

    for target in targets:
        _edit(view, target.path, partial(with_key, target.path, args.key, args.value))


def _as_in(text: str, addition: str) -> str:
    """With the line end that most of the text has."""
    return re.sub(r"\r?\n", "\r\n", addition) if 2 * text.count("\r\n") > text.count("\n") else addition


def _edit(view: View, path: str, change: Callable[[str], str], *, text_only: bool = True) -> None:
    data = view.read(path)
    try:
        text, encoding = decode(data)
    except Unreadable as error:
        if text_only:
            raise StepFailed(f"{path} is not a text file.") from error
        return
    if (edited := change(text)) == text:
        return
    if encoding == "utf_16":
        encoding += "_be" if data.startswith(b"\xfe\xff") else "_le"
    try:
        mark = data.removesuffix(text.encode(encoding))
        if mark not in {b"", "\ufeff".encode(encoding, "ignore")}:
            raise UnicodeError
        view.write(path, mark + edited.encode(encoding))
    except UnicodeError as error:
        raise StepFailed(f"{path} is saved as {encoding}, which cannot hold this edit. Save it as UTF-8.") from error
