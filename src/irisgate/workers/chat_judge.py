"""A generator in the place of a judge."""

from collections.abc import Sequence
from typing import Literal

from irisgate.frozen import Frozen
from irisgate.models.protocols import Deadline, Generator, Pair, Prompt, ProviderError, Scores
from irisgate.workers.prompts import chat
from irisgate.workers.schemas import record

_TOKENS = 40
# A generator gives words, not probabilities. These stand for them, on either side of what the verifier calls sure.
_SCORES = {
    "supported": Scores(supported=0.95, contradicted=0),
    "mostly supported": Scores(supported=0.3, contradicted=0),
    "not stated": Scores(supported=0, contradicted=0),
    "contradicted": Scores(supported=0, contradicted=0.95),
}


class _Reply(Frozen):
    verdict: Literal["supported", "mostly supported", "not stated", "contradicted"]


class ChatJudge:
    """A reply that is cut off or has no verdict fails the whole call, so it can never count as a score."""

    def __init__(self, generator: Generator) -> None:
        self.info = generator.info
        self._generator = generator

    def score(self, pairs: Sequence[Pair], deadline: Deadline) -> list[Scores | None]:
        return [self._score(pair, deadline) for pair in pairs]

    def _score(self, pair: Pair, deadline: Deadline) -> Scores:
        messages = chat("deliberation/prompts/judge.toml", pair, None)
        prompt = Prompt(messages=messages, json_schema=record(verdict={"enum": list(_SCORES)}), max_tokens=_TOKENS)
        (reply,) = self._generator.generate([prompt], deadline)
        try:
            return _SCORES[_Reply.model_validate_json(reply.text).verdict]
        except ValueError as error:
            raise ProviderError("the judge's reply held no verdict") from error
