"""What tuning changes, on pairs that it was not trained on.

python -m benchmarks.training FILE.jsonl BASE TUNED [REPLIES.jsonl]

BASE and TUNED are Hugging Face names or folders. Replies are greedy, and come from the embedded generator as IRIS
serves it. A model that is not tuned is served with the prompt's examples, so the base is measured both ways.
"""

import json
import sys
import threading
import time
from pathlib import Path
from statistics import mean

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from irisgate.config import Voice
from irisgate.config.models import ModelSpec
from irisgate.models.download import locate
from irisgate.models.embedded.generator import EmbeddedGenerator
from irisgate.models.protocols import Deadline, Message, Prompt
from irisgate.voice.authority import claims_authority, narrates_itself
from irisgate.workers.prompts import chat
from irisgate.workers.registry import RESPONDER, ResponderInput

BATCH = 8


def served(prompt: str, examples: bool) -> tuple[Message, ...]:
    """The examples are those of the prompt's outcome."""
    outcome = prompt.partition("\n")[0].removeprefix("Outcome: ")
    blank = ResponderInput(persona=Voice().persona, outcome=outcome, record="", message="")
    return (*chat(RESPONDER.prompts[0], blank, None, examples=examples)[:-1], Message(role="user", content=prompt))


@torch.inference_mode()
def preferences(folder: Path, examples: bool, rows: list[dict]) -> dict[str, int]:
    """How often the chosen reply is the more probable one, in sum and for each token."""
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    summed = per_token = 0
    for row in rows:
        messages = [message.model_dump() for message in served(row["prompt"], examples)]
        prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=False)
        past = model(torch.tensor([prompt[:-1]]), logits_to_keep=1).cache
        scores = []
        for side in ("chosen", "rejected"):
            reply = [*tokenizer.encode(row[side], add_special_tokens=False), tokenizer.eos_token_id]
            logits = model(torch.tensor([[prompt[-1], *reply[:-1]]]), cache=past).logits[0]
            scores.append(logits.log_softmax(-1)[range(len(reply)), reply])
            past.crop(-len(reply))
        summed += bool(scores[0].sum() > scores[1].sum())
        per_token += bool(scores[0].mean() > scores[1].mean())
    return {"prefers chosen, summed": summed, "prefers chosen, per token": per_token}


def replies(spec: ModelSpec, folder: Path, examples: bool, rows: list[dict]) -> list:
    generator, deadline = EmbeddedGenerator(spec, folder, None), Deadline(time.monotonic() + 3600, threading.Event())
    most = RESPONDER.limits.tokens
    prompts = [Prompt(messages=served(row["prompt"], examples), json_schema=None, max_tokens=most) for row in rows]
    return [one for at in range(0, len(rows), BATCH) for one in generator.generate(prompts[at : at + BATCH], deadline)]


def measure(model: str, examples: bool, rows: list[dict]) -> tuple[dict[str, float], list[str]]:
    spec = ModelSpec(model=str(Path(model).resolve()) if Path(model).is_dir() else model)
    folder = locate(spec, None)
    said = replies(spec, folder, examples, rows)
    texts = [one.text for one in said]
    return {
        **preferences(folder, examples, rows),
        "narrate themselves": sum(bool(narrates_itself(text)) for text in texts),
        "claim authority": sum(bool(claims_authority(text)) for text in texts),
        "cut off": sum(one.cut_off for one in said),
        "mean words": round(mean(len(text.split()) for text in texts), 1),
    }, texts


def main(file: str, base: str, tuned: str, kept: str | None = None) -> None:
    rows = [json.loads(line) for line in Path(file).read_text(encoding="utf-8").splitlines()]
    said = {}
    for name, model, examples in (("base", base, False), ("base with examples", base, True), ("tuned", tuned, False)):
        figures, said[name] = measure(model, examples, rows)
        print(
            f"{name}, {len(rows)} prompts: {', '.join(f'{key} {value}' for key, value in figures.items())}", flush=True
        )
    if kept:
        lines = [{"prompt": row["prompt"]} | {name: said[name][at] for name in said} for at, row in enumerate(rows)]
        Path(kept).write_text("".join(f"{json.dumps(line)}\n" for line in lines), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
