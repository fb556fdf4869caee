"""Scoring the pool, and reading the scores that are stored."""

from typing import Any

import numpy as np
import polars as pl

from foodkb.ids import content_id
from foodkb.learning.model_folder import read_training, trained_on
from foodkb.learning.splits import apart_from
from foodkb.tables import CHOICES, ITEMS, LABELS, PROMOTED, SCORES, Table
from foodkb.task import Scorer
from foodkb.workspace.folder import Folder
from foodkb.workspace.repository import Workspace
from foodkb.workspace.tree import Commit, Tree

# Scores are committed this many at a time, so that an interrupted run keeps most of its work.
_CHUNK = 50_000


def promoted_id(tree: Tree) -> str | None:
    return read_training(tree.files(PROMOTED)).model_id


def selecting_id(tree: Tree) -> str:
    """The model whose scores choose the next batch."""
    base = tree.params.model
    return promoted_id(tree) or f"pretrained-{content_id(base.base, base.revision)[:8]}"


def scores_of(tree: Tree, model_id: str | None) -> pl.DataFrame:
    own = tree.scan(SCORES).filter(pl.col("model_id").eq_missing(model_id))
    return own.select("item_id", "score").collect()


def held_out_scores(tree: Tree, split: Table) -> pl.DataFrame:
    """The split with the promoted model's scores, less any item held out after it was learnt."""
    fair = apart_from(tree.read(split), trained_on(tree.files(PROMOTED)))
    return fair.join(scores_of(tree, promoted_id(tree)), on="item_id", maintain_order="left")


def load_promoted(tree: Tree) -> Scorer:
    with tree.folder(PROMOTED) as folder:
        return tree.task.models().load(folder)


def scored(items: pl.DataFrame, scorer: Scorer) -> pl.DataFrame:
    return items.with_columns(score=pl.Series(scorer(items), dtype=pl.Float32))


def store_scores(change: Folder, model_id: str, rows: pl.DataFrame) -> None:
    new = rows.join(scores_of(change, model_id), on="item_id", how="anti", maintain_order="left")
    change.append(SCORES, new.with_columns(model_id=pl.lit(model_id)))


def score(workspace: Workspace) -> dict[str, Any]:
    """Score the items that the promoted model has not, or a sample while no model is trained."""
    head = workspace.settled()
    model_id, trained = selecting_id(head), promoted_id(head) is not None
    wanted = _unscored(head, model_id) if trained else _cold_start_sample(head, model_id)
    result = {"model_id": model_id, "scored": 0}
    if wanted.is_empty():
        return result | {"summary": "No item needs a score."}
    scorer = load_promoted(head) if trained else head.task.models().pretrained(head.params)
    if scorer is None:
        return result | {"summary": "No model is trained yet, so the next batch is random."}
    for chunk in wanted.iter_slices(_CHUNK):
        items = head.scan(ITEMS).filter(pl.col("item_id").is_in(chunk["item_id"].implode()))
        rows = scored(items.collect(), scorer)
        with workspace.change(f"Score {rows.height:,} items with model {model_id}") as change:
            store_scores(change, model_id, rows)
    model = f"model {model_id}" if trained else "the pretrained model"
    return result | {
        "scored": wanted.height,
        "summary": f"Scored {wanted.height:,} items with {model}.",
    }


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
    unscored = unsent.join(scores_of(head, model_id), on="item_id", how="anti").sort("item_id")
    lacking = head.params.batch.cold_start_sample - (unsent.height - unscored.height)
    order = np.random.default_rng(head.params.seed).permutation(unscored.height)
    return unscored[order[: max(lacking, 0)]]
