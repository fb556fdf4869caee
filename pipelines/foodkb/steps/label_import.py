"""Add finished labels, or a Label Studio export, from the user's own files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from foodkb.errors import FoodkbError
from foodkb.ids import content_id
from foodkb.steps import stages
from foodkb.tables import ANSWERS, BATCHES, LABELS
from foodkb.workspace.repository import Workspace

_AUTHOR = ["item_id", "annotator"]
_SAID = pl.concat_str("choice", "detail", ignore_nulls=True)


def import_labels(
    workspace: Workspace, paths: Sequence[Path], split: str = "train"
) -> dict[str, Any]:
    files = [workspace.task.read_labels(path) for path in paths]
    for path, file in zip(paths, files, strict=True):
        if file.answers.is_empty():
            column = "label" if workspace.task.has_facts else "spans"
            raise FoodkbError(f"{path} holds no labels: give it a `{column}` column with values.")
    items = pl.concat(file.items for file in files)
    items = items.unique("item_id", keep="first", maintain_order=True)

    with workspace.change(f"Import labels for {items.height:,} items into {split}") as change:
        # An item may move out of training, but once held out it stays where it is.
        placed = change.read(LABELS).filter(pl.col("split").is_in(["val", "test", split]))
        elsewhere = items.join(placed.filter(pl.col("split") != split), on="item_id", how="semi")
        new_items = items.join(placed, on="item_id", how="anti", maintain_order="left")
        change.append(
            BATCHES,
            new_items.with_columns(
                split=pl.lit(split), reason=pl.lit("import"), round=None, model_id=None, score=None
            ),
        )
        answers = _new_answers(pl.concat(file.answers for file in files), change.read(ANSWERS))
        change.append(ANSWERS, answers)
        stages.rebuild(change, "items", "labels")
        counts = change.json("metrics/labels.json")

    summary = f"Read {items.height:,} items for {split}, with {answers.height:,} new answers."
    if elsewhere.height:
        summary += f" {elsewhere.height:,} were already held out and stay in their split."
    if left_out := counts["left_out_of_training"]:
        summary += (
            f" {left_out:,} training labels share a paper, sentence or relation with a "
            "held-out item: they are kept, but not trained on."
        )
    return {**counts, "items": items.height, "new_answers": answers.height, "summary": summary}


def _new_answers(given: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    given = given.unique("answer_id", keep="last", maintain_order=True)
    new = given.join(stored, on="answer_id", how="anti", maintain_order="left")

    # An undated answer that returns to an earlier choice has that one's id, yet it is news.
    def last(answers: pl.DataFrame) -> pl.DataFrame:
        undated = answers.filter(pl.col("answered_at").is_null(), pl.col("choice").is_not_null())
        return undated.unique(_AUTHOR, keep="last", maintain_order=True)

    standing = last(pl.concat([stored, new])).select(*_AUTHOR, was=_SAID, after="answer_id")
    back = last(given).join(standing, on=_AUTHOR, maintain_order="left")
    back = back.filter(pl.col("was") != _SAID)
    ids = [content_id(*pair) for pair in back.select("answer_id", "after").rows()]
    back = back.with_columns(answer_id=pl.Series(ids, dtype=pl.String)).drop("was", "after")
    return pl.concat([new, back])
