"""The paper's model: any Hugging Face encoder, reading sentence [SEP] relation for each pair."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from torch import Tensor
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from foodkb.learning import training
from foodkb.learning.encoders import open_encoder, quiet
from foodkb.learning.hardware import Hardware, find_hardware
from foodkb.learning.model_folder import damaged
from foodkb.params import ModelParams, Setting
from foodkb.relations.model.mentions import closest_mentions, read_pairs, window
from foodkb.relations.schema import relation_text

Encoded = dict[str, list[int]]


def fit(
    train: pl.DataFrame, model: ModelParams, setting: Setting, seed: int, out: Path
) -> tuple[ModelParams, list[float]]:
    hardware = find_hardware()
    with training.seeded(seed), quiet():  # the new classifier is drawn at random
        model, tokenizer, network = open_encoder(
            model, AutoModelForSequenceClassification, num_labels=2, ignore_mismatched_sizes=True
        )
        network.to(hardware.device).train()
        encoded = _encode(train, tokenizer, network)

        losses = training.binary_losses(
            lambda rows: _logits(rows, encoded, tokenizer, network, hardware),
            (train["label"] == "positive").to_numpy(),
            hardware,
        )
        history = training.fit(
            [(weight, setting.learning_rate) for weight in network.parameters()],
            training.shuffled_steps(len(train), setting, seed),
            losses,
            hardware,
        )
        network.half().save_pretrained(out)  # BERT-base is 433 MB at full precision
        tokenizer.save_pretrained(out)
    return model, history


def read(folder: Path, model: ModelParams) -> Callable[[pl.DataFrame], NDArray[np.float32]]:
    hardware = find_hardware()
    try:
        with quiet():
            tokenizer = AutoTokenizer.from_pretrained(folder)
            network = AutoModelForSequenceClassification.from_pretrained(
                folder, dtype=torch.float32, use_safetensors=True
            )
    except (OSError, ValueError, SafetensorError) as error:
        raise damaged(folder / "model.safetensors") from error
    network.to(hardware.device).eval()

    @torch.no_grad()
    def logits(pairs: pl.DataFrame) -> NDArray[np.float32]:
        encoded, result = _encode(pairs, tokenizer, network), np.empty(len(pairs), np.float32)
        for rows, piece in _logits(range(len(pairs)), encoded, tokenizer, network, hardware):
            result[rows] = piece.cpu().numpy()
        return result

    return logits


def _encode(pairs: pl.DataFrame, tokenizer: Any, network: Any) -> list[Encoded]:
    longest = getattr(network.config, "max_position_embeddings", 512) - 2  # RoBERTa skips two
    encoded = []
    for pair in read_pairs(pairs):
        sentence = pair["sentence"]
        tokens = tokenizer(sentence, add_special_tokens=False, return_offsets_mapping=True)
        offsets = np.array(tokens["offset_mapping"], np.int64).reshape(-1, 2)
        kept = window(offsets, closest_mentions(pair).values())
        if len(kept) < len(offsets):
            stretches = np.split(kept, np.flatnonzero(np.diff(kept) > 1) + 1)
            sentence = " ".join(sentence[offsets[s[0], 0] : offsets[s[-1], 1]] for s in stretches)
        relation = relation_text(pair)
        encoded.append(
            tokenizer(
                sentence, relation, truncation=True, max_length=longest, split_special_tokens=True
            ).data
        )
    return encoded


def _logits(
    rows: Sequence[int], encoded: list[Encoded], tokenizer: Any, network: Any, hardware: Hardware
) -> Iterator[tuple[list[int], Tensor]]:
    """In pieces of like length, which changes no result and saves most of the padding."""

    def length(row: int) -> int:
        return len(encoded[row]["input_ids"])

    for run in training.runs(sorted(rows, key=length), length, hardware.batch_tokens):
        inputs = tokenizer.pad([encoded[row] for row in run], return_tensors="pt")
        with hardware.autocast():
            logits = network(**{k: hardware.put(v) for k, v in inputs.items()}).logits.float()
        yield run, logits[:, 1] - logits[:, 0]
