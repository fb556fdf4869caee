"""A pair, which is one sentence with one relation: its columns, its ids and its wording."""

from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from foodkb.ids import content_id
from foodkb.tables import ITEM_KEYS, Columns

#: The longest sentence in the published label sets has 984.
MAX_SENTENCE_CHARS = 5_000

#: Code points into the sentence, end exclusive, in order. Empty when the name was not found.
SPANS = pl.List(pl.Struct({"start": pl.Int32, "end": pl.Int32}))

PAIR_COLUMNS: Columns = {
    **ITEM_KEYS,  # paper_id is "PMID:123"
    "section": pl.String,
    "sentence": pl.String,
    "food_id": pl.String,  # "NCBITaxon:4113"
    "food": pl.String,  # the sentence's own word for it
    "food_spans": SPANS,
    "part": pl.String,  # the part list's own name ("leaf" for "leaves"), or null
    "part_spans": SPANS,
    "chemical_id": pl.String,  # "MESH:D013395"
    "chemical": pl.String,  # the sentence's own word for it
    "chemical_spans": SPANS,
}


def relation_text(item: Mapping[str, Any]) -> str:
    """As in "apple skin contains quercetin"."""
    return " ".join(filter(None, (item["food"], item["part"], "contains", item["chemical"])))


def with_ids(pairs: pl.DataFrame) -> pl.DataFrame:
    """Add the three ids to rows that have a pair's other columns, and keep only a pair's."""
    pairs = pairs.with_columns(
        sentence_id=_ids(pairs.select("sentence"), lambda text: content_id(" ".join(text.split()))),
        relation_id=_ids(pairs.select("food_id", pl.col("part").fill_null(""), "chemical_id")),
    )
    item_id = _ids(pairs.select("paper_id", "sentence_id", "relation_id"))
    return pairs.with_columns(item_id=item_id).select(*PAIR_COLUMNS).cast(pl.Schema(PAIR_COLUMNS))


def _ids(content: pl.DataFrame, make_id: Callable[..., str] = content_id) -> pl.Series:
    """An id for each row, computed once for each distinct row."""
    distinct = content.unique()
    ids = pl.Series("id", [make_id(*row) for row in distinct.iter_rows()], pl.String)
    return content.join(distinct.with_columns(ids), content.columns, maintain_order="left")["id"]
