"""The score that a pair needs before the model's word alone makes it evidence."""

import polars as pl

from foodkb.learning.binary import precision_curve


def publishing_threshold(val: pl.DataFrame, min_precision: float) -> float | None:
    """The lowest score at which validation shows that precision, or None if it shows it at none.

    Shown means by a one-sided 95% Clopper-Pearson bound, with skips counted as wrong.
    """
    curve = precision_curve(val).filter(pl.col("precision") >= min_precision)
    if curve.is_empty():
        return None
    from scipy.special import betaincinv

    right, taken = curve["right"].to_numpy(), curve["taken"].to_numpy()
    shown = curve.filter(betaincinv(right, taken - right + 1, 0.05) >= min_precision)
    return float(shown["threshold"][-1]) if shown.height else None
