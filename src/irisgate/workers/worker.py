"""One worker's attempts, and the check on each reply."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic

from pydantic import ValidationError

from irisgate.frozen import first_problem
from irisgate.models.protocols import Completion, Failure
from irisgate.workers.registry import In, Out, Role

_ESCALATE_AFTER = 3


@dataclass(frozen=True)
class Task(Generic[In, Out]):
    """What a pipeline asks of one worker.

    `schema` narrows the role's output to what exists, such as passage numbers. `check` holds a reply to the same, since
    a provider may ignore a schema. `examples` says whether the prompt's own are shown.
    """

    name: str
    model: str
    input: In
    check: Callable[[Out], Failure | None]
    schema: dict[str, Any] = field(default_factory=dict)
    prompt: int = 0
    examples: bool = True


class Worker(Generic[In, Out]):
    """A task under way."""

    def __init__(self, role: Role[In, Out], task: Task[In, Out]) -> None:
        self.task = task
        self.context_hash = hashlib.sha256(task.input.model_dump_json().encode()).hexdigest()
        self.failures: list[Failure] = []
        self.output: Out | None = None
        self._role = role

    @property
    def escalated(self) -> bool:
        recent = [failure.kind for failure in self.failures[-_ESCALATE_AFTER:]]
        return len(recent) == _ESCALATE_AFTER and len(set(recent)) == 1

    @property
    def goes_on(self) -> bool:
        return self.output is None and not (self.failures and self.failures[-1].final)

    @property
    def problem(self) -> str | None:
        """What the model should know in order to do better than last time."""
        last = self.failures[-1] if self.failures else None
        return last.message if last and last.is_of_the_reply else None

    def take(self, reply: Completion | Failure) -> Failure | None:
        """Keep a reply that is valid, or say why it is not."""
        failure = reply if isinstance(reply, Failure) else self._validate(reply)
        if failure:
            self.failures.append(failure)
        return failure

    def _validate(self, reply: Completion) -> Failure | None:
        if reply.failure:
            return reply.failure
        kind = self._role.output
        try:
            output = (
                kind.model_validate({"text": reply.text}) if self._role.plain else kind.model_validate_json(reply.text)
            )
        except ValidationError as error:
            return Failure(kind="invalid_output", message=first_problem(error))
        failure = self.task.check(output)
        if failure is None:
            self.output = output
        return failure
