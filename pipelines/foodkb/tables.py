"""The tables that every task has: where each lies in a workspace, and its columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

Columns = Mapping[str, Any]
TIME = pl.Datetime("us", "UTC")


@dataclass(frozen=True, eq=False)
class Table:
    """A Parquet file, or a folder of immutable Parquet parts."""

    name: str  # also the name of its suite in expectations/
    path: str
    columns: Columns
    holds_items: bool = False  # then the task's item columns come first
    derived: bool = False  # written by a DVC stage; otherwise captured
    may_shrink: bool = False  # so that losing every row is no sign of a fault

    @property
    def in_parts(self) -> bool:
        return not self.path.endswith(".parquet")

    def schema(self, item_columns: Columns | None = None) -> pl.Schema:
        first = (item_columns or {}) if self.holds_items else {}
        return pl.Schema({**first, **self.columns})


#: What the loop needs of an item. Each task's item columns start with these.
ITEM_KEYS: Columns = {
    "item_id": pl.String,
    "paper_id": pl.String,
    "sentence_id": pl.String,
    "relation_id": pl.String,
}

#: A training item may share none of these with a held-out item.
OVERLAP_KEYS = ("paper_id", "sentence_id", "relation_id")

ITEMS = Table("items", "data/items", {}, holds_items=True, derived=True)

BATCHES = Table(
    "batches",
    "data/batches",
    {
        "round": pl.Int32,  # null when the item came with an imported label file
        "split": pl.String,  # train, val or test
        "reason": pl.String,  # the strategy that chose it, "held out" or "import"
        "model_id": pl.String,
        "score": pl.Float32,
    },
    holds_items=True,
)

#: A batch is "drawn", "opened" once Label Studio lists all of it, and then "closed".
EVENTS = Table(
    "events", "data/events", {"round": pl.Int32, "event": pl.String, "at": TIME, "note": pl.String}
)

ANSWERS = Table(
    "answers",
    "data/answers",
    {
        "answer_id": pl.String,  # from content: an edited answer is a new row
        "item_id": pl.String,
        "annotator": pl.String,  # a pseudonym; imported ids start with "import:"
        # "given" is one annotator's judgement and "finished" an imported label that needs no
        # second one. "cancelled", "empty", "invalid" and "edited" (by someone else) never count.
        "status": pl.String,
        "choice": pl.String,  # positive, negative or skip; null unless given or finished
        "detail": pl.String,  # the entity that a skip rejects, or the spans marked in a title
        "round": pl.Int32,  # null for an import or a review
        "review": pl.Boolean,  # given in the review project, with earlier answers in sight
        "guideline": pl.Int32,  # the version that was on the screen
        "answered_at": TIME,
        "seconds": pl.Float32,
        "raw": pl.String,  # JSON, as the source gave it, less email addresses
    },
)

#: One row for each item that has been in a batch or an import.
LABELS = Table(
    "labels",
    "data/labels.parquet",
    {
        "item_id": pl.String,
        "label": pl.String,  # positive, negative, skip, conflict or pending
        "detail": pl.String,  # as in the answers that agree
        "annotators": pl.Int32,
        "split": pl.String,
        "round": pl.Int32,
    },
    derived=True,
)

TRAIN, VAL, TEST = SPLITS = tuple(
    Table(
        split,
        f"data/splits/{split}.parquet",
        {"label": pl.String, "detail": pl.String},
        holds_items=True,
        derived=True,
        may_shrink=True,
    )
    for split in ("train", "val", "test")
)

#: What a model says of an item. `predicted` is the detail that it would give, if the task has one.
SCORE_COLUMNS: Columns = {"score": pl.Float32, "predicted": pl.String}

SCORES = Table(
    "scores", "data/scores", {"model_id": pl.String, "item_id": pl.String, **SCORE_COLUMNS}
)

PROMOTIONS = Table(
    "promotions",
    "data/promotions",
    {
        "round": pl.Int32,
        "at": TIME,
        "model_id": pl.String,
        "promoted": pl.Boolean,
        "held": pl.Boolean,  # whether a rollback holds the live model from here on
        "reason": pl.String,
        "labels": pl.Int32,  # that the candidate was trained on
        "metric": pl.Float64,  # the candidate's, on that day's validation split
        "incumbent_id": pl.String,
        "incumbent_metric": pl.Float64,
    },
)

LOOP_TABLES = (ITEMS, BATCHES, EVENTS, ANSWERS, LABELS, *SPLITS, SCORES, PROMOTIONS)

CHOICES = ("positive", "negative", "skip")

#: The `train` stage yields the candidate; the promoted model is captured.
CANDIDATE, PROMOTED = "models/candidate", "models/promoted"
