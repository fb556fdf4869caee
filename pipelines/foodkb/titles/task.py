"""What the `titles` task supplies to the loop."""

from collections import Counter

import polars as pl

from foodkb.task import Models, Task
from foodkb.titles.files import read_labels
from foodkb.titles.metrics import SPANS
from foodkb.titles.schema import TITLE_COLUMNS, TITLES, with_objects
from foodkb.titles.screen import SCREEN


def _models() -> Models:
    from foodkb.titles import model

    return model


def _predictions(scored: pl.DataFrame) -> pl.DataFrame:
    return with_objects(scored, scored["predicted"]).with_columns(gap=2 * scored["score"] - 1)


TASK = Task(
    name="titles",
    item_columns=TITLE_COLUMNS,
    tables=(TITLES,),
    starter=dict,
    source=TITLES,
    lists=(),
    build_items=lambda rows: (rows.unique("item_id", keep="first", maintain_order=True), Counter()),
    read_labels=read_labels,
    needed_labels=("positive",),
    has_facts=False,
    screen=SCREEN,
    mentions={},
    metrics=SPANS,
    predictions=_predictions,
    models=_models,
)
