"""Strategies side by side, from the rounds of a simulation."""

import math
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from foodkb.learning.effort import minutes
from foodkb.learning.metrics import Metrics
from foodkb.learning.simulation import Outcome

CONTROL = "random"
_ROUND = ("strategy", "round")


def figures(
    outcomes: Iterable[Outcome], metrics: Metrics, annotators: int
) -> Iterator[dict[str, Any]]:
    """Each round of one run: what it has cost and found so far, and how good its model is."""
    labels, positives, spent = 0, 0, 0.0
    for number, outcome in enumerate(outcomes, start=1):
        labels += outcome.batch.height
        positives += outcome.batch.filter(label="positive").height
        spent += annotators * minutes(outcome.batch)
        yield {
            "round": number,
            "labels": labels,
            "positives": positives,
            "minutes": round(spent, 1),
            **metrics.point(outcome.test if outcome.test.height else outcome.val),
            **{f"val_{name}": value for name, value in metrics.point(outcome.val).items()},
        }


def by_round(runs: pl.DataFrame, figure: str) -> pl.DataFrame:
    """A figure's `mean` and `sd` over seeds, and the `p` of a t-test against the control."""
    value = pl.col(figure).cast(pl.Float64).drop_nulls()
    rows = runs.group_by(_ROUND, maintain_order=True).agg(
        pl.col("labels", "minutes").mean(), mean=value.mean(), sd=value.std(), values=value
    )
    control = dict(rows.filter(strategy=CONTROL).select("round", "values").rows())
    p = [
        None if strategy == CONTROL else _p_value(values, control.get(number, []))
        for strategy, number, values in rows.select(*_ROUND, "values").rows()
    ]
    return rows.drop("values").with_columns(p=pl.Series(p, dtype=pl.Float64))


def _p_value(ours: list[float], theirs: list[float]) -> float | None:
    from scipy.stats import ttest_ind

    if min(len(ours), len(theirs)) < 2:
        return None
    with warnings.catch_warnings(action="ignore"):  # equal values have no variance
        p = float(ttest_ind(ours, theirs).pvalue)
    return None if math.isnan(p) else p


def verdicts(runs: pl.DataFrame, target: float | None) -> dict[str, Any]:
    """For each strategy, what it takes to reach an F1, and how much sooner it finds positives.

    Without a target, the F1 is the highest that every strategy reaches.
    """
    f1, found = by_round(runs, "f1"), by_round(runs, "positives")
    if target is None:
        best = f1.group_by("strategy").agg(pl.col("mean").max())
        target = best.select(pl.col("mean").min()).item() or 0.0
    reached = f1.filter(pl.col("mean") >= target).unique("strategy", keep="first")
    control = found.filter(pl.col("mean") > 0, strategy=CONTROL).select("labels", control="mean")
    # As in the paper: neither the first round, nor one in which the whole pool may be labelled.
    gain = (
        found.filter(pl.col("round").is_between(1, pl.col("round").max(), closed="none"))
        .join(control, on="labels")
        .group_by("strategy")
        .agg(discovery_gain=(pl.col("mean") / pl.col("control")).mean() - 1)
    )
    strategies = (
        f1.group_by("strategy", maintain_order=True)
        .agg(final_f1=pl.col("mean").last())
        .join(reached.select("strategy", "labels", "minutes"), on="strategy", how="left")
        .join(gain, on="strategy", how="left", maintain_order="left")
    )
    return {"target_f1": target, "strategies": strategies.to_dicts()}
