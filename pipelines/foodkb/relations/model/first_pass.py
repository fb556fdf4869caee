"""A small model reads every pair, and leaves the large one only those that it cannot dismiss."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from foodkb.params import Params, Setting
from foodkb.relations.model.calibration import Logits

FOLDER = "first-pass"
DISMISSED = -2.2  # log-odds: a probability of 0.1
SHARE = 0.25  # that it has in the score of the others
RATE = 2  # times the learning rate, as it is narrower
LEAST_OF_EACH = 30  # validation labels, or its probabilities cannot be trusted to dismiss anything


def plan(params: Params, setting: Setting, val: pl.DataFrame) -> tuple[Params, Setting] | None:
    """How to train the first pass, if there is to be one."""
    first, positives = params.model.first_pass, val.filter(label="positive").height
    if not (first and params.training.calibrate):
        return None
    if min(positives, val.height - positives) < LEAST_OF_EACH:
        return None
    model = params.model.model_copy(
        update={"method": "one-pass", "first_pass": None, **first.model_dump()}
    )
    quicker = Setting(setting.epochs, setting.batch_size, RATE * setting.learning_rate)
    return params.model_copy(update={"model": model}), quicker


def before(first: Logits, second: Logits) -> Logits:
    """Both give calibrated log-odds."""

    def logits(pairs: pl.DataFrame) -> NDArray[np.float32]:
        result = first(pairs)
        rest = result > DISMISSED
        result[rest] = SHARE * result[rest] + (1 - SHARE) * second(pairs.filter(rest))
        return result

    return logits
