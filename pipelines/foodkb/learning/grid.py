"""Choosing among the settings of a training grid."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from foodkb.params import Setting

Figures = dict[str, Any]


def keep_best(
    grid: Sequence[Setting], fit: Callable[[Setting, Path], Figures], by: str, out: Path
) -> Figures:
    """Fit each setting into a folder, and leave in `out` the first with the highest figure `by`."""
    trials: list[Figures] = []
    for setting in grid:
        with TemporaryDirectory(prefix="foodkb-") as folder:
            trials.append(asdict(setting) | fit(setting, Path(folder)))
            best = max(trials, key=lambda trial: trial[by] or 0)
            if best is trials[-1]:
                shutil.copytree(folder, out, copy_function=shutil.move, dirs_exist_ok=True)
    return best | ({"grid": trials} if len(grid) > 1 else {})
