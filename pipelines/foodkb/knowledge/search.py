"""Reading facts with their evidence."""

from collections import defaultdict
from typing import Any

import polars as pl

from foodkb.knowledge.facts import best_first
from foodkb.knowledge.tables import EVIDENCE, FACTS
from foodkb.workspace.tree import Tree

#: What readers get of each pair. The fact itself names the food, the part and the chemical.
EVIDENCE_COLUMNS: tuple[str | pl.Expr, ...] = (
    pl.col("relation_id").alias("fact_id"),
    *("item_id", "paper_id"),
    pl.col("paper_id").str.strip_prefix("PMID:").cast(pl.Int64, strict=False).alias("pmid"),
    *("section", "sentence", "food_spans", "part_spans", "chemical_spans"),
    *EVIDENCE.columns,
)


def find_facts(
    tree: Tree, food: str | None = None, chemical: str | None = None, limit: int | None = None
) -> list[dict[str, Any]]:
    """The best supported `limit` of the matching facts, each with all its `evidence`."""
    facts = matching_facts(tree, food, chemical).slice(0, limit)
    pairs = defaultdict(list)
    for pair in evidence_for(tree, facts).iter_rows(named=True):
        pairs[pair.pop("fact_id")].append(pair)
    return [fact | {"evidence": pairs[fact["fact_id"]]} for fact in facts.iter_rows(named=True)]


def matching_facts(
    tree: Tree, food: str | None = None, chemical: str | None = None
) -> pl.DataFrame:
    """The facts about a food, a chemical or both, given by any name or id in any letter case.

    Annotated facts come first, and each tier is in order of confidence.
    """
    facts = tree.scan(FACTS)
    for role, name in (("food", food), ("chemical", chemical)):
        if name is not None:
            facts = facts.filter(_is(role, name))
    facts = facts.drop("food_names", "chemical_names")
    return facts.sort("tier", -pl.col("confidence"), maintain_order=True).collect()


def evidence_for(tree: Tree, facts: pl.DataFrame) -> pl.DataFrame:
    """The pairs that support these facts, fact by fact and the best first."""
    wanted = tree.scan(EVIDENCE).filter(pl.col("relation_id").is_in(facts["fact_id"].implode()))
    pairs = best_first(wanted.select(EVIDENCE_COLUMNS).collect())
    return facts.select("fact_id").join(pairs, on="fact_id", maintain_order="left_right")


def _is(role: str, name: str) -> pl.Expr:
    name, curie = " ".join(name.lower().split()), pl.col(f"{role}_id").str.to_lowercase()
    return (
        pl.col(f"{role}_names").list.contains(name)
        | (curie == name)
        | curie.str.ends_with(f":{name}")
    )
