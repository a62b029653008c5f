"""The fast code computes what the plain code does."""

import random

import pytest
import torch
import transformers
from safetensors.torch import save_file

from irisgate.models.embedded import deberta, int8
from irisgate.models.embedded.context import SHARED, Context, Feed
from irisgate.models.embedded.memory import StoredRows

needs_int8 = pytest.mark.skipif(not int8.supported(), reason="this processor has no 8-bit kernels")


def rows(*lengths):
    rng = random.Random(0)
    return [{"input_ids": [rng.randrange(1, 20) for _ in range(length)]} for length in lengths]


def test_the_judge_equals_transformers_at_every_distance(tiny_judge):
    assert deberta.fits(tiny_judge)
    batch = rows(1, 2, 17, 129, 130, 300, 512)
    stock = transformers.AutoModelForSequenceClassification.from_pretrained(tiny_judge).eval()
    with torch.inference_mode():
        expected = torch.cat([stock(torch.tensor([row["input_ids"]])).logits for row in batch])
        found = deberta.Deberta(tiny_judge, quantise=False).logits(batch)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)


@needs_int8
def test_an_outlier_spoils_neither_its_own_token_nor_the_others_in_8_bits():
    torch.manual_seed(0)
    exact, inputs = torch.nn.Linear(256, 128).requires_grad_(False), torch.randn(5, 256)
    inputs[0, 7] = 1000
    fast = int8.Int8Linear(exact.weight, exact.bias)
    assert ((fast(inputs) - exact(inputs)).norm(dim=1) / exact(inputs).norm(dim=1)).max() < 0.03
    torch.testing.assert_close(fast(inputs)[1:], fast(inputs[1:]))


def test_replies_that_share_a_context_get_the_logits_that_each_would_get_alone():
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=20, initializer_range=0.2, **sizes))
    context = Context(model.eval())
    with torch.inference_mode():
        context.read([Feed(SHARED, [1, 2, 3], 0)])
        context.read([Feed(0, [4, 5, 19, 19], 3), Feed(1, [6], 3)])
        context.discard(0, 2)
        found = context.read([Feed(0, [7], 5, wanted=1), Feed(1, [8, 9], 4, wanted=2)])
        first, second = model(torch.tensor([[1, 2, 3, 4, 5, 7], [1, 2, 3, 6, 8, 9]])).logits
    torch.testing.assert_close(found, [first[-1:], second[-2:]], atol=1e-4, rtol=0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_a_table_on_disk_gives_the_rows_that_it_would_in_memory(tmp_path, dtype):
    table, ids = torch.randn(50, 8).to(dtype), torch.tensor([[49, 0, 7], [7, 7, 1]])
    save_file({"a": torch.ones(3), "words": table, "z": torch.ones(9, 8)}, tmp_path / "model.safetensors")
    rows = StoredRows(tmp_path / "model.safetensors", "words")
    assert torch.equal(rows(ids), table[ids].float())
    with pytest.raises(IndexError):
        rows(torch.tensor([50]))
