"""Anthropic's Messages API."""

from typing import Any

from irisgate.models.protocols import Completion, Prompt
from irisgate.models.remote.dialect import Dialect, Wire


class _Block(Wire):
    type: str
    text: str = ""


class _Usage(Wire):
    input_tokens: int = 0
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    output_tokens: int = 0


class _Reply(Wire):
    content: list[_Block]
    stop_reason: str
    model: str | None = None
    usage: _Usage


class Anthropic(Dialect):
    def headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01", **({"x-api-key": key} if key else {})}

    def request(self, prompt: Prompt) -> tuple[str, dict[str, Any]]:
        system, *turns = prompt.messages
        output = {"format": {"type": "json_schema", "schema": prompt.json_schema}}
        return "/messages", {
            "model": self.spec.model,
            "system": system.content,
            "messages": [turn.model_dump() for turn in turns],
            **({"output_config": output} if prompt.json_schema else {}),
            "max_tokens": prompt.max_tokens,
        }

    def completion(self, body: bytes) -> Completion:
        reply = _Reply.model_validate_json(body)
        usage = reply.usage
        cached = (usage.cache_creation_input_tokens or 0) + (usage.cache_read_input_tokens or 0)
        return Completion(
            text="".join(block.text for block in reply.content if block.type == "text"),
            prompt_tokens=usage.input_tokens + cached,
            output_tokens=usage.output_tokens,
            cut_off=reply.stop_reason not in {"end_turn", "stop_sequence", "refusal"},
            refusal="it gave no reason" * (reply.stop_reason == "refusal"),
            revision=reply.model,
        )
