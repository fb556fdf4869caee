"""The tables of what was read and what was looked for."""

import polars as pl

from foodkb.tables import TIME, Table

HITS = Table(
    "hits",
    "data/hits",
    {
        "hit_id": pl.String,  # from the paper, the text and its annotations
        "source": pl.String,  # "litsense", "pubtator3", or "import" for a user's file
        "query": pl.String,  # the first that returned it; null for a user's file
        # The rest is as LitSense gave it, or as a BioC document gives it for one sentence.
        "pmid": pl.Int64,
        "pmcid": pl.String,
        "section": pl.String,
        "text": pl.String,
        "score": pl.Float64,
        "annotations": pl.List(pl.String),  # each "start|length|type|id"
    },
)

#: A row each time that a query was asked.
QUERIES = Table(
    "queries",
    "data/queries",
    {
        "query": pl.String,
        "page": pl.Int32,
        "source": pl.String,
        "template": pl.String,  # the kind of query
        "about": pl.String,  # the id of the food or the chemical that it asks about
        "asked_at": TIME,
        "pages": pl.Int32,  # that the source has for the query
        "hits": pl.Int32,
        "new_hits": pl.Int32,
        "new_sentences": pl.Int32,  # the new hits that added a pair to the pool
        "error": pl.String,  # why no reply came; null when one did
    },
)

#: Several rows may share a taxon.
FOODS = Table(
    "foods",
    "data/foods.parquet",
    {"food_id": pl.String, "name": pl.String, "scientific_name": pl.String},
)

#: A row for each word that means a part, in lower case: (leaf, leaf) and (leaf, leaves).
PARTS = Table("parts", "data/parts.parquet", {"part": pl.String, "word": pl.String})
