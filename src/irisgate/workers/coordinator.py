"""Spawns the workers that a pipeline asks for. It validates, retries and records, and decides nothing."""

import math
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from irisgate.config import Config
from irisgate.config.models import ModelSpec
from irisgate.errors import Cancelled, IrisError
from irisgate.frozen import Frozen, printable
from irisgate.ledger.tape import Tape
from irisgate.models.pool import ModelPool
from irisgate.models.protocols import Completion, Deadline, Failure, ModelInfo, Pair, Scores, Usage
from irisgate.workers.bus import Bus
from irisgate.workers.calls import Asker, Question, question
from irisgate.workers.events import Event, EventKind
from irisgate.workers.registry import In, JudgeInput, JudgeOutput, Limits, Out, Role
from irisgate.workers.worker import Task, Worker

HEARTBEAT_SECONDS = 5.0
_PAIRS_PER_WORKER = 128

_AnyWorker = Worker[Any, Any]


class _Request(Frozen):
    workers: dict[str, Question]


class _Replies(Frozen):
    model: ModelInfo
    replies: tuple[Completion | Failure, ...]
    seconds: float = 0


class _Either(threading.Event):
    """Set by itself, or through another event."""

    def __init__(self, other: threading.Event) -> None:
        super().__init__()
        self._other = other

    def is_set(self) -> bool:
        return super().is_set() or self._other.is_set()


class Coordinator:
    """Serves one segment of one run. No call goes on past `due`, in seconds since 1970."""

    def __init__(self, config: Config, tape: Tape, pool: ModelPool, bus: Bus, cancel: threading.Event) -> None:
        self.config = config
        self.tape = tape
        self.models: dict[str, ModelInfo] = {}
        self.usage = Usage()
        self.failures = 0
        self.due = math.inf
        self._asker = Asker(pool)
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
                waiting = [worker for worker in workers if worker.goes_on]
                batches = {one.task.model: [w for w in waiting if w.task.model == one.task.model] for one in waiting}
                self._attempt(role, batches, limits, f"{self._stage}.{role.name}.{turn}")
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

    def _attempt(self, role: Role[Any, Any], batches: dict[str, list[_AnyWorker]], limits: Limits, key: str) -> None:
        """Models on servers work at the same time as any other. The record keeps the order of the tasks."""
        calls, stop = {}, _Either(self.cancel)
        for model, batch in batches.items():
            request = _Request(workers={worker.task.name: question(role, worker, limits) for worker in batch})
            self.tape.note(f"call.{key}", request)
            calls[model] = partial(self._call, role, batch, self.config.models[model], request, limits, stop)
        ahead = [model for model in list(calls)[1:] if self.config.models[model].is_remote and not self.tape.replaying]
        with ThreadPoolExecutor(len(ahead) or 1) as threads:
            try:
                started = {model: threads.submit(calls[model]).result for model in ahead}
                for model, batch in batches.items():
                    self._take(batch, self.tape.value(key, _Replies, started.get(model, calls[model])), key)
            finally:
                stop.set()

    def _take(self, batch: list[_AnyWorker], answer: _Replies, key: str) -> None:
        completions = [reply for reply in answer.replies if isinstance(reply, Completion)]
        self.usage += Usage(
            calls=len(batch),
            prompt_tokens=sum(reply.prompt_tokens for reply in completions),
            output_tokens=sum(reply.output_tokens for reply in completions),
            seconds=answer.seconds,
        )
        for worker, reply in zip(batch, answer.replies, strict=True):
            served = isinstance(reply, Completion) and reply.revision
            self.models[worker.task.name] = answer.model.model_copy(update={"revision": served} if served else None)
            self._emit("step_completed", [worker])
            if failure := worker.take(reply):
                self.failures += 1
                self.tape.note(f"failure.{key}", failure)
                self._emit("failure", [worker], failure.kind)
            else:
                self._emit("decision", [worker], "accepted")

    def _call(
        self,
        role: Role[Any, Any],
        batch: list[_AnyWorker],
        spec: ModelSpec,
        request: _Request,
        limits: Limits,
        stop: threading.Event,
    ) -> _Replies:
        """Loading a model does not count towards the time limit."""
        if time.time() >= self.due:
            late = Failure(kind="timeout", message="the deadline passed", final=True)
            return _Replies(model=ModelInfo(provider=spec.provider, model=spec.model), replies=(late,) * len(batch))
        with self._heartbeat(batch):
            self._emit("step_started", batch, "load")
            info, ask = self._asker.prepare(spec, role.kind, list(request.workers.values()))
            self._emit("step_started", batch, "call")
            started = time.monotonic()
            try:
                replies = tuple(ask(Deadline(started + min(limits.seconds, self.due - time.time()), stop)))
            except TimeoutError:
                replies = (Failure(kind="timeout", message=f"no reply within {limits.seconds:g} seconds"),) * len(batch)
            except IrisError:
                raise
            except Exception as error:  # Whatever a provider raises, the run must end with a named failure.
                message = printable(str(error))[:300] or type(error).__name__
                replies = (Failure(kind="provider_error", message=message),) * len(batch)
            return _Replies(model=info, replies=replies, seconds=round(time.monotonic() - started, 3))

    @contextmanager
    def _heartbeat(self, workers: Sequence[_AnyWorker]) -> Iterator[None]:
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

    def _emit(self, kind: EventKind, workers: Sequence[_AnyWorker], detail: str = "") -> None:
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
