"""Fine-tune and run an entailment model that reads each sentence once for all its relations."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from foodkb.learning import training
from foodkb.learning.hardware import find_hardware
from foodkb.params import ModelParams, Setting
from foodkb.relations.model.base import find_base
from foodkb.relations.model.encoding import Group, marked, one_pass, read_vocabulary
from foodkb.relations.model.folder import damaged
from foodkb.relations.model.network import Network
from foodkb.relations.model.packing import pack

WEIGHTS = "weights.safetensors"


def fit(
    train: pl.DataFrame, model: ModelParams, setting: Setting, seed: int, out: Path
) -> tuple[ModelParams, list[float]]:
    base, hardware = find_base(model.base, model.revision), find_hardware()
    network, vocabulary = Network(base, hardware), read_vocabulary(base.folder / "tokenizer.json")

    def logits(step: list[int]) -> Iterator[tuple[list[int], torch.Tensor]]:
        for run in training.runs(one_pass(train[step], vocabulary), len, hardware.batch_tokens):
            batch = pack(run, hardware)
            yield [step[row] for row in batch.rows], network(batch)

    tuned = network.thaw()
    network.dropout = 0.1
    with training.seeded(seed):
        history = training.fit(
            [(weight, setting.learning_rate) for weight in tuned.values()],
            training.shuffled_steps(len(train), setting, seed),
            training.binary_losses(logits, (train["label"] == "positive").to_numpy(), hardware),
            hardware,
        )
    save_file({name: w.detach().half().cpu() for name, w in tuned.items()}, out / WEIGHTS)
    return model.model_copy(update={"base": base.name, "revision": base.revision}), history


def read(folder: Path | None, model: ModelParams) -> Callable[[pl.DataFrame], NDArray[np.float32]]:
    """The model in the folder, or with no folder the base model, reading marked mentions."""
    base, hardware = find_base(model.base, model.revision), find_hardware()
    try:
        tuned = load_file(folder / WEIGHTS) if folder else None
    except (OSError, SafetensorError) as error:
        raise damaged(Path(WEIGHTS)) from error
    network = Network(base, hardware, tuned)
    vocabulary = read_vocabulary(base.folder / "tokenizer.json")

    @torch.no_grad()
    def logits(pairs: pl.DataFrame) -> NDArray[np.float32]:
        groups: list[Group] = (one_pass if folder else marked)(pairs, vocabulary)
        result = np.empty(len(pairs), np.float32)
        for run in training.runs(sorted(groups, key=len), len, hardware.batch_tokens):
            batch = pack(run, hardware)
            result[batch.rows] = network(batch).cpu().numpy()
        return result

    return logits
