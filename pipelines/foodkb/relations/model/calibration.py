"""Platt scaling that stays near the model's own probabilities while labels are few."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray

PRIOR_SPREAD = 0.5  # of the offset and of the slope's logarithm

#: Gives each pair's log-odds of being positive.
Logits = Callable[[pl.DataFrame], NDArray[np.float32]]


@dataclass(frozen=True)
class Calibration:
    slope: float = 1.0
    offset: float = 0.0

    def __call__(self, logits: NDArray[np.float32]) -> NDArray[np.float32]:
        return (self.slope * logits + self.offset).astype(np.float32)


def probabilities(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    return torch.from_numpy(logits).sigmoid().numpy()


def calibrate(logits: NDArray[np.float32], positive: NDArray[np.bool_]) -> Calibration:
    """The most probable slope and offset. The slope is positive, so no ranking changes."""
    if positive.all() or not positive.any():
        return Calibration()
    given, wanted = (torch.tensor(each, dtype=torch.float64) for each in (logits, positive))
    point = torch.zeros(2, dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.LBFGS([point], max_iter=100, line_search_fn="strong_wolfe")

    def surprise() -> torch.Tensor:
        optimiser.zero_grad()
        loss = torch.nn.functional.binary_cross_entropy_with_logits(
            point[0].exp() * given + point[1], wanted, reduction="sum"
        )
        loss = loss + (point / PRIOR_SPREAD).square().sum() / 2
        loss.backward()
        return loss

    optimiser.step(surprise)
    return Calibration(round(point[0].exp().item(), 4), round(point[1].item(), 4))
