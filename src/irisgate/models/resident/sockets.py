"""Where resident models listen: in a folder that only this user can enter."""

import os
import socket
import stat
import sys
import tempfile
from multiprocessing.connection import Connection
from pathlib import Path

# A socket's path is limited to 104 bytes on macOS, and its name needs some of them.
_LONGEST_FOLDER = 80


def private_folder() -> Path | None:
    """None where there can be no such folder, or where someone else could have made or entered it."""
    if sys.platform == "win32":
        return None
    folder = Path(os.environ.get("XDG_RUNTIME_DIR") or tempfile.gettempdir(), f"irisgate-{os.getuid()}").absolute()
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
    except OSError:
        return None
    private = stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077
    return folder if private and len(os.fsencode(folder)) <= _LONGEST_FOLDER else None


def connect(address: Path) -> Connection | None:
    """None if nothing listens there."""
    with socket.socket(socket.AF_UNIX) as client:
        try:
            client.connect(str(address))
        except (FileNotFoundError, ConnectionRefusedError):
            return None
        return Connection(client.detach())


def listen(address: Path) -> socket.socket:
    """Take the address over from a process that has gone."""
    address.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(address))
    address.chmod(0o600)
    listener.listen()
    return listener
