"""Exact-span precision, recall and F1, and the share of titles that are wholly right."""

import numpy as np
import polars as pl

from foodkb.learning.metrics import Array, Metrics
from foodkb.titles.schema import spans_of


def _weighted(titles: pl.DataFrame, weights: Array) -> dict[str, Array]:
    marked, said = ([set(spans_of(d)) for d in titles[name]] for name in ("detail", "predicted"))
    counts = [(len(m & s), len(m), len(s), m == s, 1) for m, s in zip(marked, said, strict=True)]
    right, wanted, given, whole, total = (weights @ np.array(counts, np.float64)).T
    with np.errstate(invalid="ignore"):
        return {
            "precision": np.nan_to_num(right / given),
            "recall": right / wanted,
            "f1": 2 * right / (wanted + given),
            "accuracy": whole / total,
        }


SPANS = Metrics(("precision", "recall", "f1", "accuracy"), "f1", _weighted)
