"""What the `relations` task supplies to the loop."""

import polars as pl

from foodkb.knowledge.tables import EVIDENCE, FACTS
from foodkb.learning.binary import BINARY, THRESHOLD
from foodkb.literature.lexicon import starter_lists
from foodkb.literature.tables import FOODS, HITS, PARTS, QUERIES
from foodkb.relations.label_files import read_labels
from foodkb.relations.pairs import build_pairs
from foodkb.relations.schema import PAIR_COLUMNS
from foodkb.relations.screen import MENTIONS, SCREEN
from foodkb.task import Models, Task


def _models() -> Models:
    from foodkb.relations import model

    return model


def _predictions(scored: pl.DataFrame) -> pl.DataFrame:
    said = pl.when(pl.col("score") >= THRESHOLD).then(pl.lit("positive"))
    return scored.select(probability="score", prediction=said.otherwise(pl.lit("negative")))


TASK = Task(
    name="relations",
    item_columns=PAIR_COLUMNS,
    tables=(HITS, QUERIES, FOODS, PARTS, FACTS, EVIDENCE),
    starter=starter_lists,
    source=HITS,
    lists=(FOODS, PARTS),
    build_items=build_pairs,
    read_labels=read_labels,
    needed_labels=("positive", "negative"),
    has_facts=True,
    screen=SCREEN,
    mentions=MENTIONS,
    metrics=BINARY,
    predictions=_predictions,
    models=_models,
)
