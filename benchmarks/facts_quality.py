"""How right and how complete a workspace's predicted facts are, on sentences new to its model.

    FOODKB_TEST_DATA=... python benchmarks/facts_quality.py WORKSPACE [--export round1|val]

The promoted model scores the pairs of a published export, and the workspace's own threshold and
rules turn them into facts, which the export's labels then judge. The workspace is not changed.
"""

import argparse
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from foodkb.annotation.consensus import consensus
from foodkb.knowledge.facts import build_evidence, build_facts
from foodkb.knowledge.tables import FACTS
from foodkb.knowledge.threshold import publishing_threshold
from foodkb.learning.metrics import resamples
from foodkb.learning.model_folder import scored, trained_on
from foodkb.literature.tables import FOODS
from foodkb.steps.scores import held_out_scores, load_promoted, promoted_id
from foodkb.tables import CHOICES, ITEM_KEYS, ITEMS, LABELS, PROMOTED, VAL
from foodkb.workspace.repository import Workspace
from foodkb.workspace.tree import Commit

KNOWN = ["food_id", "chemical_id"]


def never_seen(head: Commit, pairs: pl.DataFrame) -> pl.DataFrame:
    """Neither its paper nor its sentence was trained on, or helped to set the threshold."""
    seen = pl.concat([trained_on(head.files(PROMOTED)), head.read(VAL).select(*ITEM_KEYS)])
    return pairs.join(seen, on="paper_id", how="anti").join(seen, on="sentence_id", how="anti")


def judge(pairs: pl.DataFrame, evidence: pl.DataFrame, seed: int) -> dict[str, Any]:
    """A fact is right only when a pair that it cites is positive. A skip is wrong."""
    published = pl.col("item_id").is_in(evidence["item_id"].implode())
    true = pl.col("label") == "positive"
    pairs = pairs.with_columns(published=published, true=true, right=published & true)
    relations = pairs.group_by("relation_id", maintain_order=True).agg(
        pl.col("sentence_id").first(), pl.col("published", "true", "right").any()
    )
    return {"facts": quality(relations, seed), "pairs": quality(pairs, seed)}


def quality(rows: pl.DataFrame, seed: int) -> dict[str, Any]:
    """Precision and recall, with 95% bootstrap intervals over sentences."""
    published, true, right = (rows[name].to_numpy() for name in ("published", "true", "right"))
    weights = resamples(rows, seed).astype(float)
    result: dict[str, Any] = {"judged": rows.height, "published": int(published.sum())}
    for name, among in (("precision", published), ("recall", true)):
        result[name] = None
        if among.any():
            drawn = weights[weights @ among > 0]
            interval = np.quantile(drawn @ right / (drawn @ among), (0.025, 0.975))
            result[name] = round(float(right.sum() / among.sum()), 3)
            result[f"{name}_interval"] = interval.round(3).tolist()
    return result


def known_recall(data: Path, pool: pl.DataFrame, facts: pl.DataFrame) -> dict[str, Any]:
    """Of USDA's food and chemical pairs that the pool mentions, the share asserted in any part."""
    listed = pl.read_csv(data / "lexicon/usda_known_facts.tsv", separator="\t", infer_schema=False)
    known = listed.select(
        food_id="NCBITaxon:" + pl.col("ncbi_taxid"), chemical_id="MESH:" + pl.col("mesh_id")
    ).unique()
    in_pool = known.join(pool, on=KNOWN, how="semi")
    found = in_pool.join(facts, on=KNOWN, how="semi").height
    recall = round(found / in_pool.height, 3) if in_pool.height else None
    return {"known": known.height, "in_pool": in_pool.height, "found": found, "recall": recall}


def measure(head: Commit, data: Path, export: str) -> dict[str, Any]:
    file = head.task.read_labels(data / f"relations/exports/{export}.tsv")
    pairs = never_seen(head, consensus(file.items, file.answers)).sort("item_id")
    agreed = pl.col("label").is_in(CHOICES)
    if pairs.filter(agreed).is_empty():
        raise SystemExit(f"The model has seen every labelled sentence of {export}: try the other.")
    threshold = publishing_threshold(held_out_scores(head, VAL), head.params.facts.min_precision)
    items = pairs.select(file.items.columns)
    scores = scored(items, load_promoted(head)).select("item_id", "score")
    evidence = build_evidence(items.lazy(), head.read(LABELS).clear(), scores, threshold)
    facts, seed = build_facts(evidence, items.lazy(), head.read(FOODS)), head.params.seed
    pool, published = head.scan(ITEMS).select(KNOWN).collect(), head.read(FACTS)
    return {
        "model_id": promoted_id(head),
        "threshold": threshold,
        "export": export,
        "pairs_in_export": file.items.height,
        "pairs_never_seen": pairs.height,
        "without_consensus": pairs.filter(~agreed).height,
        "on_agreed_labels": judge(pairs.filter(agreed), evidence, seed),
        "with_no_consensus_as_wrong": judge(pairs, evidence, seed),
        "usda": {
            "predicted_on_unseen_sentences": known_recall(data, items, facts),
            "published_by_the_workspace": known_recall(data, pool, published),
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--export", choices=("round1", "val"), default="round1")
    options = parser.parse_args()
    if not (data := os.environ.get("FOODKB_TEST_DATA")):
        parser.error("FOODKB_TEST_DATA must name the folder of published data sets")
    head = Workspace.find(options.workspace).head()
    if not promoted_id(head):
        parser.error("the workspace has no promoted model: run `foodkb train`")
    print(json.dumps(measure(head, Path(data), options.export), indent=2))


if __name__ == "__main__":
    main()
