"""The published data sets, as the frames that the loop trains on and measures with."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from foodkb.annotation.consensus import consensus
from foodkb.learning.model_folder import train_candidate
from foodkb.learning.splits import apart_from, hashed_split
from foodkb.params import Params, parse_params, preset_text
from foodkb.task import Task


def data_file(name: str) -> Path:
    return Path(os.environ["FOODKB_TEST_DATA"], name)


def labels(task: Task, name: str) -> pl.DataFrame:
    file = task.read_labels(data_file(name))
    return consensus(file.items, file.answers).sort("item_id")


def preset(task: Task, name: str, **overrides: object) -> Params:
    return parse_params(preset_text(name, overrides, task.name))


def with_validation(task: Task, pool: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Training and validation labels, with a tenth of the pool's papers held out."""
    splits = preset(task, "default", splits={"paper_share": 0.1}).splits
    val = pool.filter(pl.Series([hashed_split(p, splits) == "val" for p in pool["paper_id"]]))
    return apart_from(pool, val), val


@contextmanager
def trained(task: Task, train: pl.DataFrame, val: pl.DataFrame, params: Params) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        train_candidate(task, train, val, params, Path(folder))
        yield Path(folder)
