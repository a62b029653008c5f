"""A training from pairs to an exported model, as one run in the ledger. Each stage is skipped if it is done."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from irisgate.config.models import ModelSpec
from irisgate.engine.core import Caller, Engine, Verb
from irisgate.errors import UsageError
from irisgate.extras import require_extra
from irisgate.frozen import Frozen, printable
from irisgate.models.download import OnDownload, locate
from irisgate.voice.training import export
from irisgate.voice.training.folder import Folder, claim
from irisgate.voice.training.pairs import Checked, Problem
from irisgate.voice.training.plan import PAIRS_A_STEP, Plan, digest_of
from irisgate.workers.coordinator import Coordinator
from irisgate.workers.prompts import system
from irisgate.workers.registry import RESPONDER

# Called with the step that has ended, the steps in all, and the loss.
OnStep = Callable[[int, int, float], None]


@dataclass(frozen=True)
class Wanted:
    """`steps` overrides `epochs`."""

    model: str | None
    output: Path | None
    epochs: int
    steps: int | None
    ollama: ModelSpec | None


class Trained(Frozen):
    """`resumed_from` is the number of steps that earlier runs had done."""

    run_id: str
    status: Literal["trained", "exported", "not_exported"]
    plan: Plan
    resumed_from: int
    folder: str
    ollama: str | None = None
    problem: str | None = None


def train(
    engine: Engine, checked: Checked, wanted: Wanted, caller: Caller, on_download: OnDownload, on_step: OnStep
) -> Trained | list[Problem]:
    """The result, or else the pairs that are refused."""
    if checked.problems:
        return list(checked.problems)
    require_extra("train")
    spec = _base(engine, wanted.model)
    base = locate(spec, on_download)

    from irisgate.models.embedded.loading import loading
    from irisgate.voice.training import fit

    prompt = system(RESPONDER.prompts[0], engine.config.voice.persona)
    with loading(spec, base):
        tokenizer = fit.tokenizer_of(base)
    if problems := fit.unfit(checked.pairs, tokenizer, prompt):
        return problems
    plan = Plan(
        data=checked.digest,
        pairs=len(checked.pairs),
        base=spec.model,
        weights=digest_of(base),
        system=prompt,
        steps=wanted.steps or wanted.epochs * math.ceil(len(checked.pairs) / PAIRS_A_STEP),
        method=fit.method(engine.tell),
    )
    if wanted.ollama:
        _foresee(engine, wanted.ollama, plan)

    def run(folder: Folder, run_id: str) -> Trained:
        done = plan.steps if folder.model.exists() else folder.last_step()
        if done < plan.steps:
            engine.tell(f"Resuming after step {done} in {folder.path}." if done else f"Training in {folder.path}.")
            fit.fit(plan, checked.pairs, base, folder, lambda step, loss: on_step(step, plan.steps, loss))
        if not folder.model.exists():
            with folder.writing_model() as target:
                fit.merge(plan, base, folder.checkpoint(plan.steps), target)
                export.write_modelfile(target, plan)
        path = printable(str(folder.model))
        result = Trained(run_id=run_id, status="trained", plan=plan, resumed_from=done, folder=path)
        return _exported(result, folder, wanted.ollama) if wanted.ollama else result

    with claim((wanted.output or engine.home / "tuned" / plan.id).expanduser().absolute(), plan) as folder:

        def script(_engine: Engine, _plan: Plan, coordinator: Coordinator) -> Trained:
            return run(folder, coordinator.tape.run_id)

        return engine.record(Verb("train", Plan, script, lambda result: result.status), plan, caller)


def _base(engine: Engine, given: str | None) -> ModelSpec:
    """A name that the configuration has too is taken at its revision there."""
    config = engine.config
    if given is None:
        spec = config.models[config.responder or config.roles.slot_1]
        if spec.provider != "embedded" or spec.tuned:
            raise UsageError(f"{spec.model} is no base to train. Give a Hugging Face name or a folder as --model.")
        return spec
    if (path := Path(given).expanduser()).is_absolute() or path.exists() or given.startswith("."):
        if not (path / "config.json").is_file():
            raise UsageError(f"{given} holds no model. Name a folder with config.json and safetensors.")
        return ModelSpec(model=str(path.resolve()))
    known = (spec for spec in config.models.values() if (spec.provider, spec.model) == ("embedded", given))
    return next(known, None) or ModelSpec(model=given)


def _foresee(engine: Engine, target: ModelSpec, plan: Plan) -> None:
    """What would stop the export is said before the training, and not hours later."""
    try:
        export.check_name(target, plan)
        export.program()
    except export.NotExported as error:
        engine.tell(f"{error}, or the model will not be exported.")


def _exported(result: Trained, folder: Folder, target: ModelSpec) -> Trained:
    try:
        export.create(folder.model, target, result.plan)
    except export.NotExported as error:
        problem = f"{error}, and run the same command: it does not train again."
        return result.model_copy(update={"status": "not_exported", "problem": problem})
    return result.model_copy(update={"status": "exported", "ollama": target.model})
