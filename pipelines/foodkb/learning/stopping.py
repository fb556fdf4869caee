"""Whether more labels still help."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from foodkb.learning.metrics import Metrics, quantile

ROUNDS = 3  # one batch seldom moves a metric by more than the noise of validation
WORTHWHILE = 0.02


@dataclass(frozen=True)
class Advice:
    verdict: str  # helping, stopped or unclear
    summary: str


def advise(metrics: Metrics, history: Sequence[tuple[int, pl.DataFrame]], seed: int) -> Advice:
    """`history` has each candidate's number of labels, and the validation split as it scored it."""
    latest = dict(history)  # a model trained again on as many labels replaces the earlier one
    sizes = sorted(latest)
    if len(sizes) <= ROUNDS:
        return Advice("unclear", f"It takes {ROUNDS + 1} models to tell whether labels still help.")
    then, now = sizes[-1 - ROUNDS], sizes[-1]
    gains = metrics.gains(latest[now], latest[then], seed)
    if gains is None:
        return Advice("unclear", "Validation has too few labels to tell whether labels still help.")
    low, middle, high = (quantile(gains, share) for share in (0.05, 0.5, 0.95))
    change = (
        f"the last {now - then:,} changed validation {metrics.main.upper()} by {middle:+.3f} "
        f"(90% interval {low:+.3f} to {high:+.3f})"
    )
    if high < WORTHWHILE:
        return Advice("stopped", f"More labels have stopped helping the model: {change}.")
    if low > 0:
        return Advice("helping", f"More labels still help: {change}.")
    return Advice("unclear", f"More labels may still help: {change}.")
