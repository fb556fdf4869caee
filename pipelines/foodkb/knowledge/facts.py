"""From labels and scores to evidence, and from evidence to facts."""

import polars as pl

# How far one paper is believed. Annotators err too, and the model never outranks them.
_ANNOTATED, _PREDICTED, _CEILING = 0.95, 0.9, 0.999_999


def build_evidence(
    items: pl.LazyFrame, labels: pl.DataFrame, scores: pl.DataFrame, threshold: float | None
) -> pl.DataFrame:
    """The items that support their relation, each with its `tier` and its label or its score."""
    # Once two people have judged a pair, even without agreeing, the model has no say on it.
    judged = labels.filter(pl.col("label") != "pending")
    predicted = scores.clear() if threshold is None else scores.filter(pl.col("score") >= threshold)
    support = pl.concat(
        [
            judged.filter(label="positive").select("item_id", "label", tier=pl.lit("annotated")),
            predicted.join(judged, on="item_id", how="anti").with_columns(tier=pl.lit("predicted")),
        ],
        how="diagonal",
    )
    return items.join(support.lazy(), on="item_id", maintain_order="left").collect()


def best_first(evidence: pl.DataFrame) -> pl.DataFrame:
    """Annotated pairs, then predicted ones by score."""
    return evidence.sort("tier", -pl.col("score"), "item_id")


def build_facts(evidence: pl.DataFrame, items: pl.LazyFrame, foods: pl.DataFrame) -> pl.DataFrame:
    """One fact for each relation that has evidence. The items and foods supply the names."""
    belief = (_PREDICTED * pl.col("score").cast(pl.Float64)).fill_null(_ANNOTATED)
    # Papers' odds add up. Multiplied, three papers would leave a fourth nothing to add.
    odds = pl.col("odds").sum()
    return (
        best_first(evidence.drop("sentence", pl.selectors.ends_with("_spans")))
        # The best sentence of each paper counts, and a sentence that papers repeat counts once.
        .unique(["relation_id", "sentence_id"], keep="first", maintain_order=True)
        .unique(["relation_id", "paper_id"], keep="first", maintain_order=True)
        .with_columns(odds=belief / (1 - belief))
        .group_by(fact_id="relation_id")
        .agg(
            pl.col("food_id", "part", "chemical_id").first(),
            pl.col("tier").min(),
            papers=pl.len(),
            confidence=(odds / (1 + odds)).round(6).clip(upper_bound=_CEILING),
        )
        .join(_names(items, "food", foods), on="food_id")
        .join(_names(items, "chemical"), on="chemical_id")
        .sort(pl.col("food", "chemical").str.to_lowercase(), "part", "fact_id")
    )


def gained_and_lost(before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    """The facts that only one of two versions has, as that version states them."""
    return pl.concat(
        facts.join(others, on="fact_id", how="anti", maintain_order="left").select(
            pl.lit(change).alias("change"), pl.all()
        )
        for change, facts, others in (("gained", after, before), ("lost", before, after))
    )


def _names(items: pl.LazyFrame, role: str, foods: pl.DataFrame | None = None) -> pl.DataFrame:
    """Each entity's name for people, and all its names for search.

    The name is the one that sentences use most, and for a food a listed common name if any is used.
    """
    key, lower = f"{role}_id", pl.col("name").str.to_lowercase().str.replace_all(r"\s+", " ")
    names = items.group_by(key, name=role).len("uses").with_columns(listed=False).collect()
    if foods is not None:
        common = foods.select(key, "name", listed=True)
        scientific = foods.select(key, name="scientific_name", listed=False)
        names = pl.concat([names, common, scientific], how="diagonal").drop_nulls("name")
    names = names.with_columns(
        pl.col("listed").any().over(key, lower),
        total=pl.col("uses").sum().over(key, lower),
    )
    by_merit = ["listed", "total", "uses", "name"]
    return (
        names.sort(by_merit, descending=True, nulls_last=True)
        .group_by(key)
        .agg(pl.col("name").first().alias(role), lower.unique().sort().alias(f"{role}_names"))
    )
