"""Items that rest on a mention which annotators have rejected."""

import polars as pl

from foodkb.tables import BATCHES, ITEMS, LABELS
from foodkb.workspace.tree import Tree


def rejected_items(tree: Tree) -> pl.DataFrame:
    """The `item_id` of each item that shares its sentence and a rejected entity with a skip."""
    skips = tree.read(LABELS).filter(label="skip").drop_nulls("detail").select("item_id", "detail")
    found = [skips.select("item_id")]
    if skips.height:
        skips = tree.scan(BATCHES).join(skips.lazy(), on="item_id").collect()
        columns = ["item_id", "sentence_id", *tree.task.mentions.values()]
        same_sentence = pl.col("sentence_id").is_in(skips["sentence_id"].implode())
        near = tree.scan(ITEMS).select(columns).filter(same_sentence).collect()
        found += [
            near.join(skips.filter(detail=role), on=["sentence_id", column], how="semi")[
                ["item_id"]
            ]
            for role, column in tree.task.mentions.items()
        ]
    return pl.concat(found).unique()
