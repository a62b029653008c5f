"""The default models, used as the documentation of `transformers` shows. Run as a module, it checks a batch."""

import json
import sys
from pathlib import Path
from typing import Any

import torch
import transformers

from benchmarks.harness import model_folder

_CHUNK_TOKENS = 400

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class Judge:
    def __init__(self, entry: str = "judge") -> None:
        folder = str(model_folder(entry))
        self._pipeline = transformers.pipeline("text-classification", folder, dtype=torch.float32, device="cpu")

    def score(self, evidence: str, claim: str) -> dict[str, float]:
        labels = self._pipeline({"text": evidence, "text_pair": claim}, top_k=None, truncation=True)
        return {label["label"]: label["score"] for label in labels}

    def chunks(self, text: str) -> list[str]:
        tokenizer = self._pipeline.tokenizer
        tokens = tokenizer.encode(text, add_special_tokens=False)
        return [tokenizer.decode(tokens[at : at + _CHUNK_TOKENS]) for at in range(0, len(tokens), _CHUNK_TOKENS)]


class Generator:
    def __init__(self) -> None:
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(model_folder("generator"))
        self._model = transformers.AutoModelForCausalLM.from_pretrained(model_folder("generator"), dtype="auto")

    def write(self, messages: list[dict[str, Any]], tokens: int) -> None:
        """It has no schema to tell it when to stop, so it writes as many tokens as IRIS did."""
        prompt = self._tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        self._model.generate(**prompt, min_new_tokens=tokens, max_new_tokens=tokens, do_sample=False)


def main() -> None:
    judge = Judge()
    for row in map(json.loads, Path(sys.argv[1]).read_bytes().splitlines()):
        chunks = [chunk for source in row["sources"] for chunk in judge.chunks(source["text"])]
        print(max(judge.score(chunk, row["claim"])["entailment"] for chunk in chunks))


if __name__ == "__main__":
    main()
