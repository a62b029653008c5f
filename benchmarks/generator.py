"""The calls of real questions and requests, made again through stock `transformers` and through llama.cpp."""

import importlib.util
import json
import math
import threading
from collections.abc import Callable, Sequence
from statistics import mean
from typing import Any

from benchmarks.commands import DOCUMENTS, QUESTIONS, REQUESTS, WORKSPACE
from benchmarks.harness import Bench, made_by, model_folder, timed
from irisgate.config import Config
from irisgate.models.protocols import Deadline, Prompt

Calls = list[list[tuple[dict[str, Any], dict[str, Any]]]]
Writer = Callable[[Sequence[Prompt]], int]


def run(bench: Bench) -> None:
    asked = [bench.iris("ask", question, DOCUMENTS, "--json") for question in QUESTIONS]
    planned = [bench.iris("do", request, "-C", WORKSPACE, "--json") for request in REQUESTS]
    bench.iris("unload")
    questions, plans = ([bench.calls(json.loads(run.output)["run_id"]) for run in runs] for runs in (asked, planned))
    bench.ratio("ask, warm", mean(run.seconds for run in asked[1:]), "stock", _stock_seconds(questions), 3)
    if bench.options.gguf is None or not importlib.util.find_spec("xllamacpp"):
        return bench.report("beside llama.cpp", "not run: install xllamacpp and give --gguf FILE")
    ours, theirs = _embedded(), _llama(str(bench.options.gguf))
    for name, runs in (("a question", questions), ("a plan", plans)):
        (seconds, tokens), (their_seconds, their_tokens) = _replay(ours, runs), _replay(theirs, runs)
        bench.ratio(f"generator, {name}", seconds, "llama.cpp", their_seconds, 1)
        bench.report("  tokens written", f"{tokens:.0f}; llama.cpp {their_tokens:.0f}")
    return None


def _stock_seconds(runs: Sequence[Calls]) -> float:
    """The calls to the reader, the ranker and the retriever are left out, in the baseline's favour."""
    from benchmarks import stock

    judges, generator = {entry: stock.Judge(entry) for entry in ("judge", "large_judge")}, stock.Generator()

    def one_by_one(calls: Calls) -> None:
        for asked, reply in (call for batch in calls for call in batch):
            for entry, judge in judges.items():
                for pair in asked["pairs"] if made_by(entry, reply) else ():
                    judge.score(pair["evidence"], pair["claim"])
            if "messages" in asked:
                generator.write(asked["messages"], reply["output_tokens"])

    return mean([timed(one_by_one, calls) for calls in runs][1:])


def _replay(write: Writer, runs: Sequence[Calls]) -> tuple[float, float]:
    """The mean seconds and output tokens of a run. The first one only fills the writer's prompt cache."""
    tokens: list[int] = []

    def replay(calls: Calls) -> None:
        batches = [[Prompt(**asked) for asked, _ in batch] for batch in calls if "messages" in batch[0][0]]
        tokens.append(sum(map(write, batches)))

    return mean([timed(replay, calls) for calls in runs][1:]), mean(tokens[1:])


def _embedded() -> Writer:
    from irisgate.models.embedded.generator import EmbeddedGenerator

    generator = EmbeddedGenerator(Config().models["generator"], model_folder("generator"), None)
    never = Deadline(math.inf, threading.Event())
    return lambda prompts: sum(reply.output_tokens for reply in generator.generate(prompts, never))


def _llama(gguf: str) -> Writer:
    """Each kind of prompt has a slot of its own, in which llama.cpp keeps its prefix."""
    import torch
    import xllamacpp

    settings = xllamacpp.CommonParams()
    settings.model.path, settings.n_parallel, settings.n_ctx, settings.verbosity = gguf, 4, 4 * 3072, 0
    settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = torch.get_num_threads()
    settings.cache_idle_slots = False
    server, slots = xllamacpp.Server(settings), dict[str, int]()

    def write(prompt: Prompt) -> int:
        reply = server.handle_chat_completions(
            {
                "messages": [message.model_dump() for message in prompt.messages],
                "response_format": {"type": "json_schema", "json_schema": {"schema": prompt.json_schema}},
                "max_tokens": prompt.max_tokens,
                "temperature": 0,
                "cache_prompt": True,
                "id_slot": slots.setdefault(prompt.messages[0].content, len(slots)),
            }
        )
        return int(reply["usage"]["completion_tokens"])

    return lambda prompts: sum(map(write, prompts))
