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


def likely(scores: Scores, rng: Generator) -> Order:
    """The most probably positive first."""
    return np.argsort(-scores, kind="stable")


def stratified(scores: Scores, rng: Generator) -> Order:
    """Ten bins of probability take turns, each giving a random item."""
    shuffled = random(scores, rng)
    bins = np.minimum(scores[shuffled] * 10, 9).astype(int)
    turn = np.empty(len(scores), int)
    for each in range(10):
        turn[bins == each] = np.arange(np.count_nonzero(bins == each))
    return shuffled[np.argsort(turn, kind="stable")]


def mix(scores: Scores, rng: Generator) -> Order:
    """Two likely items, which give facts, for each uncertain one, which teaches the model."""
    turn_if_likely, turn_if_uncertain = (np.argsort(s(scores, rng)) for s in (likely, uncertainty))
    return np.argsort(np.minimum(turn_if_likely / 2, turn_if_uncertain), kind="stable")


STRATEGIES: dict[str, Strategy] = {
    strategy.__name__: strategy for strategy in (uncertainty, random, likely, stratified, mix)
}


def find_strategy(name: str) -> Strategy:
    if name not in STRATEGIES:
        raise FoodkbError(f"There is no strategy {name!r}: choose one of {', '.join(STRATEGIES)}.")
    return STRATEGIES[name]
