"""Whether a candidate replaces the promoted model."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from foodkb.learning.binary import BINARY
from foodkb.learning.metrics import judged, resamples

METRIC = "aucpr"


@dataclass(frozen=True)
class Verdict:
    promoted: bool
    reason: str
    metric: float | None
    incumbent_metric: float | None = None


def judge(val: pl.DataFrame, seed: int) -> Verdict:
    """The candidate loses only when a paired bootstrap on validation shows it worse.

    `val` has the candidate's `score` and, unless it is the first model, the `incumbent`'s,
    which is null for an item that the incumbent cannot fairly be judged on.
    """
    val = judged(val)
    metric = BINARY.point(val)[METRIC]
    if "incumbent" not in val.columns:
        return Verdict(True, "it is the first trained model", metric)
    new = val.drop_nulls("incumbent")
    old = new.with_columns(score="incumbent")
    if new["label"].n_unique() < 2:
        return Verdict(True, "validation has too few labels to compare it", metric)
    weights = resamples(new, seed)
    gain = BINARY.weighted(new, weights)[METRIC] - BINARY.weighted(old, weights)[METRIC]
    worse = bool(np.nanquantile(gain, 0.95) < -1e-9)
    reason = f"validation {'shows' if worse else 'does not show'} it worse than the promoted model"
    return Verdict(not worse, reason, metric, BINARY.point(old)[METRIC])
