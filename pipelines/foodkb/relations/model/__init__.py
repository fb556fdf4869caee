"""The relation model: how likely a sentence is to state that a food contains a chemical."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file
from torch.nn.functional import binary_cross_entropy_with_logits

from foodkb.learning.hardware import find_hardware
from foodkb.learning.training import fit, runs, seeded, shuffled_steps
from foodkb.params import Params
from foodkb.progress import track
from foodkb.relations.model.base import Base, find_base
from foodkb.relations.model.encoding import Group, Vocabulary, marked, one_pass, read_vocabulary
from foodkb.relations.model.network import Network
from foodkb.relations.model.packing import pack
from foodkb.task import Scorer

CHUNK = 1024


def train(train: pl.DataFrame, val: pl.DataFrame, params: Params, out: Path) -> dict[str, Any]:
    base, hardware = find_base(params.model.base, params.model.revision), find_hardware()
    network, settings = Network(base, hardware), params.training
    groups = one_pass(train, read_vocabulary(base.folder / "tokenizer.json"), settings.batch_size)
    targets = torch.from_numpy((train["label"] == "positive").to_numpy().astype(np.float32))
    steps = shuffled_steps(
        groups,
        epochs=settings.epochs,
        batch_size=settings.batch_size,
        seed=params.seed,
        size=lambda group: len(group.rows),
    )

    def losses(step: list[Group]) -> Iterator[torch.Tensor]:
        for run in runs(step, len, 16384 if hardware.is_gpu else 1024):
            batch = pack(run, hardware)
            wanted = hardware.put(targets[batch.rows])
            loss = binary_cross_entropy_with_logits(network(batch), wanted, reduction="sum")
            yield loss / settings.batch_size

    tuned = network.thaw()
    network.dropout = 0.1
    with seeded(params.seed):
        rates = [(weight, settings.learning_rate) for weight in tuned.values()]
        history = fit(rates, steps, losses, hardware)
    out.mkdir(parents=True, exist_ok=True)
    save_file({name: w.detach().cpu() for name, w in tuned.items()}, out / "weights.safetensors")
    (out / "model.json").write_text(json.dumps({"base": base.name, "revision": base.revision}))
    return {"steps": len(steps), "loss": round(float(np.mean(history)), 4)}


def load(folder: Path) -> Scorer:
    card = json.loads((folder / "model.json").read_bytes())
    base = find_base(card["base"], card["revision"])
    network = Network(base, find_hardware(), load_file(folder / "weights.safetensors"))
    return _scorer(base, network, one_pass)


def pretrained(params: Params) -> Scorer | None:
    base = find_base(params.model.base, params.model.revision)
    return _scorer(base, Network(base, find_hardware()), marked)


def _scorer(
    base: Base, network: Network, encode: Callable[[pl.DataFrame, Vocabulary], list[Group]]
) -> Scorer:
    vocabulary = read_vocabulary(base.folder / "tokenizer.json")

    @torch.no_grad()
    def score(items: pl.DataFrame) -> NDArray[np.float32]:
        scores = np.empty(len(items), np.float32)
        order = items["sentence"].hash().arg_sort().to_numpy()
        for start in track(range(0, len(items), CHUNK), "Scoring"):
            rows = order[start : start + CHUNK]
            groups = sorted(encode(items[rows], vocabulary), key=len)
            for run in runs(groups, len, 16384 if network.hardware.is_gpu else 1024):
                batch = pack(run, network.hardware)
                scores[rows[batch.rows]] = network(batch).sigmoid().cpu().numpy()
        return scores

    return score
