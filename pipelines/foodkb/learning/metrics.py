"""The paper's metrics, with bootstrap intervals."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

THRESHOLD = 0.5
RESAMPLES = 1000
NAMES = ("precision", "recall", "f1", "accuracy", "specificity", "auroc", "aucpr")

Array = NDArray[Any]


def judged(items: pl.DataFrame) -> pl.DataFrame:
    """The items that the paper's metrics count: skips are left out."""
    return items.filter(pl.col("label").is_in(["positive", "negative"]))


def resamples(items: pl.DataFrame, seed: int) -> Array:
    """How often each item is drawn in each bootstrap sample.

    Whole sentences are drawn, because the pairs of one sentence are right or wrong together.
    """
    sentences, place = np.unique(items["sentence_id"].to_numpy(), return_inverse=True)
    even = np.full(len(sentences), 1 / len(sentences))
    drawn = np.random.default_rng(seed).multinomial(len(sentences), even, size=RESAMPLES)
    return drawn.astype(np.int16)[:, place]


def weighted_metrics(items: pl.DataFrame, weights: Array) -> dict[str, Array]:
    """Each metric under each row of weights; NaN where it is undefined.

    scikit-learn gives the same values, but takes seconds over a thousand rows of weights.
    """
    blocks = list(_blocks(items, weights))
    return {name: np.concatenate([block[name] for block in blocks]) for name in NAMES}


def _blocks(items: pl.DataFrame, weights: Array) -> Iterator[dict[str, Array]]:
    scores = items["score"].to_numpy()
    order = np.argsort(-scores, kind="stable")
    scores, truth = scores[order], (items["label"] == "positive").to_numpy()[order]
    ends = np.flatnonzero(np.diff(scores, append=-1))  # the last item of each run of ties
    cut = np.count_nonzero(scores[ends] >= THRESHOLD)
    for start in range(0, len(weights), 50):  # in blocks, to bound memory on large files
        block = weights[start : start + 50, order].astype(float)
        # True and false positives at each distinct threshold, after a column for "nothing".
        hits, false = (
            np.pad(np.cumsum(block * side, axis=1)[:, ends], ((0, 0), (1, 0)))
            for side in (truth, ~truth)
        )
        tp, fp, positives, negatives = hits[:, cut], false[:, cut], hits[:, -1], false[:, -1]
        with np.errstate(invalid="ignore", divide="ignore"):
            precisions = np.nan_to_num(hits / (hits + false))
            yield {
                "precision": precisions[:, cut],
                "recall": tp / positives,
                "f1": 2 * tp / (tp + fp + positives),
                "accuracy": (tp + negatives - fp) / (positives + negatives),
                "specificity": 1 - fp / negatives,
                "auroc": np.trapezoid(hits, false, axis=1) / (positives * negatives),
                "aucpr": (np.diff(hits) * precisions[:, 1:]).sum(axis=1) / positives,
            }


def point_metrics(items: pl.DataFrame) -> dict[str, float | None]:
    """The metrics of judged items that have a `label` and a `score`."""
    if items.is_empty():
        return dict.fromkeys(NAMES)
    values = weighted_metrics(items, np.ones((1, items.height)))
    return {name: None if np.isnan(v[0]) else round(float(v[0]), 6) for name, v in values.items()}


def measure(items: pl.DataFrame, seed: int) -> dict[str, Any]:
    """`n`, each metric, and its 95% interval under `intervals`."""
    items = judged(items)
    samples = weighted_metrics(items, resamples(items, seed)) if items.height else {}
    intervals = {
        name: dict(
            zip(("low", "high"), np.nanquantile(v, (0.025, 0.975)).round(6).tolist(), strict=True)
        )
        for name, v in samples.items()
        if not np.isnan(v).all()
    }
    return {"n": items.height, **point_metrics(items), "intervals": intervals}


def precision_curve(items: pl.DataFrame) -> pl.DataFrame:
    """At each distinct score, from the highest: how many items reach it, and how many rightly.

    Any item that is not positive counts as wrong, so skips do unless they were left out.
    """
    right = (pl.col("label") == "positive").cum_sum()
    return (
        items.sort("score", descending=True)
        .select(threshold="score", right=right, taken=pl.int_range(1, pl.len() + 1))
        .unique("threshold", keep="last", maintain_order=True)
        .with_columns(
            precision=pl.col("right") / pl.col("taken"),
            recall=(pl.col("right") / pl.col("right").max()).fill_nan(0),
        )
    )
