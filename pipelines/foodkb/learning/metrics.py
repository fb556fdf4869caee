"""Any task's metrics, with bootstrap intervals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

RESAMPLES = 1000

Array = NDArray[Any]


@dataclass(frozen=True)
class Metrics:
    """How a task's model is measured, on items that have a label and the model's scores."""

    names: tuple[str, ...]
    main: str  # compares one model with another
    # (judged items, rows of weights) -> each metric under each row; NaN where it is undefined
    weighted: Callable[[pl.DataFrame, Array], dict[str, Array]]

    def point(self, items: pl.DataFrame) -> dict[str, float | None]:
        items = judged(items)
        if items.is_empty():
            return dict.fromkeys(self.names)
        values = self.weighted(items, np.ones((1, items.height)))
        return {name: _number(values[name][0]) for name in self.names}

    def measure(self, items: pl.DataFrame, seed: int) -> dict[str, Any]:
        """`n`, each metric, and its 95% interval under `intervals`."""
        items = judged(items)
        samples = self.weighted(items, resamples(items, seed)) if items.height else {}
        intervals = {
            name: {"low": quantile(values, 0.025), "high": quantile(values, 0.975)}
            for name, values in samples.items()
            if not np.isnan(values).all()
        }
        return {"n": items.height, **self.point(items), "intervals": intervals}

    def gains(self, new: pl.DataFrame, old: pl.DataFrame, seed: int) -> Array | None:
        """A paired bootstrap of one model's lead over another, on the items that both scored."""
        new = judged(new).join(old, on="item_id", how="semi").sort("item_id")
        old = old.join(new, on="item_id", how="semi").sort("item_id")
        if new.height < 2:
            return None
        weights = resamples(new, seed)
        gains = self.weighted(new, weights)[self.main] - self.weighted(old, weights)[self.main]
        return None if np.isnan(gains).all() else gains


def judged(items: pl.DataFrame) -> pl.DataFrame:
    """The items that the papers' metrics count: skips are left out."""
    return items.filter(pl.col("label").is_in(["positive", "negative"]))


def resamples(items: pl.DataFrame, seed: int) -> Array:
    """How often each item is drawn in each bootstrap sample.

    Whole sentences are drawn, because the pairs of one sentence are right or wrong together.
    """
    sentences, place = np.unique(items["sentence_id"].to_numpy(), return_inverse=True)
    even = np.full(len(sentences), 1 / len(sentences))
    drawn = np.random.default_rng(seed).multinomial(len(sentences), even, size=RESAMPLES)
    return drawn.astype(np.int16)[:, place]


def quantile(samples: Array, share: float) -> float:
    return round(float(np.nanquantile(samples, share)), 6)


def _number(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 6)
