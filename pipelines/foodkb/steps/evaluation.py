"""The `evaluate` stage. It works from stored scores, so it loads no model."""

from dataclasses import asdict
from typing import Any

import polars as pl

from foodkb.learning import binary
from foodkb.learning.metrics import judged
from foodkb.learning.stopping import advise
from foodkb.steps.scores import held_out_scores, promoted_id
from foodkb.tables import PROMOTIONS, SCORES, TEST, VAL
from foodkb.workspace.folder import Folder
from foodkb.workspace.tree import Tree


def evaluate(folder: Folder) -> None:
    metrics, seed = folder.task.metrics, folder.params.seed
    scored = {table.name: held_out_scores(folder, table) for table in (VAL, TEST)}
    history = _candidates(folder)
    advice = advise(metrics, [(record["labels"], val) for record, val in history], seed)
    measures = {name: measure(folder, rows) for name, rows in scored.items()}
    folder.put_json(
        "metrics/model.json",
        {"model_id": promoted_id(folder), **measures, "advice": asdict(advice)},
    )

    learning = []
    for record, val in history:
        figures = metrics.measure(val, seed)
        if interval := figures["intervals"].get(metrics.main):
            learning.append(record | {"metric": figures[metrics.main]} | interval)
    folder.put_json("plots/learning.json", learning)
    # Only a probability of being positive has these curves.
    val = scored["val"] if metrics is binary.BINARY else scored["val"].clear()
    curve = binary.precision_curve(judged(val)).select("recall", "precision")
    folder.put_json("plots/precision_recall.json", curve.to_dicts())
    bins = binary.reliability(binary.skips_as_wrong(val))
    folder.put_json("plots/calibration.json", bins.to_dicts())


def measure(tree: Tree, items: pl.DataFrame) -> dict[str, Any]:
    """The task's metrics of labelled, scored items. For facts, also with skips as mistakes."""
    metrics, seed = tree.task.metrics, tree.params.seed
    figures = metrics.measure(items, seed)
    if metrics is binary.BINARY:
        harsher, name = metrics.measure(binary.skips_as_wrong(items), seed), "precision_with_skips"
        figures[name] = harsher["precision"]
        if "precision" in harsher["intervals"]:
            figures["intervals"][name] = harsher["intervals"]["precision"]
    return figures


def _candidates(tree: Tree) -> list[tuple[dict[str, Any], pl.DataFrame]]:
    """Each model that was ever judged, and the validation items that it scored."""
    records = tree.read(PROMOTIONS).unique("model_id", keep="first", maintain_order=True)
    scores = tree.scan(SCORES).join(tree.scan(VAL), on="item_id").sort("item_id").collect()
    return [
        (record, scores.filter(model_id=record["model_id"]))
        for record in records.select("round", "labels", "model_id").iter_rows(named=True)
    ]
