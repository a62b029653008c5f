import pytest
from support import LEASE


@pytest.fixture(scope="session")
def tiny_judge(tmp_path_factory):
    """A folder with the default judge's architecture, at a small size and with seeded random weights."""
    import torch
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    folder = tmp_path_factory.mktemp("judge")
    words = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", *sorted(set(LEASE.split()))]
    tokenizer = Tokenizer(models.WordLevel({word: number for number, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    tokenizer.save(str(folder / "tokenizer.json"))
    config = transformers.DebertaV2Config(
        vocab_size=len(words),
        hidden_size=64,
        pooler_hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=2,
        num_attention_heads=2,
        initializer_range=0.2,
        relative_attention=True,
        position_buckets=256,
        norm_rel_ebd="layer_norm",
        share_att_key=True,
        pos_att_type=["p2c", "c2p"],
        position_biased_input=False,
        id2label={0: "entailment", 1: "neutral", 2: "contradiction"},
    )
    torch.manual_seed(0)
    transformers.DebertaV2ForSequenceClassification(config).save_pretrained(folder)
    return folder
