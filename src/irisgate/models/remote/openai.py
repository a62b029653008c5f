"""OpenAI's Chat Completions, which llama.cpp, vLLM and OpenRouter speak too."""

from typing import Any

from pydantic import Field

from irisgate.models.protocols import Completion, Prompt
from irisgate.models.remote.dialect import Dialect, Wire


class _Message(Wire):
    content: str | None = None
    refusal: str | None = None


class _Choice(Wire):
    message: _Message
    finish_reason: str | None = None


class _Usage(Wire):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Reply(Wire):
    choices: list[_Choice] = Field(min_length=1)
    model: str | None = None
    usage: _Usage | None = None


class OpenAI(Dialect):
    @property
    def is_vendor(self) -> bool:
        """Every vendor needs a key, and what suits a vendor also works on a server of one's own."""
        return self.spec.key_variable is not None

    def request(self, prompt: Prompt) -> tuple[str, dict[str, Any]]:
        schema = {"name": "reply", "strict": True, "schema": prompt.json_schema}
        return "/chat/completions", {
            "model": self.spec.model,
            "messages": [message.model_dump() for message in prompt.messages],
            **({"response_format": {"type": "json_schema", "json_schema": schema}} if prompt.json_schema else {}),
            "max_completion_tokens": prompt.max_tokens,
            **({} if self.is_vendor else {"temperature": 0}),  # Models that think refuse a temperature.
        }

    def completion(self, body: bytes) -> Completion:
        reply = _Reply.model_validate_json(body)
        choice, usage = reply.choices[0], reply.usage or _Usage()
        return Completion(
            text=choice.message.content or "",
            prompt_tokens=usage.prompt_tokens,
            output_tokens=usage.completion_tokens,
            cut_off=choice.finish_reason in {"length", "error"},
            refusal=choice.message.refusal
            or "the content filter stopped it" * (choice.finish_reason == "content_filter"),
            revision=reply.model,
        )
