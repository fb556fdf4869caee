"""A frozen entailment model with adapters, which reads a pair in one of two ways.

`marked`: each pair alone, with its mentions marked. The adapters are in the upper half.
`one-pass`: a sentence once for all its relations. It goes through the frozen network and never
sees a relation; each relation goes through the adapters, and attends to it in every layer.
"""

from collections.abc import Iterator, Sequence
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
from foodkb.relations.model.calibration import Logits
from foodkb.relations.model.encoding import Group, marked, one_pass, read_vocabulary
from foodkb.relations.model.mentions import Ints
from foodkb.relations.model.network import Network
from foodkb.relations.model.packing import pack
from foodkb.relations.model.reading import Reader


class Entailment:
    def __init__(self, base: Base, hardware: Hardware, method: str) -> None:
        self.base, self.hardware, self._marked = base, hardware, method == "marked"
        self._network = network = Network(base, hardware)
        self._vocabulary = read_vocabulary(base.folder / "tokenizer.json")
        self._frozen = Reader(network.lower_half if self._marked else network.read, hardware)

    def new_adapters(self) -> Adapters:
        first = self._network.middle if self._marked else 0
        return Adapters.new(self._network.adaptable(first), self.hardware.device)

    def groups(self, pairs: pl.DataFrame) -> list[Group]:
        return (marked if self._marked else one_pass)(pairs, self._vocabulary)

    def logits(
        self, groups: Sequence[Group], adapters: Adapters | None, keep: bool
    ) -> Iterator[tuple[Ints, torch.Tensor]]:
        """Some rows and their logits at a time. `keep` says that these pairs will come again."""
        # A sentence that is already read costs no work, only the memory that holds it.
        most = self.hardware.batch_tokens
        for run in training.runs(groups, lambda g: len(g) + len(g.sentence) // 4, most):
            if self._marked:
                lower = torch.cat(self._frozen([tuple(g.ids.tolist()) for g in run], keep)).float()
                batch = pack(run, self.hardware)
            else:
                lower = None
                batch = pack(run, self.hardware, self._frozen([g.sentence for g in run], keep))
            yield batch.rows, self._network(batch, adapters, lower)


def fit(
    train: pl.DataFrame, model: ModelParams, setting: Setting, seed: int, out: Path
) -> tuple[ModelParams, list[float]]:
    opened = _open(model)

    def logits(step: list[int]) -> Iterator[tuple[list[int], torch.Tensor]]:
        for rows, piece in opened.logits(opened.groups(train[step]), adapters, keep=True):
            yield [step[row] for row in rows], piece

    with training.seeded(seed):
        adapters, positive = opened.new_adapters(), (train["label"] == "positive").to_numpy()
        history = training.fit(
            adapters.at_rate(setting.learning_rate),
            training.shuffled_steps(len(train), setting, seed),
            training.binary_losses(logits, positive, opened.hardware),
            opened.hardware,
        )
    adapters.save(out)
    pinned = {"base": opened.base.name, "revision": opened.base.revision}
    return model.model_copy(update=pinned), history


def read(folder: Path | None, model: ModelParams) -> Logits:
    """The model in the folder, or with no folder the base model."""
    opened = _open(model)
    adapters = Adapters.load(folder, opened.hardware.device) if folder else None

    @torch.no_grad()
    def logits(pairs: pl.DataFrame) -> NDArray[np.float32]:
        groups = opened.groups(pairs)
        groups.sort(key=lambda group: (len(group.sentence), group.sentence, len(group)))
        result = np.empty(len(pairs), np.float32)
        # Labelled pairs come back, for each model that is measured on them.
        for rows, piece in opened.logits(groups, adapters, keep="label" in pairs.columns):
            result[rows] = piece.cpu().numpy()
        return result

    return logits


_opened = lru_cache(maxsize=2)(Entailment)  # a model and its first pass


def _open(model: ModelParams) -> Entailment:
    return _opened(find_base(model.base, model.revision), find_hardware(), model.method)
