"""A user's file of labelled pairs, or of annotators' answers, as items and answers."""

from pathlib import Path

import polars as pl

from foodkb.annotation.answer_files import ANSWER_HEADERS, label_file
from foodkb.annotation.studio_export import answer_rows
from foodkb.errors import FoodkbError
from foodkb.relations.schema import PAIR_COLUMNS, with_ids
from foodkb.relations.stated import PAIR_HEADERS, stated_pairs
from foodkb.tables import CHOICES
from foodkb.task import Judgement, LabelFile
from foodkb.userfiles import Row, keyword, read_table

CHOICE_BY_KEYWORD = {
    **{choice: choice for choice in CHOICES},
    "entails": "positive",
    "doesnotentail": "negative",
}


def read_labels(path: Path) -> LabelFile:
    table = read_table(path, {**PAIR_HEADERS, **ANSWER_HEADERS}, expand=answer_rows)
    if {"item_id", "pair"} <= set(table.header) and "food_id" not in table.positions:
        raise FoodkbError(
            f"{path} is an export of one of foodkb's own batches, which holds no taxon or MeSH id: "
            "pull its answers with `foodkb batch collect`."
        )
    pairs = with_ids(pl.DataFrame(stated_pairs(table), PAIR_COLUMNS))
    return label_file(table, pairs, _judge if "label" in table.positions else None)


def _judge(row: Row) -> Judgement | None:
    if not (label := row["label"]):
        return None
    if keyword(label) not in CHOICE_BY_KEYWORD:
        raise ValueError(
            f"the label {label[:40]!r} must be positive, negative or skip "
            "(or Entails, Does not entail or Skip)"
        )
    return CHOICE_BY_KEYWORD[keyword(label)], None
