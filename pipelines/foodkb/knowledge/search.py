"""Reading facts with their evidence."""

from typing import Any

import polars as pl

from foodkb.knowledge.tables import EVIDENCE, FACTS
from foodkb.workspace.tree import Tree


def find_facts(
    tree: Tree, food: str | None = None, chemical: str | None = None
) -> list[dict[str, Any]]:
    """The facts about a food, a chemical or both, given by any name or id in any letter case."""
    wanted = {"food": food, "chemical": chemical}
    facts = (
        tree.scan(FACTS)
        .filter(
            pl.lit(True), *(_is(role, name) for role, name in wanted.items() if name is not None)
        )
        .drop("food_names", "chemical_names")
        .collect()
    )
    sentence = pl.struct(
        pl.col("paper_id").str.strip_prefix("PMID:").cast(pl.Int64, strict=False).alias("pmid"),
        *("sentence", "tier", "score", "food_spans", "part_spans", "chemical_spans", "item_id"),
    )
    evidence = (
        tree.scan(EVIDENCE)
        .filter(pl.col("relation_id").is_in(facts["fact_id"].implode()))
        .group_by(fact_id="relation_id")
        .agg(evidence=sentence)
    )
    return facts.join(evidence.collect(), on="fact_id", maintain_order="left").to_dicts()


def _is(role: str, name: str) -> pl.Expr:
    name, curie = " ".join(name.lower().split()), pl.col(f"{role}_id").str.to_lowercase()
    return (
        pl.col(f"{role}_names").list.contains(name)
        | (curie == name)
        | curie.str.ends_with(f":{name}")
    )
