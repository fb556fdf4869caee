"""Apply the promoted model to a user's file. Nothing here changes the workspace."""

from pathlib import Path
from typing import Any

import polars as pl

from foodkb.annotation.consensus import consensus
from foodkb.errors import FoodkbError
from foodkb.learning import metrics
from foodkb.learning.model_folder import trained_on
from foodkb.learning.splits import apart_from
from foodkb.outfiles import write_table
from foodkb.steps.scores import load_promoted, promoted_id, scored
from foodkb.tables import PROMOTED
from foodkb.workspace.tree import Commit


def evaluate(head: Commit, path: Path) -> dict[str, Any]:
    model_id = _require_model(head)
    file = head.task.read_labels(path)
    items = metrics.judged(consensus(file.items, file.answers))
    if items.is_empty():
        raise FoodkbError(f"{path} holds no positive or negative label to measure against.")
    overlap = items.height - apart_from(items, trained_on(head.files(PROMOTED))).height
    return metrics.measure(scored(items, load_promoted(head)), head.params.seed) | {
        "model_id": model_id,
        "not_judged": file.items.height - items.height,
        "overlap_with_training": overlap,
    }


def predict(head: Commit, path: Path, out: Path) -> dict[str, Any]:
    """Write the file's own rows and columns, each with a `probability` and a `prediction`."""
    model_id = _require_model(head)
    if out.exists() and path.exists() and out.samefile(path):
        raise FoodkbError(f"--out would overwrite {path} itself: name another file.")
    file = head.task.read_labels(path)
    positive = pl.col("score") >= metrics.THRESHOLD
    predictions = scored(file.items, load_promoted(head)).select(
        "item_id",
        probability="score",
        prediction=pl.when(positive).then(pl.lit("positive")).otherwise(pl.lit("negative")),
    )
    rows = file.rows.drop("probability", "prediction", strict=False)
    write_table(rows.join(predictions, on="item_id", how="left", maintain_order="left"), out)
    summary = f"Wrote {rows.height:,} predictions to {out}."
    return {"n": rows.height, "model_id": model_id, "out": str(out), "summary": summary}


def _require_model(head: Commit) -> str:
    if model_id := promoted_id(head):
        return model_id
    raise FoodkbError("No model has been promoted yet: add labels, then run `foodkb train`.")
