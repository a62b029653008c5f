"""A throwaway tree in which a given shell command finds something to work on."""

import gzip
import io
import os
import re
import tarfile
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

_WORD = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s'"|;&<>()`]+)""")
_NAME = re.compile(r"[\w.*?\[\]/ ,~#+-]{1,60}")
_TAKES_FOLDERS = re.compile(r"(?:find(?: -[LHP])?|cd|rmdir(?: -\S+)*|pushd|-C|-t)((?: +[^\s(!|;&-][^\s|;&]*)+)")
_MAKES = re.compile(r"\b(?:mkdir|ln|touch|tee)\b([^|;&]*)")
_LONG_AGO = 400 * 86_400


def build(root: Path, command: str) -> None:
    """Each word that could be a name becomes a file or a folder, fresh at the top, old in `sub` and empty below."""
    words = ["".join(groups).replace("\\", "") for groups in _WORD.findall(command)]
    text = "".join(f"{word} {number}\n" for number, word in enumerate(["b", "a", "a", *words])) + "\n \r\n"
    folders = {word.strip("'\"") for found in _TAKES_FOLDERS.findall(command) for word in found.split()}
    made = {found.split()[-1].strip("'\"") for found in _MAKES.findall(command) if found.split()}
    names = [
        word for word in words if _NAME.fullmatch(word) and not word.startswith(("-", "/", "~")) and ".." not in word
    ]
    names = [name for name in names if name not in made or "*" in name]
    folders |= {name for name in names if name.endswith("/")}
    if re.search(r"\b(?:mv|cp)\b", command) and names and "." not in names[-1]:
        folders.add(names[-1])
    if "-type d" in command or "rmdir" in command:
        folders |= {name for before, name in pairwise(words) if before in {"-name", "-iname", "rmdir"}}
    files = [_matching(name) for name in names if name not in folders]
    for base in [".", "sub", "sub/deep", *sorted(_matching(name) for name in names if name in folders)]:
        for number, name in enumerate(["a.txt", "b c.log", "empty", *files]):
            with suppress(OSError):
                (path := root / base / name).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(b"" if name == "empty" or base == "sub/deep" else _content(name, f"{base}\n{text}"))
                path.chmod((0o644, 0o777, 0o600, 0o755)[number % 4] if base == "sub" else 0o664)
                age = _LONG_AGO + number if base == "sub" else 60 + number
                os.utime(path, (int(time.time()) - age,) * 2)
    with suppress(OSError):
        (root / "hollow").mkdir()
        (root / "sub/hollow").mkdir(mode=0o700)
        (root / "sub/link").symlink_to("a.txt")
        (root / "sub/broken").symlink_to("nothing")


def _content(name: str, text: str) -> bytes:
    """A name such as x.tar.gz gets a real archive."""
    data = text.encode()
    if re.search(r"\.(?:tar|tgz)", name):
        with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
            member = tarfile.TarInfo("packed/inner.txt")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
        data = packed.getvalue()
    return gzip.compress(data, mtime=0) if re.search(r"\.t?gz", name) else data


def _matching(pattern: str) -> str:
    """A name that the glob fits."""
    return re.sub(r"\[(.)[^]]*\]", r"\1", pattern).replace("*", "x").replace("?", "q")
