"""The relation model: how likely a sentence is to state that a food contains a chemical."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from foodkb.errors import FoodkbError
from foodkb.learning.grid import keep_best
from foodkb.learning.model_folder import ModelCard
from foodkb.params import ModelParams, Params, Setting
from foodkb.progress import track
from foodkb.relations.model import entailment, first_pass
from foodkb.relations.model.calibration import Calibration, Logits, calibrate, probabilities
from foodkb.task import Scorer

CHUNK = 512  # pairs that are held as tokens at once


class Card(ModelCard):
    calibration: Calibration = Calibration()


class Method(Protocol):
    def fit(
        self, train: pl.DataFrame, model: ModelParams, setting: Setting, seed: int, out: Path
    ) -> tuple[ModelParams, list[float]]:
        """Write weights into `out`. Returns `model` with its base pinned, and each step's loss."""

    def read(self, folder: Path, model: ModelParams) -> Logits:
        """Open what `fit` wrote."""


def train(train: pl.DataFrame, val: pl.DataFrame, params: Params, out: Path) -> dict[str, Any]:
    """Fit each setting of the grid, and keep the first that is the most precise on validation."""
    if not params.training.skips_as_negatives:
        train, val = (rows.filter(pl.col("label") != "skip") for rows in (train, val))
    grid = params.training.grid()
    grid = grid if "positive" in val["label"] else grid[:1]  # or all would tie at 0
    return keep_best(grid, partial(_try, train, val, params), "val_precision", out)


def load(folder: Path) -> Scorer:
    return partial(_score, _calibrated(folder))


def pretrained(params: Params) -> Scorer | None:
    if params.model.method == "plain":  # its classifier starts from random weights
        return None
    # Only training teaches the base model to do without seeing the relation from the sentence.
    marked = params.model.model_copy(update={"method": "marked"})
    return partial(_score, entailment.read(None, marked))


def _method(model: ModelParams) -> Method:
    if model.method == "plain":
        from foodkb.relations.model import plain  # transformers takes seconds to import

        return plain
    if model.method not in ("marked", "one-pass"):
        raise FoodkbError(
            "Relations have no such model: set model.method to marked, one-pass or plain."
        )
    return entailment


def _try(
    train: pl.DataFrame, val: pl.DataFrame, params: Params, setting: Setting, folder: Path
) -> dict[str, Any]:
    method, first = _method(params.model), first_pass.plan(params, setting, val)
    if first:
        (folder / first_pass.FOLDER).mkdir()
        _try(train, val, *first, folder / first_pass.FOLDER)
    model, losses = method.fit(train, params.model, setting, params.seed, folder)
    # Validation is scored from the stored weights, exactly as the pool will be.
    logits = _in_chunks(method.read(folder, model), val)
    positive = (val["label"] == "positive").to_numpy()
    calibration = calibrate(logits, positive) if params.training.calibrate else Calibration()
    model = model if first else model.model_copy(update={"first_pass": None})
    Card(model=model, calibration=calibration).save(folder)
    accepted = positive[calibration(logits) >= 0]
    return {
        "steps": len(losses),
        "loss_by_epoch": np.reshape(losses, (setting.epochs, -1)).mean(1).round(4).tolist(),
        "calibration": asdict(calibration),
        "val_precision": round(float(accepted.mean()), 4) if len(accepted) else None,
    }


def _calibrated(folder: Path) -> Logits:
    card = Card.read(folder)
    raw = _method(card.model).read(folder, card.model)

    def own(pairs: pl.DataFrame) -> NDArray[np.float32]:
        return card.calibration(raw(pairs))

    if card.model.first_pass:
        return first_pass.before(_calibrated(folder / first_pass.FOLDER), own)
    return own


def _score(logits: Logits, items: pl.DataFrame) -> pl.DataFrame:
    scores = pl.DataFrame({"score": probabilities(_in_chunks(logits, items))})
    return scores.with_columns(predicted=pl.lit(None, pl.String))


def _in_chunks(logits: Logits, items: pl.DataFrame) -> NDArray[np.float32]:
    """Memory stays bounded for any pool. The pairs of a sentence are kept together."""
    result = np.empty(len(items), np.float32)
    order = np.argsort(items["sentence"].hash().to_numpy(), kind="stable")
    for start in track(range(0, len(items), CHUNK), "Scoring"):
        rows = order[start : start + CHUNK]
        result[rows] = logits(items[rows])
    return result
