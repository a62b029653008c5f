"""The files beside the ledger: keys, checkpoints and exports. Each is written whole, and read up to a limit."""

import json
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes
from pydantic import ValidationError

from irisgate.errors import UsageError
from irisgate.frozen import Frozen, first_problem, without_repeats

_SMALL_FILE = 100_000

F = TypeVar("F", bound=Frozen)


def private_key(path: Path, make: Callable[[], PrivateKeyTypes]) -> PrivateKeyTypes:
    """It is made if there is none. Of the processes that start together, the first one's key holds."""
    if not os.path.lexists(path):
        with suppress(FileExistsError):
            data = make().private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
            write_whole(path, data, replace=False)
    return pem.load_pem_private_key(path.read_bytes(), None)


def read_json(path: Path, kind: type[F], noun: str, limit: int = _SMALL_FILE) -> F:
    try:
        if not isinstance(
            given := json.loads(read_limited(path, noun, limit), object_pairs_hook=without_repeats), dict
        ):
            raise ValueError("it holds no object")
        return kind.model_validate(given)
    except (ValueError, RecursionError) as error:
        cause = first_problem(error) if isinstance(error, ValidationError) else f"as JSON: {error}"
        raise UsageError(
            f"{path} is no {noun} that this version of IRIS can read ({cause}). Get the file again, unchanged."
        ) from error


def write_whole(path: Path, data: bytes, *, replace: bool = True) -> None:
    """After a crash the file is whole or as it was. Only its owner can read it."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".iris-")
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        (os.replace if replace else os.link)(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


def read_limited(path: Path, noun: str, limit: int = _SMALL_FILE) -> bytes:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # A pipe has none.
            data = b"" if size > limit else file.read(size or limit + 1)
    except OSError as error:
        raise UsageError(f"Cannot read the {noun} {path}: {error.strerror}. Check the path.") from error
    if max(size, len(data)) > limit:
        raise UsageError(f"{path} is larger than any {noun} can be ({limit / 10**6:,g} MB). Check the path.")
    return data
