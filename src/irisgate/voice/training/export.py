"""Handing a merged model to Ollama, which converts it to GGUF."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import httpx2

from irisgate.config.models import ModelSpec
from irisgate.errors import IrisError, UsageError
from irisgate.models.remote.generator import is_loopback
from irisgate.models.tuned import MARK
from irisgate.voice.training.plan import Plan

_SECONDS = 10


class NotExported(IrisError):
    """Ollama is missing, or did not take the model."""


def write_modelfile(folder: Path, plan: Plan) -> None:
    """The mark stands in the licence, which a copy keeps and a derived model inherits."""
    system = plan.system.replace('"""', '" " "')
    lines = ["FROM .", f'SYSTEM """{system}\n"""', f'LICENSE """{_mark(plan)}. The licence of its base applies."""']
    # A reply repeats the record's words, which Ollama's default would penalise.
    lines.append("PARAMETER repeat_penalty 1")
    (folder / "Modelfile").write_text("\n".join([*lines, ""]), encoding="utf-8")


def check_name(target: ModelSpec, plan: Plan) -> bool:
    """Whether the server has this training's model under that name already. Any other model is left alone."""
    try:
        reply = httpx2.post(
            f"{target.address}/api/show",
            json={"model": target.model},
            timeout=_SECONDS,
            trust_env=not is_loopback(target),
        )
    except httpx2.HTTPError as error:
        raise NotExported(f"Ollama does not answer at {target.address}. Start it, or give its --url") from error
    if reply.status_code == httpx2.codes.NOT_FOUND:
        return False
    if reply.status_code != httpx2.codes.OK:
        raise NotExported(f"{target.address} answered {reply.status_code}: {reply.text[:100]}. Check --url")
    if _mark(plan) not in reply.text:
        raise UsageError(
            f"Ollama has another model called {target.model}. Give a new name, or run `ollama rm {target.model}`."
        )
    return True


def program() -> str:
    if found := shutil.which("ollama"):
        return found
    raise NotExported("The program `ollama` is not on the PATH. Install it")


def create(folder: Path, target: ModelSpec, plan: Plan) -> None:
    command = [program(), "create", target.model]
    if check_name(target, plan):
        return
    environment = os.environ | {"OLLAMA_HOST": target.address}
    ended = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, errors="replace")
    if ended.returncode or not check_name(target, plan):
        cause = re.findall(r"Error: (.*)", ended.stderr) or [f"exit code {ended.returncode}, and no model"]
        raise NotExported(f"`ollama create` failed: {cause[-1][:200]}. Mend that")


def _mark(plan: Plan) -> str:
    return f"{MARK} {plan.id}"
