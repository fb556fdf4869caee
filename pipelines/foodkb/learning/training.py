"""The training loop. It knows no task and no network: only parameters, steps and losses."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import binary_cross_entropy_with_logits

from foodkb.errors import FoodkbError
from foodkb.learning.hardware import Hardware
from foodkb.params import Setting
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


def shuffled_steps(examples: int, setting: Setting, seed: int) -> list[list[int]]:
    """Which examples each step takes. An epoch's steps differ in size by one at most."""
    random, steps = np.random.default_rng(seed), math.ceil(examples / setting.batch_size)
    return [
        step.tolist()
        for _ in range(setting.epochs)
        for step in np.array_split(random.permutation(examples), steps)
    ]


def steps_by_length(lengths: Sequence[int], setting: Setting, seed: int) -> list[list[int]]:
    """As `shuffled_steps`, but a step's examples are of like length, which saves the padding."""
    random, steps = np.random.default_rng(seed), math.ceil(len(lengths) / setting.batch_size)
    schedule = []
    for _ in range(setting.epochs):
        alike = np.array_split(np.argsort(lengths + random.normal(0, 1.5, len(lengths))), steps)
        schedule += [alike[step].tolist() for step in random.permutation(steps)]
    return schedule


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


def binary_losses(
    logits: Callable[[list[int]], Iterable[tuple[list[int], torch.Tensor]]],
    positive: NDArray[np.bool_],
    hardware: Hardware,
) -> Callable[[list[int]], Iterator[torch.Tensor]]:
    """A step's mean cross-entropy, from a function that yields some examples and their logits."""
    targets = torch.tensor(positive, dtype=torch.float32)

    def losses(step: list[int]) -> Iterator[torch.Tensor]:
        for rows, piece in logits(step):
            wanted = hardware.put(targets[rows])
            yield binary_cross_entropy_with_logits(piece, wanted, reduction="sum") / len(step)

    return losses
