"""A title: its columns and ids, and its spans as answers and models give them."""

import json
from collections.abc import Iterable, Sequence
from unicodedata import normalize

import polars as pl

from foodkb.ids import content_id
from foodkb.tables import ITEM_KEYS, Columns, Table
from foodkb.task import Judgement

MAX_TITLE_CHARS = 1_000

#: Code points into the title, end exclusive.
Span = tuple[int, int]

TITLE_COLUMNS: Columns = {**ITEM_KEYS, "title": pl.String, "source_id": pl.String}
TITLES = Table("titles", "data/titles", TITLE_COLUMNS)


def title_items(titles: Sequence[str], source_ids: Sequence[str | None]) -> pl.DataFrame:
    """Titles that differ only in case, spacing or encoding are one paper's, in one split."""
    papers = [content_id(" ".join(normalize("NFKC", t).casefold().split())) for t in titles]
    columns = dict.fromkeys(ITEM_KEYS, papers) | {"item_id": list(map(content_id, titles))}
    return pl.DataFrame({**columns, "title": titles, "source_id": source_ids}, TITLE_COLUMNS)


def judgement(title: str, spans: Iterable[Span]) -> Judgement:
    """The set of spans, with the spaces at their edges trimmed. None at all is a negative."""
    trimmed = set()
    for start, end in spans:
        if not 0 <= start < end <= len(title):
            raise ValueError(
                f"the span [{start}, {end}] is empty or outside its title: "
                "offsets count code points from 0, end exclusive"
            )
        if words := title[start:end].strip():
            first = title.index(words, start)
            trimmed.add((first, first + len(words)))
    return ("positive", as_detail(trimmed)) if trimmed else ("negative", None)


def as_detail(spans: Iterable[Span]) -> str:
    return json.dumps(sorted(spans), separators=(",", ":"))


def spans_of(detail: str | None) -> list[Span]:
    return [(start, end) for start, end in json.loads(detail or "[]")]


def with_objects(titles: pl.DataFrame, details: pl.Series) -> pl.DataFrame:
    """The `spans` in these details, and the `research_objects` that they mark."""
    spans = [spans_of(detail) for detail in details]
    marked = [
        [title[a:b] for a, b in own] for title, own in zip(titles["title"], spans, strict=True)
    ]
    return pl.DataFrame(
        {"spans": [list(map(list, own)) for own in spans], "research_objects": marked},
        {"spans": pl.List(pl.List(pl.Int32)), "research_objects": pl.List(pl.String)},
    )
