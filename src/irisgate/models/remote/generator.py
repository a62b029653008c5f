"""A model on a server as generator. Each prompt is one request, and gets one attempt."""

import asyncio
import copy
import ipaddress
import os
import re
import threading
import time
from collections.abc import Sequence
from concurrent.futures import wait
from contextlib import suppress
from functools import cache
from typing import Any

import httpx2

from irisgate.config.models import ModelSpec
from irisgate.errors import Cancelled, UsageError
from irisgate.masking import Mask
from irisgate.models.protocols import Completion, Deadline, Failure, Message, ModelInfo, Prompt
from irisgate.models.remote import failures, schemas
from irisgate.models.remote.anthropic import Anthropic
from irisgate.models.remote.dialect import Dialect, Refused
from irisgate.models.remote.gemini import Gemini
from irisgate.models.remote.ollama import Ollama
from irisgate.models.remote.openai import OpenAI
from irisgate.models.remote.pace import Pace
from irisgate.models.tuned import TunedElsewhere
from irisgate.version import VERSION

_DIALECTS: dict[str, type[Dialect]] = {"ollama": Ollama, "openai": OpenAI, "anthropic": Anthropic, "gemini": Gemini}
_VENDOR_SECONDS, _CONNECT_SECONDS, _POLL_SECONDS = 120, 10, 0.05
_THINKING_TOKENS = 4000
_MAX_BYTES = 5_000_000
# A server that applies a chat template reads these as its own, so a document could end its turn with one.
_CONTROL_TOKEN = re.compile(r"<(?=[|｜]\S{1,40}[|｜]>|/?s>|(?:start|end)_of_turn>)|\[(?=/?(?:INST|SYSTEM_PROMPT)\])")
_FENCE = re.compile(r"\s*```(?:json)?(.*)```\s*", re.S)


class RemoteGenerator:
    def __init__(self, spec: ModelSpec) -> None:
        self.info = ModelInfo(provider=spec.provider, model=spec.model)
        self._spec = spec
        self._dialect = _DIALECTS[spec.provider](spec)
        self._pace = Pace(spec.concurrency, spec.per_minute)
        self._mask = Mask({"": (key := _key(spec))}, shortest=6)
        self._revision: list[str | None] = []
        self._refuses_tuned, self._untuned = False, threading.Event()
        self._client = httpx2.AsyncClient(
            headers={"user-agent": f"iris/{VERSION}", **self._dialect.headers(key)},
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            limits=httpx2.Limits(max_connections=None),
            trust_env=not is_loopback(spec),  # A proxy would carry it off the machine.
        )

    def generate(self, prompts: Sequence[Prompt], deadline: Deadline) -> list[Completion | Failure]:
        """Leaving early closes the connections, which tells the server to stop."""
        asked = [asyncio.run_coroutine_threadsafe(self._ask(p, deadline.at), _loop(os.getpid())) for p in prompts]
        try:
            while wait(asked, _POLL_SECONDS).not_done:
                if deadline.cancel.is_set():
                    raise Cancelled("Cancelled.")
            return [one.result() for one in asked]
        finally:
            for one in asked:
                one.cancel()

    def untuned(self) -> "RemoteGenerator":
        """Over the same connections, but it sends no prompt until the server has shown that its model is not tuned."""
        other = copy.copy(self)
        other._refuses_tuned = True
        return other

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._client.aclose(), _loop(os.getpid())).result()

    async def _ask(self, prompt: Prompt, until: float) -> Completion | Failure:
        allowed = until - time.monotonic()
        with suppress(TimeoutError):
            async with asyncio.timeout(allowed), self._pace.turn() as started:
                return await self._attempt(prompt, started)
        return Failure(kind="timeout", message=f"no reply from {self._spec.address} within {allowed:.3g} seconds")

    async def _attempt(self, prompt: Prompt, started: float) -> Completion | Failure:
        spec, asked = self._spec, 0.0
        seconds = spec.seconds or (_VENDOR_SECONDS if self._dialect.is_vendor else None)
        try:
            async with asyncio.timeout(seconds):
                reply = await self._complete(prompt)
            self._pace.succeeded()
            return reply
        except Refused as refused:
            failure, asked = refused.failure, refused.wait
        except TimeoutError:
            failure = Failure(kind="timeout", message=f"no reply from {spec.address} within {seconds:g} seconds")
        except httpx2.HTTPError as error:
            unreached = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
            cause = self._masked(str(error).encode(errors="replace")).rstrip(".") or type(error).__name__
            message = (
                f"cannot reach {spec.address}: {cause}; check that it runs"
                if unreached
                else f"the connection to {spec.address} broke: {cause}"
            )
            failure = Failure(kind="provider_error", message=message)
        except ValueError:
            message = f"what {spec.address} sent is no reply of the {spec.provider} API; check `url`"
            failure = Failure(kind="provider_error", message=message)
        if not failure.final:
            self._pace.failed(started, min(asked, failures.LONGEST_WAIT), limited=failure.kind == "rate_limit")
        return failure

    async def _complete(self, prompt: Prompt) -> Completion:
        dialect = self._dialect
        known = self._revision or [await dialect.revision(self._exchange)]
        path, body = dialect.request(self._adapted(prompt))
        body = _laid_over(body, self._spec.options or {})
        if self._refuses_tuned and not self._untuned.is_set():
            if await dialect.is_tuned(self._exchange, body):
                raise TunedElsewhere(self._spec.model)
            self._untuned.set()
        reply = dialect.completion(await self._exchange(path, body))
        self._revision[:] = known
        text = fenced[1] if (fenced := _FENCE.fullmatch(reply.text)) else reply.text
        text = schemas.unwrapped(text) if dialect.is_vendor and prompt.json_schema else text
        return reply.model_copy(update={"text": text, "revision": reply.revision or known[0]})

    def _adapted(self, prompt: Prompt) -> Prompt:
        vendor, thinking, schema = self._dialect.is_vendor, self._spec.thinking_tokens, prompt.json_schema

        def worded(message: Message) -> Message:
            if message.role == "assistant":
                wraps = vendor and schema
                return message.model_copy(update={"content": schemas.wrapped(message.content)}) if wraps else message
            return message.model_copy(update={"content": _CONTROL_TOKEN.sub(r"\g<0> ", message.content)})

        return Prompt(
            messages=tuple(map(worded, prompt.messages)),
            json_schema=schema and (schemas.portable if vendor else schemas.for_grammar)(schema),
            max_tokens=prompt.max_tokens + (_THINKING_TOKENS * vendor if thinking is None else thinking),
        )

    async def _exchange(self, path: str, body: Any = None) -> bytes:
        """An error is masked before it is shortened, since a server may quote the key that it was sent."""
        data = bytearray()
        async with self._client.stream("POST" if body else "GET", self._spec.address + path, json=body) as response:
            async for piece in response.aiter_bytes():
                data += piece
                if len(data) > _MAX_BYTES:
                    raise ValueError("too large")
        if response.status_code != httpx2.codes.OK:
            text = self._masked(bytes(data))
            asked = failures.wait_asked(response.headers, text)
            raise Refused(failures.named(self._spec, response.status_code, text, asked), asked)
        return bytes(data)

    def _masked(self, data: bytes) -> str:
        return self._mask.over(data).decode(errors="replace")


def is_loopback(spec: ModelSpec) -> bool:
    host = httpx2.URL(spec.address).host
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback or ipaddress.ip_address(host).is_unspecified
    return host == "localhost"


def _key(spec: ModelSpec) -> str:
    if (variable := spec.key_variable) is None:
        return ""
    if not (key := os.environ.get(variable, "").strip()):
        raise UsageError(f"{variable} is not set, and {spec.model} needs a key. Run: export {variable}=…")
    if not re.fullmatch(r"[!#-&(-~]+", key):
        raise UsageError(f"{variable} holds a space, a quote or a character outside ASCII. Set it to the key alone.")
    return key


def _laid_over(body: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """Tables merge, so that one of Ollama's `options` can be set without losing the others."""
    both = {name for name in options if isinstance(options[name], dict) and isinstance(body.get(name), dict)}
    return body | options | {name: _laid_over(body[name], options[name]) for name in both}


_STARTING = threading.Lock()


def _loop(process: int) -> asyncio.AbstractEventLoop:
    """One for all servers, in a thread of its own, so that a caller may have a loop running, as a notebook has."""
    with _STARTING:
        return _started(process)


@cache
def _started(_process: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="iris-requests", daemon=True).start()
    return loop
