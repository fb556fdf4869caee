"""The columns of a pair: one sentence with one relation."""

import polars as pl

from foodkb.tables import ITEM_KEYS, Columns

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
