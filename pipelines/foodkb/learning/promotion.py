"""Whether a candidate replaces the promoted model."""

from dataclasses import dataclass

import polars as pl

from foodkb.learning.metrics import Metrics, quantile


@dataclass(frozen=True)
class Verdict:
    promoted: bool
    reason: str
    metric: float | None
    incumbent_metric: float | None = None


def judge(
    metrics: Metrics, candidate: pl.DataFrame, incumbent: pl.DataFrame | None, seed: int
) -> Verdict:
    """The candidate loses only when a paired bootstrap on validation shows it worse.

    Each frame is the validation split as that model scored it. The incumbent's lacks the items
    that it cannot fairly be judged on.
    """
    metric = metrics.point(candidate)[metrics.main]
    if incumbent is None:
        return Verdict(True, "it is the first trained model", metric)
    gains = metrics.gains(candidate, incumbent, seed)
    if gains is None:
        return Verdict(True, "validation has too few labels to compare it", metric)
    worse = quantile(gains, 0.95) < 0
    reason = f"validation {'shows' if worse else 'does not show'} it worse than the promoted model"
    return Verdict(not worse, reason, metric, metrics.point(incumbent)[metrics.main])
