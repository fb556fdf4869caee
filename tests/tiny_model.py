"""Tiny models with random weights, made offline in a moment, and made-up pairs to teach them."""

import json
import string
from pathlib import Path

import numpy as np
import polars as pl
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from foodkb.params import parse_params, preset_text
from foodkb.relations.schema import PAIR_COLUMNS

HIDDEN, INNER, LAYERS, BUCKETS = 32, 64, 2, 256
SPECIAL = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]"]
WORDS = "The the of and in is are a no not contains contain rich found with from was were"


def build(folder) -> Path:
    """Write a DeBERTa-v3 entailment model into the folder, which `model.base` can then name."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer = _tokenizer()
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "config.json").write_text(json.dumps(_config(tokenizer.get_vocab_size())))
    save_file(_weights(tokenizer.get_vocab_size()), folder / "model.safetensors", {"format": "pt"})
    return folder


def build_bert(folder) -> Path:
    """A stand-in for BioBERT: an encoder with no classifier."""
    from transformers import BertConfig, BertModel, BertTokenizer

    from foodkb.learning.training import seeded

    letters = [start + letter for start in ("", "##") for letter in string.ascii_letters]
    words = dict.fromkeys([*SPECIAL, *letters, *WORDS.split()])
    tokenizer = BertTokenizer({word: i for i, word in enumerate(words)}, do_lower_case=False)
    tokenizer.save_pretrained(folder)
    shape = {"hidden_size": HIDDEN, "intermediate_size": INNER, "num_attention_heads": 2}
    with seeded(0):
        config = BertConfig(vocab_size=len(words), num_hidden_layers=1, **shape)
        BertModel(config).save_pretrained(folder)
    return Path(folder)


def settings(base, preset="default", first_pass=None, **training):
    model = {"base": str(base), "first_pass": first_pass}
    return parse_params(preset_text(preset, {"model": model, "training": training}))


def pair(sentence, food, chemical, label="negative", part=None):
    row = {"sentence": sentence, "food": food, "part": part, "chemical": chemical, "label": label}
    for role in ("food", "part", "chemical"):
        start = sentence.find(row[role]) if row[role] else -1
        row[f"{role}_spans"] = (
            [{"start": start, "end": start + len(row[role])}] if start >= 0 else []
        )
    return row


def frame(*pairs):
    return pl.DataFrame(
        list(pairs), schema={**PAIR_COLUMNS, "label": pl.String, "detail": pl.String}
    )


LABELLED = frame(
    *(
        row
        for food in ("apple", "kale", "oat", "plum", "sweet potato", "leek")
        for row in (
            pair(f"The {food} leaf is rich in iron.", food, "iron", "positive"),
            pair(f"The {food} leaf is rich in iron.", food, "iron", "positive", part="leaf"),
            pair(f"no zinc was found with {food}", food, "zinc"),
            pair(f"The {food} leaf is rich in DNA.", food, "DNA", "skip"),
        )
    )
)


def _tokenizer():
    letters = string.ascii_lowercase
    pieces = ["▁", *string.ascii_letters, *string.digits, *string.punctuation]
    pieces += [start + a + b for start in ("", "▁") for a in letters for b in letters]
    pieces += ["▁" + word for word in WORDS.split()]
    vocabulary = [(piece, -1.0) for piece in dict.fromkeys(SPECIAL + pieces)]
    tokenizer = Tokenizer(models.Unigram(vocabulary, unk_id=3))
    tokenizer.add_special_tokens(SPECIAL)
    tokenizer.normalizer = normalizers.Strip()
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]",
        pair="[CLS] $A [SEP] $B:1 [SEP]:1",
        special_tokens=[("[CLS]", 1), ("[SEP]", 2)],
    )
    return tokenizer


def _config(words):
    return {
        "architectures": ["DebertaV2ForSequenceClassification"],
        "model_type": "deberta-v2",
        "vocab_size": words,
        "hidden_size": HIDDEN,
        "intermediate_size": INNER,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": 2,
        "hidden_act": "gelu",
        "layer_norm_eps": 1e-7,
        "max_position_embeddings": 512,
        "max_relative_positions": -1,
        "position_buckets": BUCKETS,
        "relative_attention": True,
        "share_att_key": True,
        "position_biased_input": False,
        "pos_att_type": ["p2c", "c2p"],
        "norm_rel_ebd": "layer_norm",
        "type_vocab_size": 0,
        "pad_token_id": 0,
        "pooler_hidden_size": HIDDEN,
        "pooler_hidden_act": "gelu",
        "id2label": {"0": "contradiction", "1": "entailment", "2": "neutral"},
    }


def _weights(words):
    random = np.random.default_rng(0)
    linear = {"pooler.dense": (HIDDEN, HIDDEN), "classifier": (3, HIDDEN)}
    norms = ["deberta.embeddings.LayerNorm", "deberta.encoder.LayerNorm"]
    for layer in range(LAYERS):
        name = f"deberta.encoder.layer.{layer}."
        for kind in ("self.query_proj", "self.key_proj", "self.value_proj", "output.dense"):
            linear[f"{name}attention.{kind}"] = (HIDDEN, HIDDEN)
        linear[name + "intermediate.dense"] = (INNER, HIDDEN)
        linear[name + "output.dense"] = (HIDDEN, INNER)
        norms += [name + "attention.output.LayerNorm", name + "output.LayerNorm"]
    weights = {
        "deberta.embeddings.word_embeddings.weight": random.normal(size=(words, HIDDEN)),
        "deberta.encoder.rel_embeddings.weight": random.normal(size=(2 * BUCKETS, HIDDEN)),
    }
    for name, shape in linear.items():
        weights[name + ".weight"] = random.normal(0, shape[1] ** -0.5, shape)
        weights[name + ".bias"] = random.normal(0, 0.02, shape[0])
    for name in norms:
        weights[name + ".weight"] = random.normal(1, 0.02, HIDDEN)
        weights[name + ".bias"] = random.normal(0, 0.02, HIDDEN)
    return {name: weight.astype(np.float32) for name, weight in weights.items()}
