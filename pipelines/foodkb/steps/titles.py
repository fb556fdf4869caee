"""The steps that only a workspace of titles has."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from foodkb.errors import FoodkbError
from foodkb.learning.metrics import judged
from foodkb.outfiles import write_table
from foodkb.steps import stages
from foodkb.steps.exporting import is_one_file
from foodkb.steps.scores import promoted_id, scores_of
from foodkb.tables import BATCHES, ITEMS, LABELS, SPLITS
from foodkb.titles.files import read_titles
from foodkb.titles.schema import TITLES, with_objects
from foodkb.wording import counted
from foodkb.workspace.repository import Workspace
from foodkb.workspace.tree import Commit

LEAST_TITLES = 25  # so that each of the study's folds has one


def import_titles(workspace: Workspace, paths: Sequence[Path]) -> dict[str, Any]:
    _require_titles(workspace.head())
    titles = pl.concat(map(read_titles, paths))
    with workspace.change("Import titles") as change:
        # Papers that share a title are one item, and each keeps its id.
        keys, before = ["item_id", "source_id"], change.count(ITEMS)
        rows = titles.unique(keys, keep="first", maintain_order=True).join(
            change.read(TITLES), on=keys, how="anti", nulls_equal=True, maintain_order="left"
        )
        change.append(TITLES, rows)
        stages.rebuild(change, "items", "labels")
        items = change.count(ITEMS)
    new = items - before
    summary = f"Read {counted(titles.height, 'title')}: {new:,} new, and {items:,} in all."
    return {"titles": titles.height, "new_titles": new, "items": items, "summary": summary}


def research_objects(head: Commit) -> pl.DataFrame:
    """Each title with its objects: the annotators' where they agree, and otherwise the model's."""
    labels = head.read(LABELS).select("item_id", "label", "detail")
    named = pl.concat([head.read(TITLES), head.read(BATCHES).select(*TITLES.columns)])
    ids = named.select("item_id", "source_id").drop_nulls().unique(maintain_order=True)
    titles = (
        head.read(ITEMS)
        .drop("source_id")
        .join(ids, on="item_id", how="left", maintain_order="left_right")
        .join(labels, on="item_id", how="left", maintain_order="left")
        .join(scores_of(head, promoted_id(head)), on="item_id", how="left", maintain_order="left")
        .filter(pl.col("label").ne_missing("skip"))
    )
    annotated = pl.col("label").is_in(["positive", "negative"])
    details = titles.select(pl.when(annotated).then("detail").otherwise("predicted")).to_series()
    tier = (
        pl.when(annotated)
        .then(pl.lit("annotated"))
        .when(pl.col("predicted").is_not_null())
        .then(pl.lit("predicted"))
        .otherwise(pl.lit("untagged"))
    )
    rows = titles.select("item_id", "title", id="source_id", tier=tier)
    return rows.with_columns(with_objects(titles, details))


def export(head: Commit, form: str, out: Path) -> dict[str, Any]:
    """Write the file `out`, or a file of titles in the folder `out`."""
    if form == "kgx":
        raise FoodkbError("KGX holds facts, and titles have none: export csv or parquet.")
    if not is_one_file(head, form, out):
        out.mkdir(parents=True, exist_ok=True)
        out /= f"titles.{form}"
    write_table(rows := research_objects(head), out)
    summary = f"Wrote {counted(rows.height, 'title')} with their research objects to {out}."
    return {"titles": rows.height, "commit": head.sha, "files": [str(out)], "summary": summary}


def study(head: Commit, out: Path, rounds: int) -> dict[str, Any]:
    from foodkb.report.study import write_figures
    from foodkb.titles.study import Study

    _require_titles(head)
    pool, val, test = (judged(head.read(split)) for split in SPLITS)
    if pool.height < LEAST_TITLES or "positive" not in val["label"] or test.is_empty():
        raise FoodkbError(
            f"The study needs {LEAST_TITLES} training titles, and validation and test titles with "
            "spans: run `foodkb import labels` for each split."
        )
    out.mkdir(parents=True, exist_ok=True)
    experiments = Study.of(pool, val, test, head.params)
    folds, bands = experiments.cross_validate(pool), experiments.bands()
    band = bands.sort("r", descending=True, nulls_last=True, maintain_order=True)["band"][0]
    iterations = pl.DataFrame(experiments.iterate(band, rounds))
    for name, table in {"folds": folds, "bands": bands, "rounds": iterations}.items():
        write_table(table, out / f"{name}.csv")
    write_figures(out, bands, iterations)

    last = iterations.filter(round=rounds)
    f1 = ", ".join(f"{name} {f1 or 0:.3f}" for name, f1 in last.select("method", "f1").rows())
    summary = (
        f"The best band is {band:g}: set batch.band to it to select as the paper does. "
        f"Test F1 with {last['labels'][0]:,} labels: {f1}. The tables and figures are in {out}."
    )
    result = {"band": band, "cross_validation": folds.mean().row(0, named=True)}
    return result | {"rounds": iterations.to_dicts(), "out": str(out), "summary": summary}


def _require_titles(head: Commit) -> None:
    if head.task.source is not TITLES:
        raise FoodkbError(
            "This workspace is not for titles: make one with `foodkb init DIR --task titles`."
        )
