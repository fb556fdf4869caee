"""Strategies. Each takes the pool's scores and returns its positions, most wanted first."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from foodkb.errors import FoodkbError

Scores = NDArray[np.floating]
Order = NDArray[np.intp]
Strategy = Callable[[Scores, Generator], Order]


def uncertainty(scores: Scores, rng: Generator) -> Order:
    """The paper's rule: the largest min(p, 1 - p) first."""
    return np.argsort(-np.minimum(scores, 1 - scores), kind="stable")


def random(scores: Scores, rng: Generator) -> Order:
    return rng.permutation(len(scores))


STRATEGIES: dict[str, Strategy] = {
    strategy.__name__: strategy for strategy in (uncertainty, random)
}


def find_strategy(name: str) -> Strategy:
    if name not in STRATEGIES:
        raise FoodkbError(f"There is no strategy {name!r}: choose one of {', '.join(STRATEGIES)}.")
    return STRATEGIES[name]
