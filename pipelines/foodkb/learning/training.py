"""The training loop. It knows no task and no network: only parameters, steps and losses."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import torch

from foodkb.errors import FoodkbError
from foodkb.learning.hardware import Hardware
from foodkb.progress import track

T = TypeVar("T")

WARM_UP = 0.1  # of all steps
WEIGHT_DECAY = 0.01
MAX_GRADIENT_NORM = 1.0


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Fix torch's random numbers inside the block, and leave the caller's as they were."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield


def runs(things: Iterable[T], size: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """Cut into runs whose sizes add up to at most `limit`. A larger thing stands alone."""
    run: list[T] = []
    total = 0
    for thing in things:
        if run and total + size(thing) > limit:
            yield run
            run, total = [], 0
        run.append(thing)
        total += size(thing)
    if run:
        yield run


def shuffled_steps(
    examples: Sequence[T],
    *,
    epochs: int,
    batch_size: int,
    seed: int,
    size: Callable[[T], int] = lambda _: 1,
) -> list[list[T]]:
    """The examples of every step. `size` says for how many labels an example counts."""
    random = np.random.default_rng(seed)
    return [
        step
        for _ in range(epochs)
        for step in runs((examples[i] for i in random.permutation(len(examples))), size, batch_size)
    ]


def rate_share(step: int, steps: int) -> float:
    """Linear warm-up, then linear decay. Neither the first nor the last step is wasted at 0."""
    rising = math.ceil(WARM_UP * steps)
    return min((step + 1) / rising, (steps - step) / (steps - rising + 1))


def fit(
    parameters: Sequence[tuple[torch.Tensor, float]],
    steps: Sequence[T],
    losses: Callable[[T], Iterable[torch.Tensor]],
    hardware: Hardware,
) -> list[float]:
    """Train the parameters, each at its own peak rate, with AdamW. Returns every step's loss.

    `losses` yields a step's loss in as many pieces as memory asks for: their gradients add up.
    """
    groups: dict[tuple[float, float], list[torch.Tensor]] = {}
    for parameter, rate in parameters:
        decay = WEIGHT_DECAY if parameter.ndim > 1 else 0.0
        groups.setdefault((rate, decay), []).append(parameter)
    optimiser = torch.optim.AdamW(
        [{"params": p, "lr": rate, "weight_decay": decay} for (rate, decay), p in groups.items()],
        fused=True,
    )
    # The losses stay on the device until the end: reading one would make the host wait for it.
    history = torch.zeros(len(steps), device=hardware.device)
    for number, step in enumerate(track(steps, "Training")):
        for group, (rate, _) in zip(optimiser.param_groups, groups, strict=True):
            group["lr"] = rate * rate_share(number, len(steps))
        for loss in losses(step):
            loss.backward()
            history[number] += loss.detach()
        torch.nn.utils.clip_grad_norm_([p for p, _ in parameters], MAX_GRADIENT_NORM)
        optimiser.step()
        optimiser.zero_grad()
    if not history.isfinite().all():
        raise FoodkbError("Training diverged: lower training.learning_rate in params.yaml.")
    return history.tolist()
