"""Real training: resuming on a tiny model, and a few steps of the 135M model through to a real Ollama."""

import json
import os
import shutil
import subprocess
import threading
import time
from pathlib import Path

import pytest
from servers import free_port, program, serving
from support import cli, write_home

from irisgate.config.models import ModelSpec
from irisgate.engine.core import Engine
from irisgate.models.download import locate
from irisgate.models.protocols import Deadline
from irisgate.voice.training.folder import Folder
from irisgate.voice.training.pairs import SHIPPED, check
from irisgate.voice.training.plan import Plan
from irisgate.workers.calls import Asker, question
from irisgate.workers.registry import RESPONDER, ResponderInput
from irisgate.workers.worker import Task, Worker

pytestmark = pytest.mark.models
SMALL = ModelSpec(model="HuggingFaceTB/SmolLM2-135M-Instruct", revision="12fd25f77366fa6b3b4b768ec3050bf629380bac")
LINES = SHIPPED.read_text(encoding="utf-8").splitlines()[:10]
PRODUCERS = 'producers = [{position = "a", model = "copy"}, {position = "b", model = "copy"}]'


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    (file := tmp_path_factory.mktemp("pairs") / "pairs.jsonl").write_text("\n".join(LINES), encoding="utf-8")
    return file


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """The 135M model's architecture and tokenizer, at a small size and with seeded random weights."""
    import torch
    import transformers

    folder, source = tmp_path_factory.mktemp("tiny"), locate(SMALL, None)
    transformers.AutoTokenizer.from_pretrained(source).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = transformers.LlamaConfig(vocab_size=49152, initializer_range=0.5, **sizes)
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    """Its address, and a way to run its program."""
    binary, folder, host = program("ollama"), tmp_path_factory.mktemp("ollama"), f"127.0.0.1:{free_port()}"
    environment = {"HOME": str(folder), "OLLAMA_MODELS": str(folder), "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    with (
        serving([binary, "serve"], f"http://{host}/api/version", folder / "log", **environment),
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("PATH", str(Path(binary).parent), prepend=os.pathsep)
        yield f"http://{host}", lambda *words: subprocess.check_output([binary, *words], env=environment, text=True)


@pytest.fixture(scope="module")
def tuned(pairs, ollama, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IRIS_HOME", str(folder / "home"))
        return train(pairs, locate(SMALL, None), folder / "out", "--steps", 2, "--ollama", "voice", "--url", ollama[0])


def train(pairs, model, output, *flags):
    result = cli("train", pairs, "--model", model, "--output", output, "--json", *flags)
    return json.loads(result.stdout) | {"exit_code": result.exit_code}


def weights(result):
    return Path(result["folder"], "model.safetensors").read_bytes()


def test_a_resumed_training_ends_as_an_unbroken_one(pairs, tiny, tmp_path, monkeypatch):
    whole, keep = train(pairs, tiny, tmp_path / "whole", "--steps", 5), Folder.keep

    def cut_off(folder, step):
        if step == 5:
            (folder.checkpoints / "checkpoint-5/optimizer.pt").write_bytes(b"half")
            raise KeyboardInterrupt
        keep(folder, step)

    with monkeypatch.context() as patch:
        patch.setattr(Folder, "keep", cut_off)
        assert train(pairs, tiny, tmp_path / "broken", "--steps", 5)["exit_code"] == 130
    resumed = train(pairs, tiny, tmp_path / "broken", "--steps", 5)
    assert (whole["resumed_from"], 0 < resumed["resumed_from"] < 5, resumed["status"]) == (0, True, "trained")
    assert weights(resumed) == weights(whole) != (tiny / "model.safetensors").read_bytes()
    assert [line.count("train") > 0 for line in cli("log").stdout.splitlines()].count(True) == 3
    assert cli("verify").exit_code == 0


def test_sharing_prefixes_changes_neither_loss_nor_gradients_and_nothing_is_reported(tiny, tmp_path, monkeypatch):
    import torch
    from huggingface_hub import constants
    from huggingface_hub.utils import _telemetry

    from irisgate.voice.training import fit, sharing

    reports = []
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setattr(constants, "is_offline_mode", lambda: False)
    monkeypatch.setattr(_telemetry._TELEMETRY_QUEUE, "put", reports.append)
    plan = Plan(data="", pairs=10, base="", weights="", system="Be brief.", steps=1, method="lora")
    trainer = fit.build(plan, check("\n".join(LINES)).pairs, tiny, tmp_path)
    learned = [one for one in trainer.model.parameters() if one.requires_grad]
    for one in learned:
        torch.nn.init.normal_(one, std=0.05)
    batch = next(iter(trainer.get_train_dataloader()))

    def step():
        loss = trainer.compute_loss(trainer.model, batch)
        return loss, *torch.autograd.grad(loss, learned)

    stock, before = step(), trainer.model.get_base_model().forward
    sharing.share_prefixes(trainer.model.get_base_model())
    assert (trainer.model.get_base_model().forward != before, reports) == (True, [])
    torch.testing.assert_close(step(), stock, rtol=1e-3, atol=1e-3)


def test_a_pair_that_does_not_fit_is_refused(tiny, tmp_path):
    rows = [json.loads(LINES[0]) | {"rejected": rejected} for rejected in ("Hm.", "word " * 1024, "<|im_end|>")]
    (file := tmp_path / "pairs.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result = train(file, tiny, tmp_path / "out")
    assert [(problem["line"], problem["kind"]) for problem in result["problems"]] == [(2, "too_long"), (3, "malformed")]
    assert (result["exit_code"], (tmp_path / "out").exists()) == (2, False)


def test_an_export_that_failed_is_retried_without_training(pairs, tuned, ollama, monkeypatch):
    again = pairs, locate(SMALL, None), Path(tuned["folder"]).parent, "--steps", 2, "--url", ollama[0], "--ollama"
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        failed = train(*again, "second")
    assert (failed["status"], failed["exit_code"], "not on the PATH" in failed["problem"]) == ("not_exported", 1, True)
    retried = train(*again, "second")
    assert (retried["status"], retried["resumed_from"], "second" in ollama[1]("list")) == ("exported", 2, True)


def test_ollama_does_not_penalise_repeating_the_record(tuned, ollama):
    assert "repeat_penalty 1 " in " ".join([*ollama[1]("show", "--parameters", "voice").split(), ""])


def test_another_model_in_ollama_is_not_overwritten(pairs, tiny, tuned, ollama, tmp_path):
    result = train(pairs, tiny, tmp_path / "out", "--ollama", "voice", "--url", ollama[0])
    assert (result["exit_code"], "another model called voice" in result["error"]) == (2, True)


@pytest.mark.parametrize("provider", ["ollama", "embedded"])
def test_the_tuned_model_words_a_reply(tuned, home, provider):
    embedded = f"[models.voice]\nmodel = {json.dumps(tuned['folder'])}\n"
    write_home(home, config=tuned["settings"] if provider == "ollama" else embedded)
    given = ResponderInput(persona="Brief.", outcome="done", record="Moved a.md to old.", message="move a.md")
    worker = Worker(RESPONDER, Task("responder", "voice", given, lambda _: None, examples=False))
    prompt = question(RESPONDER, worker, RESPONDER.limits).model_copy(update={"max_tokens": 8})
    engine = Engine()
    info, ask = Asker(engine.pool).prepare(engine.config.models["voice"], "generator", [prompt])
    (reply,) = ask(Deadline(time.monotonic() + 300, threading.Event()))
    engine.close()
    assert (tuned["status"], info.provider) == ("exported", provider)
    assert (reply.text.strip()[0].isalpha(), reply.prompt_tokens > 80) == (True, True)


@pytest.mark.parametrize("role", [PRODUCERS, 'verifier = "copy"'], ids=["producer", "verifier"])
@pytest.mark.parametrize("way", ["folder", "resident", "ollama"])
def test_a_copy_is_refused_for_other_roles(tuned, ollama, home, tmp_path, monkeypatch, way, role):
    if way == "ollama":
        ollama[1]("cp", "voice", "renamed")
        entry = f'provider = "ollama"\nmodel = "renamed"\nurl = "{ollama[0]}"'
    else:
        copy = shutil.copytree(tuned["folder"], tmp_path / "copy", copy_function=os.link)
        entry = f"model = {json.dumps(str(copy))}"
    monkeypatch.setenv("IRIS_RESIDENT", "1" if way == "resident" else "0")
    write_home(home, config=f"[roles]\n{role}\n[models.copy]\n{entry}")
    (source := tmp_path / "bridge.txt").write_text("Mara Olsen designed the bridge.")
    (draft := tmp_path / "draft.txt").write_text("The bridge is by Mara Olsen.")
    result = cli(*(("check", draft) if "verifier" in role else ("ask", "Who designed the bridge?")), source)
    assert (result.exit_code, "can play no other role" in result.stderr) == (2, True), result.output
