"""Ollama's own API. Its OpenAI-style one cannot set the size of the context, and drops what does not fit."""

import re
from typing import Any

from irisgate.config.models import OLLAMA_CONTEXT
from irisgate.models.protocols import Completion, Failure, Prompt
from irisgate.models.remote.dialect import Dialect, Get, Post, Refused, Wire
from irisgate.models.tuned import MARK

# An earlier server ignores `truncate`, and would cut a prompt without saying so.
_OLDEST = (0, 13, 0)


class _Message(Wire):
    content: str


class _Reply(Wire):
    message: _Message
    done: bool
    done_reason: str = ""
    prompt_eval_count: int = 0
    eval_count: int = 0


class _Version(Wire):
    version: str


class _Model(Wire):
    name: str
    digest: str


class _Tags(Wire):
    models: list[_Model]


class _Shown(Wire):
    license: str = ""


class Ollama(Dialect):
    @property
    def is_vendor(self) -> bool:
        return False

    def request(self, prompt: Prompt) -> tuple[str, dict[str, Any]]:
        return "/api/chat", {
            "model": self.spec.model,
            "messages": [message.model_dump() for message in prompt.messages],
            **({"format": prompt.json_schema} if prompt.json_schema else {}),
            "options": {
                "num_ctx": self.spec.context or OLLAMA_CONTEXT,
                "num_predict": prompt.max_tokens,
                "temperature": 0,
            },
            **dict.fromkeys(("stream", "think", "truncate", "shift"), False),
        }

    def completion(self, body: bytes) -> Completion:
        reply = _Reply.model_validate_json(body)
        return Completion(
            text=reply.message.content,
            prompt_tokens=reply.prompt_eval_count,
            output_tokens=reply.eval_count,
            cut_off=not reply.done or reply.done_reason == "length",
        )

    async def revision(self, get: Get) -> str | None:
        version = _Version.model_validate_json(await get("/api/version")).version
        if (0, 0, 0) < tuple(map(int, re.findall(r"\d+", version)[:3])) < _OLDEST:  # A build from source is 0.0.0.
            message = f"Ollama {version} cuts long prompts in silence; upgrade it to 0.13 or later"
            raise Refused(Failure(kind="provider_error", message=message, final=True))
        names = {self.spec.model.lower(), f"{self.spec.model.lower()}:latest"}
        models = _Tags.model_validate_json(await get("/api/tags")).models
        return next((model.digest for model in models if model.name.lower() in names), None)

    async def is_tuned(self, post: Post, request: dict[str, Any]) -> bool:
        return MARK in _Shown.model_validate_json(await post("/api/show", {"model": request["model"]})).license
