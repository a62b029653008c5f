"""A chat model as generator, constrained to each prompt's schema."""

import threading
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import llguidance.hf
import torch
from llguidance import LLMatcher
from transformers import AutoModelForCausalLM

from irisgate.cache import key
from irisgate.config.models import ModelSpec
from irisgate.errors import ModelUnavailable
from irisgate.models.embedded.context import SHARED, Context, Feed
from irisgate.models.embedded.loading import describe, identify, loading
from irisgate.models.embedded.prefixes import Prefixes, Snapshot
from irisgate.models.embedded.pretrained import load
from irisgate.models.embedded.reply import Reply
from irisgate.models.protocols import Completion, Deadline, Failure, Message, Prompt, ProviderError

_STEP_TOKENS = 256
_ANY_TEXT = "(?s:.+)"


class EmbeddedGenerator:
    """Decodes prompts as one batch, and keeps the unchanging start of each prompt in the folder `cache`."""

    def __init__(self, spec: ModelSpec, folder: Path, cache: Path | None) -> None:
        with loading(spec, folder):
            self.info, self.identity = describe(spec, folder), identify(spec, folder)
            self._tokenizer, self._model = load(AutoModelForCausalLM, spec, folder, half_on_gpu=True)
        config = self._model.config
        if not self._tokenizer.chat_template:
            raise ModelUnavailable(f"{spec.model} has no chat template. Configure an instruction-tuned model.")
        if set(getattr(config, "layer_types", None) or ()) - {"full_attention", "sliding_attention"}:
            raise ModelUnavailable(f"{spec.model} has layers without attention. Configure a plain transformer.")
        self._limit = getattr(config, "sliding_window", None) or config.max_position_embeddings
        self._vocabulary = llguidance.hf.from_tokenizer(self._tokenizer, n_vocab=config.vocab_size)
        self._ends = {self._vocabulary.eos_token}
        self._context = Context(self._model)
        self._cache = cache
        self._prefixes = Prefixes()
        self._lock = threading.Lock()

    def generate(
        self, prompts: Sequence[Prompt], deadline: Deadline, cache: Path | None = None
    ) -> list[Completion | Failure]:
        """`cache` stands in for the generator's own, in a process that serves several homes."""
        with self._lock, torch.inference_mode():
            groups = [list(group) for _, group in groupby(prompts, key=lambda prompt: prompt.messages[:-1])]
            return [reply for group in groups for reply in self._decode(group, deadline, cache or self._cache)]

    def _decode(self, prompts: list[Prompt], deadline: Deadline, cache: Path | None) -> list[Completion | Failure]:
        """Decode prompts that differ only in their last message."""
        encoded = [self._encode(prompt.messages) for prompt in prompts]
        for prompt, tokens in zip(prompts, encoded, strict=True):
            if len(tokens) + prompt.max_tokens > self._limit:
                message = f"the prompt has {len(tokens)} tokens, too many for a context of {self._limit}"
                return [Failure(kind="context_overflow", message=message, final=True)] * len(prompts)
        shared = _common_start([tokens[:-1] for tokens in encoded])
        fixed = _common_start([shared, self._encode([*prompts[0].messages[:-1], Message(role="user", content="")])])
        self._start_from(fixed, deadline, cache)
        self._read_shared(shared, len(fixed), deadline)
        replies = [
            Reply(owner, tokens, len(shared), self._matcher(prompt), prompt.max_tokens, prompt.json_schema is None)
            for owner, (prompt, tokens) in enumerate(zip(prompts, encoded, strict=True))
        ]
        while active := [reply for reply in replies if reply.active]:
            deadline.check()
            for reply, logits in zip(active, self._context.read([reply.feed() for reply in active]), strict=True):
                self._context.discard(reply.owner, reply.advance(logits))
        return [
            Completion(
                text=self._vocabulary.decode_str([token for token in reply.output if token not in self._ends]),
                prompt_tokens=len(tokens),
                output_tokens=len(reply.output),
                cut_off=not reply.complete,
            )
            for reply, tokens in zip(replies, encoded, strict=True)
        ]

    def _encode(self, messages: Sequence[Message]) -> list[int]:
        chat = [{"role": message.role, "content": self._as_text(message.content)} for message in messages]
        text = self._tokenizer.apply_chat_template(
            chat, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    def _as_text(self, content: str) -> str:
        """Break up control tokens, so that a document cannot end its turn and speak as someone else."""
        for token in self._tokenizer.added_tokens_decoder.values():
            if token.special:
                content = content.replace(token.content, f"{token.content[0]} {token.content[1:]}")
        return content

    def _matcher(self, prompt: Prompt) -> LLMatcher:
        layout: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        grammar = (
            LLMatcher.grammar_from_regex(_ANY_TEXT)
            if prompt.json_schema is None
            else LLMatcher.grammar_from_json_schema(prompt.json_schema, defaults=layout)
        )
        matcher = LLMatcher(self._vocabulary, grammar, log_level=0)
        if matcher.is_error():
            raise ProviderError(f"the schema cannot be enforced: {matcher.get_error()[:200]}")
        return matcher

    def _read_shared(self, tokens: list[int], start: int, deadline: Deadline) -> None:
        for position in range(start, len(tokens), _STEP_TOKENS):
            deadline.check()
            self._context.read([Feed(SHARED, tokens[position : position + _STEP_TOKENS], position)])

    def _start_from(self, prefix: list[int], deadline: Deadline, cache: Path | None) -> None:
        """Bring the context to the end of `prefix`. It always goes through a snapshot, so a cache changes no reply."""

        def compute() -> Snapshot:
            self._context.clear()
            self._read_shared(prefix, 0, deadline)
            return self._context.snapshot()

        self._context.restore(self._prefixes.get(key(self.identity, prefix), cache, compute))


def _common_start(sequences: Sequence[list[int]]) -> list[int]:
    first, last = min(sequences), max(sequences)
    return first[: next((i for i, (a, b) in enumerate(zip(first, last, strict=False)) if a != b), len(first))]
