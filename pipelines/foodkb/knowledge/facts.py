"""From labels and scores to facts."""

import polars as pl

# How far one paper is believed. Annotators err too, and the model never outranks them.
_ANNOTATED, _PREDICTED, _CEILING = 0.95, 0.9, 0.999


def build_facts(
    items: pl.LazyFrame,
    labels: pl.DataFrame,
    scores: pl.DataFrame,
    threshold: float | None,
    foods: pl.DataFrame,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The facts, and the pairs that are their evidence."""
    # Once two people have judged a pair, even without agreeing, the model has no say on it.
    judged = labels.filter(pl.col("label") != "pending")
    predicted = scores.clear() if threshold is None else scores.filter(pl.col("score") >= threshold)
    support = pl.concat(
        [
            judged.filter(label="positive").select("item_id", tier=pl.lit("annotated")),
            predicted.join(judged, on="item_id", how="anti").with_columns(tier=pl.lit("predicted")),
        ],
        how="diagonal",
    )
    evidence = (
        items.join(support.lazy(), on="item_id")
        .sort("relation_id", "tier", -pl.col("score"), "item_id")
        .collect()
    )

    belief = (_PREDICTED * pl.col("score").cast(pl.Float64)).fill_null(_ANNOTATED)
    facts = (
        # The best sentence of each paper counts, and a sentence that papers repeat counts once.
        evidence.unique(["relation_id", "sentence_id"], keep="first", maintain_order=True)
        .unique(["relation_id", "paper_id"], keep="first", maintain_order=True)
        .group_by(fact_id="relation_id")
        .agg(
            pl.col("food_id", "part", "chemical_id", "tier").first(),
            papers=pl.len(),
            confidence=(1 - (1 - belief).product()).clip(upper_bound=_CEILING).round(4),
        )
        .join(_names(items, "food", foods), on="food_id")
        .join(_names(items, "chemical"), on="chemical_id")
        .sort(pl.col("food", "chemical").str.to_lowercase(), "part", "fact_id")
    )
    return facts, evidence


def _names(items: pl.LazyFrame, role: str, foods: pl.DataFrame | None = None) -> pl.DataFrame:
    """Each entity's name for people, and all its names for search.

    The name is the one that sentences use most, and for a food a listed common name if any is used.
    """
    key, lower = f"{role}_id", pl.col("name").str.to_lowercase()
    names = items.group_by(key, name=role).len("uses").with_columns(listed=False).collect()
    if foods is not None:
        common = foods.select(key, "name", listed=True)
        scientific = foods.select(key, name="scientific_name", listed=False)
        names = pl.concat([names, common, scientific], how="diagonal").drop_nulls("name")
    names = names.with_columns(
        pl.col("listed").any().over(key, lower),
        total=pl.col("uses").sum().over(key, lower),
    )
    best_first = ["listed", "total", "uses", "name"]
    return (
        names.sort(best_first, descending=True, nulls_last=True)
        .group_by(key)
        .agg(pl.col("name").first().alias(role), lower.unique().sort().alias(f"{role}_names"))
    )
