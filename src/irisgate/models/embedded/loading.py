"""Loading a model's folder onto the best device at hand."""

from pathlib import Path
from typing import Any

import torch
import transformers

from irisgate.config import ModelSpec
from irisgate.errors import ModelUnavailable
from irisgate.models.embedded import int8
from irisgate.models.protocols import ModelInfo


def describe(spec: ModelSpec, folder: Path) -> ModelInfo:
    """The hub names a model's folder after its commit."""
    return ModelInfo(provider="embedded", model=spec.model, revision=None if str(folder) == spec.model else folder.name)


def choose_device(spec: ModelSpec) -> str:
    if spec.device != "auto":
        return spec.device
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def load(kind: Any, spec: ModelSpec, folder: Path, *, half_on_gpu: bool) -> tuple[Any, Any]:
    """The tokenizer and the model, where `kind` is one of the `AutoModelFor…` classes."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    device = choose_device(spec)
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        model, report = kind.from_pretrained(folder, dtype="auto", use_safetensors=True, output_loading_info=True)
        if report["missing_keys"]:
            raise ValueError("it is not the kind of model that this role needs")
        if device != "cpu":
            model.to(device=device, dtype=model.dtype if half_on_gpu else torch.float32)
        elif spec.quantise and int8.supported():
            int8.quantise(model, model.get_input_embeddings())
        else:
            model.float()
    except Exception as error:  # transformers has no common base for the ways in which a folder can be wrong.
        cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
        raise ModelUnavailable(
            f"Could not load {spec.model}: {cause}.\nCheck the model in the configuration; if its files are damaged, "
            f"download {folder} again."
        ) from error
    return tokenizer, model.eval().requires_grad_(False)
