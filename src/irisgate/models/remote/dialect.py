"""What differs between servers: how a request is worded, and how its reply is read."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict

from irisgate.config.models import ModelSpec
from irisgate.models.protocols import Completion, Failure, Prompt

Get = Callable[[str], Awaitable[bytes]]
Post = Callable[[str, Any], Awaitable[bytes]]


class Wire(BaseModel):
    """Part of a reply. Servers add fields as they like."""

    model_config = ConfigDict(extra="ignore", defer_build=True)


class Refused(Exception):
    """`wait` is the time in seconds that the server asks for."""

    def __init__(self, failure: Failure, wait: float = 0) -> None:
        self.failure = failure
        self.wait = wait


@dataclass(frozen=True)
class Dialect:
    spec: ModelSpec

    @property
    def is_vendor(self) -> bool:
        """Whether it takes only a subset of JSON Schema, and its models think first. Others enforce a whole schema."""
        return True

    def headers(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    def request(self, prompt: Prompt) -> tuple[str, dict[str, Any]]:
        """The path and the body."""
        raise NotImplementedError

    def completion(self, body: bytes) -> Completion:
        """It raises ValueError for a body that is no reply."""
        raise NotImplementedError

    async def revision(self, get: Get) -> str | None:
        """Asked once, before the first request, of a server whose replies do not name the model's version."""
        return None

    async def is_tuned(self, post: Post, request: dict[str, Any]) -> bool:
        """Whether the model that a request names has the mark of `iris train`. Most servers cannot say."""
        return False
