"""The knowledge base's tables."""

import polars as pl

from foodkb.tables import Table

TIERS = ("annotated", "predicted")

FACTS = Table(
    "facts",
    "data/facts.parquet",
    {
        "fact_id": pl.String,  # the relation_id of its evidence
        "food_id": pl.String,
        "food": pl.String,
        "part": pl.String,
        "chemical_id": pl.String,
        "chemical": pl.String,
        "tier": pl.String,
        "confidence": pl.Float64,
        "papers": pl.Int32,
        # Every name that the food and the chemical go by, in lower case, for search.
        "food_names": pl.List(pl.String),
        "chemical_names": pl.List(pl.String),
    },
    derived=True,
    may_shrink=True,
)

EVIDENCE = Table(
    "evidence",
    "data/evidence",
    {
        "tier": pl.String,
        "label": pl.String,  # annotated pairs have this, and predicted ones the three below
        "score": pl.Float32,
        "model_id": pl.String,
        "model_round": pl.Int32,  # in which that model was promoted
    },
    holds_items=True,
    derived=True,
    may_shrink=True,
)
