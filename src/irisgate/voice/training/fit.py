"""DPO on TRL, and merging its adapter. Only this module needs the `train` extra."""

import json
import shutil
import time
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import datasets
import torch
import transformers
from huggingface_hub import constants
from peft import LoraConfig, PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer, BitsAndBytesConfig, PrinterCallback, TrainerCallback
from trl import DPOConfig, DPOTrainer  # type: ignore[attr-defined]

from irisgate.errors import IrisError, UsageError
from irisgate.models.tuned import MARK
from irisgate.voice.training.folder import Folder
from irisgate.voice.training.pairs import Pair, Problem
from irisgate.voice.training.plan import MAX_TOKENS, PAIRS_A_STEP, Plan
from irisgate.voice.training.sharing import share_prefixes

_SAVE_SECONDS = 30
# From this size on, activations are computed twice rather than kept.
_LARGE = 500_000_000

constants.HF_HUB_DISABLE_TELEMETRY = True  # TRL reports each trainer that it builds.
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
datasets.disable_progress_bars()


def method(tell: Callable[[str], None]) -> str:
    if not torch.cuda.is_available():
        return "lora"
    if torch.cuda.device_count() > 1:
        raise UsageError("Training uses one GPU, and there are several. Pick one, as with CUDA_VISIBLE_DEVICES=0.")
    if find_spec("bitsandbytes"):
        return "qlora"
    tell("Training with LoRA. For QLoRA, which needs less memory, run: pip install bitsandbytes")
    return "lora"


def tokenizer_of(base: Path) -> Any:
    tokenizer = AutoTokenizer.from_pretrained(base)
    if not tokenizer.chat_template:
        raise ValueError("it has no chat template, so it is not an instruction-tuned model")
    if not any(base.glob("*.safetensors")):
        raise ValueError("it has no safetensors")
    return tokenizer


def unfit(pairs: Sequence[Pair], tokenizer: Any, system: str) -> list[Problem]:
    """The pairs that this model cannot take as they are."""
    controls = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
    problems = []
    for pair in pairs:
        row = _row(pair, system)
        chats = [row["prompt"] + row[side] for side in ("chosen", "rejected")]
        length = max(map(len, tokenizer.apply_chat_template(chats, return_dict=False, enable_thinking=False)))
        if length > MAX_TOKENS:
            message = f"It has {length:,} tokens, and the limit is {MAX_TOKENS:,}. Shorten it."
            problems.append(Problem(line=pair.line, kind="too_long", message=message))
        if found := next((one for one in controls if one in pair.prompt + pair.chosen + pair.rejected), None):
            problems.append(Problem(line=pair.line, kind="malformed", message=f"It holds the control token {found}."))
    return problems


def fit(plan: Plan, pairs: Sequence[Pair], base: Path, folder: Folder, on_step: Callable[[int, float], None]) -> None:
    """Train from the folder's last checkpoint to the plan's last step. `on_step` is given the step and its loss."""
    trainer = build(plan, pairs, base, folder.checkpoints)
    if not torch.cuda.is_available():
        share_prefixes(trainer.model.get_base_model())
    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(_Keeper(folder, on_step))
    last = folder.last_step()
    trainer.train(resume_from_checkpoint=str(folder.checkpoint(last)) if last else None)


def build(plan: Plan, pairs: Sequence[Pair], base: Path, checkpoints: Path) -> Any:
    cuda = torch.cuda.is_available()
    half = cuda and torch.cuda.is_bf16_supported(including_emulation=False)
    dtype = torch.bfloat16 if half else torch.float32
    options: dict[str, Any] = {"device_map": {"": 0}} if cuda else {}
    if plan.method == "qlora":
        options["quantization_config"] = BitsAndBytesConfig(
            load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_use_double_quant=True, bnb_4bit_compute_dtype=dtype
        )
    model = AutoModelForCausalLM.from_pretrained(base, dtype=dtype, use_safetensors=True, **options)
    settings = DPOConfig(
        output_dir=str(checkpoints),
        max_steps=plan.steps,
        per_device_train_batch_size=PAIRS_A_STEP,
        learning_rate=plan.learning_rate,
        warmup_steps=plan.steps // 15,
        beta=plan.beta,
        loss_type=["sigmoid", "sft"],
        loss_weights=[1.0, plan.imitation],
        max_length=None,
        use_cpu=not cuda,
        bf16=half,
        activation_checkpointing=model.num_parameters() >= _LARGE,
        dataloader_pin_memory=cuda,
        save_strategy="no",
        logging_steps=1,
        logging_nan_inf_filter=False,
        disable_tqdm=True,
        report_to=[],
    )
    return DPOTrainer(
        model,
        args=settings,
        train_dataset=datasets.Dataset.from_list([_row(pair, plan.system) for pair in pairs]),
        processing_class=tokenizer_of(base),
        peft_config=LoraConfig(
            r=plan.rank, lora_alpha=2 * plan.rank, target_modules="all-linear", task_type="CAUSAL_LM"
        ),
    )


def merge(plan: Plan, base: Path, adapter: Path, target: Path) -> None:
    """Into the base's own weights, also after QLoRA.

    The other files are the base's too, since Ollama does not read them as `transformers` 5 writes them.
    """
    model = AutoModelForCausalLM.from_pretrained(base, dtype="auto", use_safetensors=True)
    PeftModel.from_pretrained(model, adapter, torch_device="cpu").merge_and_unload().save_pretrained(target)
    for file in base.iterdir():
        if file.suffix in {".json", ".jinja", ".model", ".txt"} and not file.name.endswith(".index.json"):
            shutil.copyfile(file, target / file.name)
    template = tokenizer_of(base).chat_template
    for name, added in (("config.json", {MARK: plan.id}), ("tokenizer_config.json", {"chat_template": template})):
        (target / name).write_text(json.dumps(json.loads((target / name).read_bytes()) | added, indent=2))


def _row(pair: Pair, system: str) -> dict[str, Any]:
    return {
        "prompt": [{"role": "system", "content": system}, {"role": "user", "content": pair.prompt}],
        "chosen": [{"role": "assistant", "content": pair.chosen}],
        "rejected": [{"role": "assistant", "content": pair.rejected}],
        "chat_template_kwargs": {"enable_thinking": False},
    }


class _Keeper(TrainerCallback):
    """Saves after the first step, the last, and every half minute between."""

    def __init__(self, folder: Folder, on_step: Callable[[int, float], None]) -> None:
        self._folder, self._on_step, self._due = folder, on_step, 0.0

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        control.should_save = time.monotonic() >= self._due or state.global_step == state.max_steps

    def on_log(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        if (loss := given["logs"].get("loss")) is None:
            return
        if not torch.tensor(loss).isfinite():
            raise IrisError(f"The loss at step {state.global_step} is not a number. Try another --model.")
        self._on_step(state.global_step, loss)

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._folder.keep(state.global_step)
        self._due = time.monotonic() + _SAVE_SECONDS
