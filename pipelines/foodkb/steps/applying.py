"""Apply the promoted model to a user's file. Nothing here changes the workspace."""

from pathlib import Path
from typing import Any

import polars as pl

from foodkb.annotation.consensus import consensus
from foodkb.errors import FoodkbError
from foodkb.learning.metrics import judged
from foodkb.learning.model_folder import scored, trained_on
from foodkb.learning.splits import apart_from
from foodkb.outfiles import write_table
from foodkb.steps.evaluation import measure
from foodkb.steps.scores import load_promoted, promoted_id
from foodkb.tables import CHOICES, PROMOTED
from foodkb.workspace.tree import Commit


def evaluate(head: Commit, path: Path) -> dict[str, Any]:
    model_id = _require_model(head)
    file = head.task.read_labels(path)
    items = consensus(file.items, file.answers, head.params.labels.consensus)
    items = items.filter(pl.col("label").is_in(CHOICES))
    counted = judged(items)
    if counted.is_empty():
        raise FoodkbError(f"{path} holds no positive or negative label to measure against.")
    overlap = counted.height - apart_from(counted, trained_on(head.files(PROMOTED))).height
    return measure(head, scored(items, load_promoted(head))) | {
        "model_id": model_id,
        "not_judged": file.items.height - counted.height,
        "overlap_with_training": overlap,
    }


def predict(head: Commit, path: Path, out: Path) -> dict[str, Any]:
    """Write the file's own rows and columns, each with what the model says of it."""
    model_id = _require_model(head)
    if out.exists() and path.exists() and out.samefile(path):
        raise FoodkbError(f"--out would overwrite {path} itself: name another file.")
    file = head.task.read_labels(path)
    added = head.task.predictions(scored(file.items, load_promoted(head)))
    rows = file.rows.drop(added.columns, strict=False)
    predictions = added.with_columns(file.items["item_id"])
    write_table(rows.join(predictions, on="item_id", how="left", maintain_order="left"), out)
    summary = f"Wrote {rows.height:,} predictions to {out}."
    return {"n": rows.height, "model_id": model_id, "out": str(out), "summary": summary}


def _require_model(head: Commit) -> str:
    if model_id := promoted_id(head):
        return model_id
    raise FoodkbError("No model has been promoted yet: add labels, then run `foodkb train`.")
