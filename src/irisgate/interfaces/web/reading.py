"""Reading a body whole. What a parser would pass over is refused, since a check without it would look complete."""

import json
from collections import Counter
from contextlib import suppress
from typing import Any

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser

from irisgate.engine.remote.orders import File
from irisgate.errors import UsageError
from irisgate.frozen import printable

MAX_FILES = 200


class _Parser(MultiPartParser):
    """Starlette takes a form that lacks its closing boundary, and drops its last part."""

    has_ended = False

    def on_end(self) -> None:
        self.has_ended = True


def media_of(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def json_of(request: Request) -> bytes:
    """`request.body` would keep the bytes for as long as the caller waits."""
    data = b"".join([chunk async for chunk in request.stream()])
    with suppress(ValueError, RecursionError):  # Validation words those.
        await run_in_threadpool(json.loads, data, object_pairs_hook=once_each)
    return data


async def form_of(request: Request) -> tuple[list[tuple[str, str]], tuple[File, ...]]:
    """The fields, and the uploads, which are the parts called `files`."""
    if media_of(request) != "multipart/form-data":
        return await _taken_from(await request.form())
    parser = _Parser(request.headers, request.stream(), max_files=MAX_FILES)
    try:
        found = await _taken_from(await parser.parse())
    except MultiPartException as error:
        raise HTTPException(400, error.message) from error
    if not parser.has_ended:
        raise HTTPException(400, "The form breaks off before its closing boundary. Send all of it.")
    return found


def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
        raise UsageError(f'"{name[:100]}" is given more than once. Give it once.')
    return fields


async def _taken_from(form: FormData) -> tuple[list[tuple[str, str]], tuple[File, ...]]:
    """A browser sends one empty part with no name when no file was chosen."""
    fields, files = [], []
    try:
        for name, part in form.multi_items():
            if isinstance(part, UploadFile) and name != "files":
                raise UsageError(f'"{name[:100]}" must be a text. Send each document as a part called "files".')
            if isinstance(part, UploadFile):
                if part.filename or part.size:
                    files.append(File(name=printable(part.filename or "upload")[-255:], data=await part.read()))
            elif name != "files":
                fields.append((name, part))
            elif part:
                raise UsageError('Each "files" of the form must be a file.')
    finally:
        await form.close()
    return fields, tuple(files)
