"""Scoring the pool, and reading the scores that are stored."""

import os
from collections.abc import Iterator
from typing import Any

import polars as pl

from foodkb.errors import FoodkbError
from foodkb.ids import content_id
from foodkb.jobs.work import Job, has_scores, scores_in
from foodkb.learning.drawing import cold_start_sample
from foodkb.learning.model_folder import read_training, trained_on
from foodkb.learning.splits import apart_from
from foodkb.steps.pods import starting_point
from foodkb.tables import CHOICES, ITEMS, LABELS, PROMOTED, SCORE_COLUMNS, SCORES, Table
from foodkb.task import Scorer
from foodkb.workspace.folder import Folder
from foodkb.workspace.repository import Workspace
from foodkb.workspace.tree import Commit, Tree

# A shard is one job and one commit, so that an interrupted run keeps most of its work.
_SHARD_ITEMS = 50_000


def promoted_id(tree: Tree) -> str | None:
    return read_training(tree.files(PROMOTED)).model_id


def selecting_id(tree: Tree) -> str:
    """The model whose scores choose the next batch."""
    base = tree.params.model
    return promoted_id(tree) or f"pretrained-{content_id(base.base, base.revision)[:8]}"


def scores_of(tree: Tree, model_id: str | None) -> pl.DataFrame:
    own = tree.scan(SCORES).filter(pl.col("model_id").eq_missing(model_id))
    return own.select("item_id", *SCORE_COLUMNS).collect()


def held_out_scores(tree: Tree, split: Table) -> pl.DataFrame:
    """The split with the promoted model's scores, less any item held out after it was learnt."""
    fair = apart_from(tree.read(split), trained_on(tree.files(PROMOTED)))
    return fair.join(scores_of(tree, promoted_id(tree)), on="item_id", maintain_order="left")


def load_promoted(tree: Tree) -> Scorer:
    with tree.folder(PROMOTED) as folder:
        return tree.task.models().load(folder)


def store_scores(change: Folder, model_id: str, rows: pl.DataFrame) -> None:
    new = rows.join(scores_of(change, model_id), on="item_id", how="anti", maintain_order="left")
    change.append(SCORES, new.with_columns(model_id=pl.lit(model_id)))


def jobs(head: Commit) -> Iterator[Job]:
    """The items that the promoted model has not scored, or a sample while no model is trained."""
    model_id, trained = selecting_id(head), promoted_id(head) is not None
    wanted = _unscored(head, model_id) if trained else _cold_start_sample(head, model_id)
    models = {"promoted": head.files(PROMOTED)} if trained else {}
    for shard in wanted.iter_slices(_shard_items()):
        items = head.scan(ITEMS).filter(pl.col("item_id").is_in(shard["item_id"].implode()))
        tables = {"items": items.collect()}
        yield Job("score", head.task.name, head.text("params.yaml"), tables, models)


def score(workspace: Workspace, *, sent_from: str | None = None) -> dict[str, Any]:
    head, run = starting_point(workspace, sent_from)
    model_id, count = selecting_id(head), 0
    for job in jobs(head):
        with run(job) as result:
            if not has_scores(result, "items"):
                summary = "No model is trained yet, so the next batch is random."
                return {"model_id": model_id, "scored": 0, "summary": summary}
            rows = scores_in(result, "items")
        with workspace.change(f"Score {rows.height:,} items with model {model_id}") as change:
            store_scores(change, model_id, rows)
        count += rows.height
    model = f"model {model_id}" if promoted_id(head) else "the pretrained model"
    summary = f"Scored {count:,} items with {model}." if count else "No item needs a score."
    return {"model_id": model_id, "scored": count, "summary": summary}


def _shard_items() -> int:
    size = os.environ.get("FOODKB_SHARD_ITEMS") or str(_SHARD_ITEMS)
    if not size.isdecimal() or not int(size):
        raise FoodkbError(f"FOODKB_SHARD_ITEMS is {size!r}: set it to a whole number above 0.")
    return int(size)


def _unscored(head: Commit, model_id: str) -> pl.DataFrame:
    # A labelled training item is never drawn, measured or predicted, so it needs no score.
    settled = head.read(LABELS).filter(pl.col("label").is_in(CHOICES), split="train")
    done = pl.concat([settled["item_id"], scores_of(head, model_id)["item_id"]])
    return (
        head.scan(ITEMS)
        .select("item_id")
        .filter(~pl.col("item_id").is_in(done.implode()))
        .collect()
    )


def _cold_start_sample(head: Commit, model_id: str) -> pl.DataFrame:
    """Enough random items that `cold_start_sample` unsent ones have a score."""
    unsent = head.scan(ITEMS).select("item_id").collect()
    unsent = unsent.join(head.read(LABELS), on="item_id", how="anti")
    unscored = unsent.join(scores_of(head, model_id), on="item_id", how="anti")
    lacking = head.params.batch.cold_start_sample - (unsent.height - unscored.height)
    return cold_start_sample(unscored, max(lacking, 0), head.params.seed)
