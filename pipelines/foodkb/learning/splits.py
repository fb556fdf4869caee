"""Which items are held out, and what must then be kept away from training."""

import polars as pl

from foodkb.ids import content_id
from foodkb.params import SplitParams
from foodkb.tables import OVERLAP_KEYS

HELD_OUT = pl.col("split") != "train"


def hashed_split(paper_id: str, params: SplitParams) -> str:
    """A paper's split. A split of size zero takes no papers."""
    place = int(content_id("split", paper_id)[:8], 16) / 16**8
    if params.val_size and place < params.paper_share:
        return "val"
    if params.test_size and place >= 1 - params.paper_share:
        return "test"
    return "train"


def assigned(batches: pl.DataFrame, key: str = "item_id") -> pl.DataFrame:
    """One row for each key that was ever in a batch. Once held out, it stays where it is."""
    return batches.sort(HELD_OUT, descending=True, maintain_order=True).unique(
        key, keep="first", maintain_order=True
    )


def apart_from(items: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """The items that share no paper, sentence or relation with the others."""
    shared = (pl.col(key).is_in(others[key].implode()) for key in OVERLAP_KEYS)
    return items.filter(~pl.any_horizontal(shared).fill_null(False))
