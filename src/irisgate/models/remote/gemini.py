"""Google's Gemini API."""

from typing import Any
from urllib.parse import quote

from pydantic import ConfigDict
from pydantic.alias_generators import to_camel

from irisgate.models.protocols import Completion, Prompt
from irisgate.models.remote.dialect import Dialect, Wire

_REFUSALS = {"SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"}


class _Camel(Wire):
    model_config = ConfigDict(alias_generator=to_camel)


class _Part(_Camel):
    text: str = ""
    thought: bool = False


class _Content(_Camel):
    parts: tuple[_Part, ...] = ()


class _Candidate(_Camel):
    content: _Content | None = None
    finish_reason: str = ""


class _Feedback(_Camel):
    block_reason: str = ""


class _Usage(_Camel):
    prompt_token_count: int = 0
    candidates_token_count: int = 0
    thoughts_token_count: int = 0


class _Reply(_Camel):
    candidates: tuple[_Candidate, ...] = ()
    prompt_feedback: _Feedback | None = None
    usage_metadata: _Usage | None = None
    model_version: str | None = None


class Gemini(Dialect):
    def headers(self, key: str) -> dict[str, str]:
        return {"x-goog-api-key": key} if key else {}

    def request(self, prompt: Prompt) -> tuple[str, dict[str, Any]]:
        system, *turns = prompt.messages
        output = {"responseMimeType": "application/json", "responseJsonSchema": prompt.json_schema}
        return f"/models/{quote(self.spec.model.removeprefix('models/'), safe='')}:generateContent", {
            "systemInstruction": {"parts": [{"text": system.content}]},
            "contents": [
                {"role": "user" if turn.role == "user" else "model", "parts": [{"text": turn.content}]}
                for turn in turns
            ],
            "generationConfig": {**(output if prompt.json_schema else {}), "maxOutputTokens": prompt.max_tokens},
        }

    def completion(self, body: bytes) -> Completion:
        reply = _Reply.model_validate_json(body)
        blocked, usage = (reply.prompt_feedback or _Feedback()).block_reason, reply.usage_metadata or _Usage()
        if not (reply.candidates or blocked):
            raise ValueError("no candidate")
        candidate = reply.candidates[0] if reply.candidates else _Candidate()
        refusal = blocked or candidate.finish_reason * (candidate.finish_reason in _REFUSALS)
        return Completion(
            text="".join(part.text for part in (candidate.content or _Content()).parts if not part.thought),
            prompt_tokens=usage.prompt_token_count,
            output_tokens=usage.candidates_token_count + usage.thoughts_token_count,
            cut_off=not refusal and candidate.finish_reason != "STOP",
            refusal=refusal,
            revision=reply.model_version,
        )
