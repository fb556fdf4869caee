"""An entailment model that reads each sentence once for all its relations.

The sentence goes through the frozen network and never sees a relation. Each relation goes through
the network with adapters, and attends to the sentence in every layer.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray

from foodkb.learning import training
from foodkb.learning.base_models import Base, find_base
from foodkb.learning.hardware import Hardware, find_hardware
from foodkb.params import ModelParams, Setting
from foodkb.relations.model.adapters import Adapters
from foodkb.relations.model.encoding import Group, marked, one_pass, read_vocabulary
from foodkb.relations.model.network import Network
from foodkb.relations.model.packing import Batch, pack
from foodkb.relations.model.reading import Reader


def fit(
    train: pl.DataFrame, model: ModelParams, setting: Setting, seed: int, out: Path
) -> tuple[ModelParams, list[float]]:
    base, hardware = find_base(model.base, model.revision), find_hardware()
    reader, vocabulary = _reader(base, hardware), read_vocabulary(base.folder / "tokenizer.json")

    def logits(step: list[int]) -> Iterator[tuple[list[int], torch.Tensor]]:
        for batch in _batches(one_pass(train[step], vocabulary), reader, keep=True):
            yield [step[row] for row in batch.rows], reader.network(batch, adapters)

    with training.seeded(seed):
        adapters = Adapters.new(reader.network.adaptable(), hardware.device)
        history = training.fit(
            adapters.at_rate(setting.learning_rate),
            training.shuffled_steps(len(train), setting, seed),
            training.binary_losses(logits, (train["label"] == "positive").to_numpy(), hardware),
            hardware,
        )
    adapters.save(out)
    return model.model_copy(update={"base": base.name, "revision": base.revision}), history


def read(folder: Path | None, model: ModelParams) -> Callable[[pl.DataFrame], NDArray[np.float32]]:
    """The model in the folder, or with no folder the base model, reading marked mentions."""
    base, hardware = find_base(model.base, model.revision), find_hardware()
    reader, vocabulary = _reader(base, hardware), read_vocabulary(base.folder / "tokenizer.json")
    adapters = Adapters.load(folder, hardware.device) if folder else None

    @torch.no_grad()
    def logits(pairs: pl.DataFrame) -> NDArray[np.float32]:
        groups = (one_pass if folder else marked)(pairs, vocabulary)
        groups.sort(key=lambda group: (len(group.sentence), group.sentence, len(group)))
        result = np.empty(len(pairs), np.float32)
        # Labelled pairs come back, for each model that is measured on them.
        for batch in _batches(groups, reader, keep="label" in pairs.columns):
            result[batch.rows] = reader.network(batch, adapters).cpu().numpy()
        return result

    return logits


@lru_cache(maxsize=1)
def _reader(base: Base, hardware: Hardware) -> Reader:
    return Reader(Network(base, hardware))


def _batches(groups: Sequence[Group], reader: Reader, keep: bool) -> Iterator[Batch]:
    hardware = reader.network.hardware
    # A sentence's token costs this network no work, only the memory that holds it.
    for run in training.runs(
        groups, lambda g: len(g) + len(g.sentence) // 4, hardware.batch_tokens
    ):
        yield pack(run, hardware, reader([g.sentence for g in run if g.sentence], keep))
