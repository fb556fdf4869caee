"""Metrics and curves of a model that gives each item a probability of being positive."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from foodkb.learning.metrics import Array, Metrics, judged

THRESHOLD = 0.5
BINS = 10

_NAMES = ("precision", "recall", "f1", "accuracy", "specificity", "auroc", "aucpr", "ece")
_POSITIVE = pl.col("label") == "positive"


def _weighted(items: pl.DataFrame, weights: Array) -> dict[str, Array]:
    # scikit-learn gives the same values, but takes seconds over a thousand rows of weights.
    blocks = list(_blocks(items, weights))
    return {name: np.concatenate([block[name] for block in blocks]) for name in _NAMES}


BINARY = Metrics(_NAMES, "aucpr", _weighted)


def _blocks(items: pl.DataFrame, weights: Array) -> Iterator[dict[str, Array]]:
    scores = items["score"].to_numpy()
    order = np.argsort(-scores, kind="stable")
    scores, truth = scores[order], (items["label"] == "positive").to_numpy()[order]
    ends = np.flatnonzero(np.diff(scores, append=-1))  # the last item of each run of ties
    cut = np.count_nonzero(scores[ends] >= THRESHOLD)
    miss_by_bin = np.eye(BINS)[_bin(scores)] * (truth - scores)[:, None]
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
                "ece": np.abs(block @ miss_by_bin).sum(axis=1) / (positives + negatives),
            }


def _bin(scores: Array) -> Array:
    return (scores * BINS).clip(max=BINS - 1).astype(int)


def skips_as_wrong(items: pl.DataFrame) -> pl.DataFrame:
    """As the knowledge base meets them: a wrongly tagged entity makes no true fact."""
    return items.with_columns(pl.col("label").replace("skip", "negative"))


def precision_curve(items: pl.DataFrame) -> pl.DataFrame:
    """At each distinct score, from the highest: how many items reach it, and how many rightly.

    Any item that is not positive counts as wrong, so skips do unless they were left out.
    """
    wrong = pl.col("taken") - pl.col("right")
    return (
        items.sort("score", descending=True)
        .select(threshold="score", right=_POSITIVE.cum_sum(), taken=pl.int_range(1, pl.len() + 1))
        .unique("threshold", keep="last", maintain_order=True)
        .with_columns(
            precision=pl.col("right") / pl.col("taken"),
            recall=(pl.col("right") / pl.col("right").max()).fill_nan(0),
            false_positive_rate=(wrong / wrong.max()).fill_nan(0),
        )
    )


def reliability(items: pl.DataFrame) -> pl.DataFrame:
    """In each bin of probability: the mean score, and the share of items that are positive."""
    items = judged(items)
    return (
        items.group_by(bin=pl.lit(_bin(items["score"].to_numpy())))
        .agg(pl.col("score").mean(), positive=_POSITIVE.mean(), items=pl.len())
        .sort("bin")
    )
