"""One reply in the making: greedy decoding under a grammar, several tokens a step.

Tokens that the schema forces are never sampled. Replies mostly copy from their prompt, so each step also guesses that
the copy goes on. A guess is kept only where the model would have chosen it, so it changes the time and not the text.
"""

from collections.abc import Sequence

import torch
from llguidance import LLMatcher

from irisgate.models.embedded.context import Feed
from irisgate.models.protocols import ProviderError

_LONGEST_MATCH = 4


class Reply:
    """Says what the model should read next, and takes what it predicted. `plain` text ends when the model ends it."""

    def __init__(
        self, owner: int, prompt: Sequence[int], read: int, matcher: LLMatcher, max_tokens: int, plain: bool = False
    ) -> None:
        self._plain = plain
        self.owner = owner
        self._tokens = list(prompt)
        self._start = len(prompt)
        self._read = read
        self._matcher = matcher
        self._max_tokens = max_tokens
        self._guess: list[int] = []
        self._extend(matcher.compute_ff_tokens())

    @property
    def output(self) -> list[int]:
        return self._tokens[self._start :]

    @property
    def complete(self) -> bool:
        return self._matcher.is_stopped() if self._plain else self._matcher.is_accepting()

    @property
    def active(self) -> bool:
        return not self.complete and len(self._tokens) - self._start < self._max_tokens

    def feed(self) -> Feed:
        """The tokens that the model has yet to read, then a guess at those that follow."""
        guess = self._continuation()
        self._guess = guess[: self._matcher.validate_tokens(guess)] if guess else []
        return Feed(self.owner, self._tokens[self._read :] + self._guess, self._read, wanted=len(self._guess) + 1)

    def advance(self, logits: torch.Tensor) -> int:
        """Take the model's choices for as long as they match the guess. Return how much of the guess was wrong."""
        known = len(self._tokens)
        right = 0
        while True:
            if known + right == len(self._tokens):
                if not self.active:
                    break
                allowed = torch.frombuffer(bytearray(self._matcher.compute_logit_bias()), dtype=torch.uint8)
                self._extend([int(logits[right].masked_fill(allowed[: logits.shape[1]] == 0, -torch.inf).argmax())])
                self._extend(self._matcher.compute_ff_tokens())
            if right == len(self._guess) or self._tokens[known + right] != self._guess[right]:
                break
            right += 1
            if right == len(self._guess) and known + right < len(self._tokens):
                break
        self._read = known + right
        return len(self._guess) - right

    def _extend(self, tokens: list[int]) -> None:
        if tokens and not self._matcher.consume_tokens(tokens):
            raise ProviderError(f"the schema could not be followed: {self._matcher.get_error()[:200]}")
        self._tokens += tokens

    def _continuation(self) -> list[int]:
        """What followed the last time that the text ended like this. The longer the match, the longer the guess."""
        tokens = self._tokens
        best, after = 0, 0
        for end in range(len(tokens) - 2, _LONGEST_MATCH, -1):
            length = 0
            while length < _LONGEST_MATCH and tokens[end - length] == tokens[-1 - length]:
                length += 1
            if length > best:
                best, after = length, end + 1
                if best == _LONGEST_MATCH:
                    break
        return tokens[after : after + best + (best > 0)]
