"""Facts as the nodes and edges of a KGX graph, in the Biolink Model's terms."""

import polars as pl

_CATEGORIES = {"food": "biolink:OrganismTaxon", "chemical": "biolink:ChemicalEntity"}
_KNOWLEDGE_LEVELS = {"annotated": "knowledge_assertion", "predicted": "prediction"}
_AGENT_TYPES = {"annotated": "manual_agent", "predicted": "text_mining_agent"}
_SOURCE = "infores:foodkb"


def nodes(facts: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(
        facts.select(id=f"{role}_id", name=role)
        .unique("id")
        .sort("id")
        .with_columns(category=pl.lit([category]), provided_by=pl.lit([_SOURCE]))
        for role, category in _CATEGORIES.items()
    )


def edges(facts: pl.DataFrame) -> pl.DataFrame:
    """An edge for each fact, which comes with the `publications` of its own tier."""
    return facts.select(
        id="foodkb:" + pl.col("fact_id"),
        subject="food_id",
        # has_food_component does not admit a taxon as its subject.
        predicate=pl.lit("biolink:has_part"),
        object="chemical_id",
        category=pl.lit(["biolink:Association"]),
        knowledge_level=pl.col("tier").replace(_KNOWLEDGE_LEVELS),
        agent_type=pl.col("tier").replace(_AGENT_TYPES),
        primary_knowledge_source=pl.lit(_SOURCE),
        publications="publications",
        has_confidence_score="confidence",
        food_part="part",
    )
