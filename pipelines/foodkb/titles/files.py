"""A user's file of titles, with or without their spans."""

from pathlib import Path
from typing import Any

import polars as pl
from pydantic_core import from_json

from foodkb.annotation.answer_files import ANSWER_HEADERS, label_file
from foodkb.task import Judgement, LabelFile
from foodkb.titles.schema import MAX_TITLE_CHARS, Span, judgement, title_items
from foodkb.userfiles import Headers, Row, UserTable, keyword, read_table

_HEADERS: Headers = {
    "title": ("text", "titles", "article title", "paper title", "标题", "题名", "篇名"),
    "id": ("source_id",),
    "spans": (),
}


def read_titles(path: Path) -> pl.DataFrame:
    return _items(read_table(path, _HEADERS, bare_list="title"))


def read_labels(path: Path) -> LabelFile:
    table = read_table(path, {**_HEADERS, **ANSWER_HEADERS}, bare_list="title")
    return label_file(table, _items(table), _judge if "spans" in table.positions else None)


def _items(table: UserTable) -> pl.DataFrame:
    table.require("title")
    return title_items(table.parse(_title), [row["id"] or None for row in table.rows])


def _title(row: Row) -> str:
    if len(row.required("title")) > MAX_TITLE_CHARS:
        raise ValueError(f"the title is over {MAX_TITLE_CHARS:,} characters")
    # Spans count from the cell's first character, so space before the title stays.
    return row.cells[row.positions["title"]].replace("\0", " ").rstrip()


def _judge(row: Row) -> Judgement | None:
    if keyword(row["label"]) == "skip":
        return "skip", None
    if not row["spans"]:
        return ("negative", None) if keyword(row["label"]) == "negative" else None
    try:
        spans = [_span(entry) for entry in from_json(row["spans"])]
    except (ValueError, TypeError):
        raise ValueError("the spans must read like [[0, 5], [9, 14]], or [] for none") from None
    return judgement(row.cells[row.positions["title"]], spans)


def _span(entry: Any) -> Span:
    match entry:
        case [int(start), int(end), *_] | {"start": int(start), "end": int(end)}:
            return start, end
    raise TypeError(entry)
