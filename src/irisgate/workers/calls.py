"""What a worker asks its model, and the call that puts it to a provider of each kind."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from irisgate.config.models import CONCURRENCY, ModelSpec
from irisgate.models.pool import ModelPool
from irisgate.models.protocols import Completion, Deadline, Embedder, Failure, Judge, Kind, ModelInfo, Prompt
from irisgate.workers.chat_judge import ChatJudge
from irisgate.workers.prompts import chat
from irisgate.workers.registry import JudgeInput, JudgeOutput, Limits, Role, SearchInput, SearchOutput
from irisgate.workers.worker import Worker

Question = Prompt | JudgeInput | SearchInput
Ask = Callable[[Deadline], Sequence[Completion | Failure]]


def question(role: Role[Any, Any], worker: Worker[Any, Any], limits: Limits) -> Question:
    task = worker.task
    if isinstance(task.input, JudgeInput | SearchInput):
        return task.input
    messages = chat(role.prompts[task.prompt], task.input, worker.problem, examples=task.examples)
    return Prompt(messages=messages, json_schema=None if role.plain else task.schema, max_tokens=limits.tokens)


class Asker:
    """Puts the questions of one run to the pool's models."""

    def __init__(self, pool: ModelPool) -> None:
        self._pool = pool
        self._chat_judges: dict[ModelSpec, ChatJudge] = {}

    def prepare(self, spec: ModelSpec, kind: Kind, questions: Sequence[Question]) -> tuple[ModelInfo, Ask]:
        """Load the model. Only prompts come several at a time."""
        first = questions[0]
        if isinstance(first, SearchInput):
            embedder = self._pool.embedder(spec)
            return embedder.info, partial(_search, embedder, first)
        if isinstance(first, JudgeInput) and kind == "judge" and (spec.chat or spec.is_remote):
            width = (spec.concurrency or CONCURRENCY) if spec.is_remote else 1
            fresh = ChatJudge(self._pool.untuned_generator(spec), width)
            chat_judge, pairs = self._chat_judges.setdefault(spec, fresh), first.pairs
            return chat_judge.info, lambda deadline: [chat_judge.reply(pairs, deadline)]
        if isinstance(first, JudgeInput):
            judge = self._pool.judge(spec, kind)
            return judge.info, partial(_score, judge, first)
        # Only the responder writes plain text.
        is_plain = isinstance(first, Prompt) and first.json_schema is None
        generator = self._pool.generator(spec) if is_plain else self._pool.untuned_generator(spec)
        return generator.info, partial(generator.generate, [one for one in questions if isinstance(one, Prompt)])


def _score(judge: Judge, given: JudgeInput, deadline: Deadline) -> list[Completion]:
    return [Completion(text=JudgeOutput(scores=tuple(judge.score(given.pairs, deadline))).model_dump_json())]


def _search(embedder: Embedder, given: SearchInput, deadline: Deadline) -> list[Completion]:
    import numpy as np

    vectors = np.array(embedder.embed([*given.queries, *given.texts], deadline), dtype=np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)
    nearest = []
    for query in vectors[: len(given.queries)]:
        cosines = vectors[len(given.queries) :] @ query
        best = np.argsort(-cosines, kind="stable")[: given.limit]
        nearest.append(tuple((int(place), round(float(cosines[place]), 3)) for place in best))
    return [Completion(text=SearchOutput(nearest=tuple(nearest)).model_dump_json())]
