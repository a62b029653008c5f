"""A provider that answers from a JSON script, for testing a set-up offline."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field, JsonValue, ValidationError

from irisgate.errors import UsageError
from irisgate.frozen import Frozen, first_problem
from irisgate.models.protocols import Completion, Deadline, ModelInfo, Pair, Prompt, ProviderError, Scores, Vector


class _Rule(Frozen):
    fail: Literal["timeout", "provider_error"] | None = None

    def raise_failure(self) -> None:
        if self.fail == "timeout":
            raise TimeoutError
        if self.fail:
            raise ProviderError("the script says to fail")


class _ReplyRule(_Rule):
    when: str = ""
    reply: JsonValue = None


class _ScoreRule(_Rule):
    evidence: str = ""
    claim: str = ""
    supported: float = Field(default=0, ge=0, le=1)
    contradicted: float = Field(default=0, ge=0, le=1)
    answer: str = ""


class _Script(Frozen):
    replies: tuple[_ReplyRule, ...] = ()
    scores: tuple[_ScoreRule, ...] = ()
    alike: tuple[tuple[str, ...], ...] = ()
    seconds: float = Field(default=0, ge=0, le=3600)


class Scripted:
    """A provider of every kind. The first rule whose texts occur in the input answers."""

    def __init__(self, path: str) -> None:
        self.info = ModelInfo(provider="scripted", model=Path(path).name)
        try:
            self._script = _Script.model_validate_json(Path(path).read_bytes())
        except OSError as error:
            raise UsageError(f"Cannot read the script {path}: {error.strerror}. Check the configuration.") from error
        except ValidationError as error:
            raise UsageError(f"Bad script {path}: {first_problem(error)}. Correct it.") from error

    def generate(self, prompts: Sequence[Prompt], deadline: Deadline) -> list[Completion]:
        self._wait(deadline)
        return [self._reply(prompt.messages[-1].content) for prompt in prompts]

    def score(self, pairs: Sequence[Pair], deadline: Deadline) -> list[Scores | None]:
        self._wait(deadline)
        return [self._score(pair) for pair in pairs]

    def embed(self, texts: Sequence[str], deadline: Deadline) -> list[Vector]:
        self._wait(deadline)
        return [[0, *(any(phrase in text for phrase in group) for group in self._script.alike)] for text in texts]

    def _wait(self, deadline: Deadline) -> None:
        until = time.monotonic() + self._script.seconds
        deadline.check()
        while (left := until - time.monotonic()) > 0:
            time.sleep(min(left, 0.05))
            deadline.check()

    def _reply(self, message: str) -> Completion:
        for rule in self._script.replies:
            if rule.when in message:
                rule.raise_failure()
                return Completion(text=rule.reply if isinstance(rule.reply, str) else json.dumps(rule.reply))
        raise ProviderError("no rule in the script matches the prompt")

    def _score(self, pair: Pair) -> Scores:
        for rule in self._script.scores:
            if rule.evidence in pair.evidence and rule.claim in pair.claim:
                rule.raise_failure()
                start = pair.evidence.find(rule.answer)
                span = (start, start + len(rule.answer)) if rule.answer and start >= 0 else None
                return Scores(supported=rule.supported, contradicted=rule.contradicted, span=span)
        return Scores(supported=float(pair.claim.casefold() in pair.evidence.casefold()), contradicted=0)
