"""The `facts` stage."""

import polars as pl

from foodkb.knowledge.facts import build_evidence, build_facts
from foodkb.knowledge.tables import EVIDENCE, FACTS, TIERS
from foodkb.knowledge.threshold import publishing_threshold
from foodkb.literature.tables import FOODS
from foodkb.steps.rejections import rejected_items
from foodkb.steps.scores import held_out_scores, promoted_id, scores_of
from foodkb.tables import ITEMS, LABELS, PROMOTIONS, VAL
from foodkb.workspace.folder import Folder
from foodkb.workspace.tree import Tree

# New items come last, so a harvest changes the last part of the evidence and DVC keeps the rest.
ITEMS_PER_PART = 20_000


def facts(folder: Folder) -> None:
    threshold = publishing_threshold(
        held_out_scores(folder, VAL), folder.params.facts.min_precision
    )
    model_id, items = promoted_id(folder), folder.scan(ITEMS)
    # The model has no say on a pair that rests on a mention which annotators rejected.
    scores = scores_of(folder, model_id).join(rejected_items(folder), on="item_id", how="anti")
    scores = scores.with_columns(
        model_id=pl.lit(model_id, pl.String), model_round=pl.lit(model_round(folder), pl.Int32)
    )
    evidence = build_evidence(items.with_row_index("place"), folder.read(LABELS), scores, threshold)
    asserted = build_facts(evidence, items, folder.read(FOODS))
    folder.replace(FACTS, asserted)
    _put_evidence(folder, evidence)
    tiers = {tier: asserted.filter(tier=tier).height for tier in TIERS}
    support = {"evidence": evidence.height, "papers": evidence["paper_id"].n_unique()}
    folder.put_json(
        "metrics/facts.json", {"facts": asserted.height, **tiers, "threshold": threshold, **support}
    )


def model_round(tree: Tree) -> int | None:
    """The round in which the promoted model was first promoted."""
    own = tree.read(PROMOTIONS).filter(pl.col("model_id").eq_missing(promoted_id(tree)))
    return own["round"][0] if own.height else None


def _put_evidence(folder: Folder, evidence: pl.DataFrame) -> None:
    groups = evidence.group_by(pl.col("place") // ITEMS_PER_PART)
    parts = {f"{number:06}.parquet": rows for (number,), rows in groups}
    parts = parts or {"empty.parquet": evidence}  # which carries the schema
    for name, rows in sorted(parts.items()):
        folder.put_part(EVIDENCE, name, rows)
    folder.keep_parts(EVIDENCE, list(parts))
