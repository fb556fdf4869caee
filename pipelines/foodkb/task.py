"""What a task supplies to the loop."""

from __future__ import annotations

import importlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from foodkb.errors import FoodkbError

if TYPE_CHECKING:
    import polars as pl

    from foodkb.learning.metrics import Metrics
    from foodkb.params import Params
    from foodkb.tables import Columns, Table

TASKS = ("relations", "titles")


#: A choice, and what the answer says beyond it, if anything.
Judgement = tuple[str, str | None]


@dataclass(frozen=True)
class Screen:
    """An item as annotators see it in Label Studio."""

    config: str  # the labelling interface, as XML; it shows the guideline from $guide
    guideline: str  # HTML
    guideline_version: int  # raise it with every change of meaning: each answer records it
    # (an item, the earlier answers that a review shows) -> its task's data
    show: Callable[[Mapping[str, Any], Sequence[Judgement]], dict[str, Any]]
    # (an annotation's result, its task's data) -> its judgement, if it is a valid one
    read: Callable[[Sequence[Mapping[str, Any]], Mapping[str, Any]], Judgement | None]
    write: Callable[..., list[dict[str, Any]]]  # (choice, detail) -> the result that gives them


@dataclass(frozen=True)
class LabelFile:
    """A user's file of labels or answers."""

    items: pl.DataFrame  # one row an item, in the order of first appearance
    answers: pl.DataFrame  # the columns of ANSWERS; no rows when the file has no label column
    rows: pl.DataFrame  # the file's own rows and columns, as text, with an item_id column added


class Scorer(Protocol):
    def __call__(self, items: pl.DataFrame) -> pl.DataFrame:
        """The SCORE_COLUMNS of each item, in the items' order. A score of 0.5 is a toss-up."""


class Models(Protocol):
    """A task's kind of model. It may import torch; nothing else in the loop does."""

    def train(
        self, train: pl.DataFrame, val: pl.DataFrame, params: Params, out: Path
    ) -> dict[str, Any]:
        """Fit on items with a `label` column, fill the folder `out`, and return figures."""

    def load(self, folder: Path) -> Scorer:
        """Open what `train` wrote. The folder alone says how."""

    def pretrained(self, params: Params) -> Scorer | None:
        """The base model, if it can score without training."""


@dataclass(frozen=True)
class Task:
    name: str
    item_columns: Columns
    tables: Sequence[Table]  # its own, beside LOOP_TABLES
    starter: Callable[[], Mapping[str, pl.DataFrame]]  # table name -> a new workspace's rows
    source: Table  # each of its parts gives one part of the items
    lists: Sequence[Table]  # when one of these changes, all items are built again
    # (a part of the source, *the lists) -> its items, and what was dropped by reason
    build_items: Callable[..., tuple[pl.DataFrame, Counter[str]]]
    read_labels: Callable[[Path], LabelFile]
    needed_labels: tuple[str, ...]  # training waits for one of each
    has_facts: bool  # whether its labels and scores make a knowledge base
    screen: Screen
    mentions: Mapping[str, str]  # a skip's detail -> the column of the mention that it rejects
    metrics: Metrics
    # scored items -> the columns that `predict` adds to a user's file
    predictions: Callable[[pl.DataFrame], pl.DataFrame]
    models: Callable[[], Models]  # a call, so that torch is imported only when needed


def load_task(name: str) -> Task:
    if name not in TASKS:
        raise FoodkbError(f"There is no task {name!r}: choose one of {', '.join(TASKS)}.")
    task: Task = importlib.import_module(f"foodkb.{name}.task").TASK
    return task
