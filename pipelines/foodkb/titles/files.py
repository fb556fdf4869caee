"""A user's file of titles, with or without their spans."""

from pathlib import Path
from typing import Any

import polars as pl
from pydantic_core import from_json

from foodkb.annotation.answer_files import ANSWER_HEADERS, label_file
from foodkb.annotation.studio_export import answer_rows
from foodkb.tables import CHOICES
from foodkb.task import Judgement, LabelFile
from foodkb.titles.schema import MAX_TITLE_CHARS, Span, judgement, title_items
from foodkb.userfiles import Headers, Row, UserTable, keyword, read_table

_HEADERS: Headers = {
    "title": (
        "text",
        "titles",
        "article title",
        "document title",
        "paper title",
        "标题",
        "题名",
        "篇名",
    ),
    "id": ("source_id",),
    "spans": (),
}


def read_titles(path: Path) -> pl.DataFrame:
    return _items(read_table(path, _HEADERS, bare_list="title"))


def read_labels(path: Path) -> LabelFile:
    table = read_table(path, {**_HEADERS, **ANSWER_HEADERS}, bare_list="title", expand=answer_rows)
    is_labelled = {"spans", "label"} & table.positions.keys()
    return label_file(table, _items(table), _judge if is_labelled else None)


def _items(table: UserTable) -> pl.DataFrame:
    table.require("title")
    return title_items(table.parse(_title), [row["id"] or None for row in table.rows])


def _title(row: Row) -> str:
    if len(row.required("title")) > MAX_TITLE_CHARS:
        raise ValueError(f"the title is over {MAX_TITLE_CHARS:,} characters")
    # Spans count from the cell's first character, so space before the title stays.
    return row.cells[row.positions["title"]].replace("\0", " ").rstrip()


def _judge(row: Row) -> Judgement | None:
    # Label Studio's CSV and Doccano keep the spans under `label`.
    holds_spans = row["label"].startswith("[")
    label, marked = ("", row["label"]) if holds_spans else (keyword(row["label"]), row["spans"])
    if label and label not in CHOICES:
        raise ValueError(f"the label {row['label'][:40]!r} must be positive, negative or skip")
    if label == "skip":
        return "skip", None
    if not (marked or label):
        return None
    try:
        spans = [_span(entry) for entry in from_json(marked or "[]")]
    except (ValueError, TypeError):
        raise ValueError("the spans must read like [[0, 5], [9, 14]], or [] for none") from None
    said = judgement(row.cells[row.positions["title"]], spans)
    if label not in ("", said[0]):
        raise ValueError(f"the label is {label}, but the spans make it {said[0]}")
    return said


def _span(entry: Any) -> Span:
    match entry:
        case [int(start), int(end), *_] | {"start": int(start), "end": int(end)}:
            return start, end
    raise TypeError(entry)
