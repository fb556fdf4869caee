"""Which queries a harvest spends its budget on: those most likely to bring new sentences."""

from collections.abc import Collection
from datetime import datetime

import polars as pl

from foodkb.literature.templates import PLAIN, TEMPLATES

#: The new sentences hoped for from an untried kind of query, and from asking one again.
HOPE, HOPE_OF_A_REPEAT = 50.0, 5.0
#: What a query brought counts half after this long, so a kind that ran dry is tried again.
HALF_LIFE_DAYS = 30
#: Each source gets at least one query in this many, so that its yield stays known.
LEAST_SHARE = 10
MOST_PAGES = 100

_KEY = ("source", "key", "page")
_KIND = ("template", "is_repeat")
_LOWERED = pl.col("query").str.to_lowercase().alias("key")
_ANSWERED = pl.col("error").is_null()


def possible_queries(
    foods: pl.DataFrame, pool: pl.LazyFrame, asked: pl.DataFrame, sources: Collection[str]
) -> pl.DataFrame:
    """Each template's queries, with every page that the source has said it has."""
    pages = (
        asked.filter(_ANSWERED)
        .group_by("source", _LOWERED)
        .agg(pl.col("pages").sort_by("asked_at").last().clip(1, MOST_PAGES))
    )
    return (
        pl.concat(t.queries(foods.lazy(), pool) for t in TEMPLATES if t.source in sources)
        .with_columns(_LOWERED)
        .unique(["source", "key"], keep="first", maintain_order=True)
        .join(pages.lazy(), on=["source", "key"], how="left", maintain_order="left")
        .with_columns(page=pl.int_ranges(1, pl.col("pages").fill_null(1) + 1, dtype=pl.Int32))
        .explode("page")
        .drop("pages")
        .collect()
    )


def due_queries(
    possible: pl.DataFrame, asked: pl.DataFrame, rest_days: float, now: datetime
) -> pl.DataFrame:
    """The queries that have rested, in the order in which to ask them.

    Each food's plain query is asked once before anything else. One that failed needs no rest.
    """
    asked, asked_at = asked.with_columns(_LOWERED), pl.col("asked_at")
    last_answered = asked_at.filter(_ANSWERED).max()
    history = asked.group_by(_KEY).agg(
        last_asked=asked_at.max(),
        last_answered=last_answered,
        failures=(~_ANSWERED & (asked_at > last_answered).fill_null(True)).sum(),
    )
    due = (
        possible.join(history, on=_KEY, how="left", maintain_order="left")
        .filter((_days_since("last_answered", now) >= rest_days).fill_null(True))
        .with_columns(is_repeat=pl.col("last_answered").is_not_null())
        .sort("last_asked", "page", maintain_order=True)
    )
    is_first = (pl.col("template") == PLAIN.name) & pl.col("last_asked").is_null()
    # Queries about one food overlap, so each further one promises less.
    turn = pl.int_range(1, pl.len() + 1).over(*_KIND, "about")
    promise = pl.col("expected") / turn * 0.5 ** pl.col("failures").fill_null(0)
    return _with_expected_yield(due, asked, now).sort(
        pl.when(~is_first).then(-promise), maintain_order=True
    )


def within_budget(due: pl.DataFrame, budget: int) -> pl.DataFrame:
    """The first of the due queries, with each source's least share among them."""
    reserved = pl.int_range(pl.len()).over("source") < budget // LEAST_SHARE
    return due.sort(~reserved, maintain_order=True).head(budget)


def _with_expected_yield(due: pl.DataFrame, asked: pl.DataFrame, now: datetime) -> pl.DataFrame:
    """The recent mean of the same kind of query about the same food, drawn towards that kind's
    mean over all foods, which is drawn towards hope: each by the weight of one query."""
    weight = 0.5 ** (_days_since("asked_at", now) / HALF_LIFE_DAYS)
    answered = (
        asked.filter(_ANSWERED)
        .sort("asked_at")
        .with_columns(is_repeat=~pl.struct(_KEY).is_first_distinct(), weight=weight)
    )
    hope = pl.when("is_repeat").then(HOPE_OF_A_REPEAT).otherwise(HOPE)
    due = due.with_columns(expected=hope)
    for like in (_KIND, (*_KIND, "about")):
        seen = answered.group_by(like).agg(
            pl.col("weight").sum(), brought=pl.col("weight").dot("new_sentences")
        )
        mean = (pl.col("brought") + pl.col("expected")) / (pl.col("weight") + 1)
        due = (
            due.join(seen, on=like, how="left", maintain_order="left")
            .with_columns(expected=mean.fill_null(pl.col("expected")))
            .drop("weight", "brought")
        )
    return due


def _days_since(column: str, now: datetime) -> pl.Expr:
    return (now - pl.col(column)).dt.total_seconds() / 86_400
