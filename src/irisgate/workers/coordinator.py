"""Spawns the workers that a pipeline asks for. It validates, retries and records, and decides nothing."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from irisgate.config import Config, ModelSpec
from irisgate.errors import Cancelled, IrisError
from irisgate.frozen import Frozen, printable
from irisgate.ledger.tape import Tape
from irisgate.models.pool import ModelPool
from irisgate.models.protocols import Completion, Deadline, ModelInfo, Pair, Scores
from irisgate.workers.bus import Bus
from irisgate.workers.calls import Question, prepare, question
from irisgate.workers.events import Event, EventKind
from irisgate.workers.registry import In, JudgeInput, JudgeOutput, Limits, Out, Role
from irisgate.workers.worker import Failure, Task, Worker

HEARTBEAT_SECONDS = 5.0
_PAIRS_PER_WORKER = 128

AnyWorker = Worker[Any, Any]


class _Request(Frozen):
    workers: dict[str, Question]


class _Replies(Frozen):
    model: ModelInfo
    replies: tuple[Completion | Failure, ...]


class Coordinator:
    """Serves one segment of one run."""

    def __init__(self, config: Config, tape: Tape, pool: ModelPool, bus: Bus, cancel: threading.Event) -> None:
        self.config = config
        self.tape = tape
        self.models: dict[str, ModelInfo] = {}
        self.calls = 0
        self.tokens = 0
        self.failures = 0
        self._pool = pool
        self._bus = bus
        self.cancel = cancel
        self._stage = ""
        self._scores: dict[tuple[str, str], dict[Pair, Scores | None]] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Mark a stage of the pipeline. Its start is a point at which the run can be cancelled."""
        if self.cancel.is_set():
            raise Cancelled("Cancelled.")
        self._stage = name
        self._bus.publish(Event("step_started", name, self.tape.run_id, self.tape.run_id, time.time()))
        yield
        self._bus.publish(Event("step_completed", name, self.tape.run_id, self.tape.run_id, time.time()))

    def spawn(
        self, role: Role[In, Out], tasks: Sequence[Task[In, Out]], turns: int | None = None
    ) -> list[Out | Failure]:
        """One worker for each task, with results in the order of the tasks. Those on one model run as one batch.

        `turns` can only lower the number of attempts.
        """
        if self._stage not in role.stages:
            raise RuntimeError(f"the stage {self._stage!r} may not spawn a {role.name}")
        limits = role.limits.within(self.config.limits)
        workers = [Worker(role, task) for task in tasks]
        self._emit("spawned", workers)
        try:
            for turn in range(1, min(limits.turns, turns or limits.turns) + 1):
                for model in dict.fromkeys(task.model for task in tasks):
                    if batch := [w for w in workers if w.output is None and w.task.model == model]:
                        self._attempt(role, batch, self.config.models[model], limits, turn)
        except (Cancelled, KeyboardInterrupt):
            self._emit("cancelled", [worker for worker in workers if worker.output is None])
            raise
        for worker in workers:
            if worker.escalated:
                self._emit("escalated", [worker], worker.failures[-1].kind)
            self._emit("completed", [worker], "done" if worker.output else worker.failures[-1].kind)
        return [worker.output or worker.failures[-1] for worker in workers]

    def judge(
        self, role: Role[JudgeInput, JudgeOutput], model: str, pairs: Sequence[Pair]
    ) -> dict[Pair, Scores | None] | Failure:
        """Score each pair once in a run, a slice to a worker. A pair that is too long for the judge gets None."""
        scores = self._scores.setdefault((role.kind, model), {})
        distinct = [pair for pair in dict.fromkeys(pairs) if pair not in scores]
        for start in range(0, len(distinct), _PAIRS_PER_WORKER):
            given = JudgeInput(pairs=tuple(distinct[start : start + _PAIRS_PER_WORKER]))
            (result,) = self.spawn(role, [Task(role.name, model, given, partial(_check_scores, len(given.pairs)))])
            if isinstance(result, Failure):
                return result
            scores.update(zip(given.pairs, result.scores, strict=True))
        return {pair: scores[pair] for pair in pairs}

    def _attempt(
        self, role: Role[Any, Any], batch: list[AnyWorker], spec: ModelSpec, limits: Limits, turn: int
    ) -> None:
        key = f"{self._stage}.{role.name}.{turn}"
        request = _Request(workers={worker.task.name: question(role, worker, limits) for worker in batch})
        self.tape.note(f"call.{key}", request)
        answer = self.tape.value(key, _Replies, lambda: self._call(role, batch, spec, request, limits))
        self.calls += len(batch)
        self.tokens += sum(r.prompt_tokens + r.output_tokens for r in answer.replies if isinstance(r, Completion))
        for worker, reply in zip(batch, answer.replies, strict=True):
            self.models[worker.task.name] = answer.model
            self._emit("step_completed", [worker])
            if failure := worker.take(reply):
                self.failures += 1
                self.tape.note(f"failure.{key}", failure)
                self._emit("failure", [worker], failure.kind)
            else:
                self._emit("decision", [worker], "accepted")

    def _call(
        self, role: Role[Any, Any], batch: list[AnyWorker], spec: ModelSpec, request: _Request, limits: Limits
    ) -> _Replies:
        """Loading a model does not count towards the time limit."""
        with self._heartbeat(batch):
            self._emit("step_started", batch, "load")
            info, ask = prepare(self._pool, spec, role.kind, list(request.workers.values()))
            self._emit("step_started", batch, "call")
            try:
                return _Replies(
                    model=info, replies=tuple(ask(Deadline(time.monotonic() + limits.seconds, self.cancel)))
                )
            except TimeoutError:
                failure = Failure(kind="timeout", message=f"no reply within {limits.seconds:g} seconds")
            except IrisError:
                raise
            except Exception as error:  # Whatever a provider raises, the run must end with a named failure.
                failure = Failure(kind="provider_error", message=printable(str(error))[:300] or type(error).__name__)
        return _Replies(model=info, replies=(failure,) * len(batch))

    @contextmanager
    def _heartbeat(self, workers: Sequence[AnyWorker]) -> Iterator[None]:
        done = threading.Event()

        def beat() -> None:
            while not done.wait(HEARTBEAT_SECONDS):
                self._emit("heartbeat", workers)

        thread = threading.Thread(target=beat, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def _emit(self, kind: EventKind, workers: Sequence[AnyWorker], detail: str = "") -> None:
        for worker in workers:
            turn = len(worker.failures) + (kind not in {"failure", "escalated"})
            name, root = worker.task.name, self.tape.run_id
            self._bus.publish(Event(kind, name, self._stage, root, time.time(), turn, worker.context_hash, detail))


def _check_scores(expected: int, output: JudgeOutput) -> Failure | None:
    if len(output.scores) != expected:
        return Failure(kind="invalid_output", message=f"{len(output.scores)} scores for {expected} pairs")
    if any(scores and scores.supported + scores.contradicted > 1.001 for scores in output.scores):
        return Failure(kind="contradiction", message="a claim was scored as both supported and contradicted")
    return None
