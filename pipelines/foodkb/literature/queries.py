"""Which queries a harvest asks, and asking them until the source seems to be down."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl

from foodkb.literature.hits import Hit
from foodkb.literature.litsense import LONGEST_RETRY_AFTER, LitSense, QueryError

TEMPLATE = "{} contains"
#: One query may fail for reasons of its own. This many in a row mean that the source is down.
FAILURES_IN_A_ROW = 3

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reply:
    query: str
    asked_at: datetime
    hits: list[Hit]
    error: str | None = None


def due_queries(
    foods: pl.DataFrame, asked: pl.DataFrame, rest_days: float, now: datetime
) -> list[str]:
    """The queries that have rested, least recently asked first.

    One that failed needs no rest, but it goes to the back like any other.
    """
    names = pl.concat([foods["name"], foods["scientific_name"]]).drop_nulls()
    key, asked_at = pl.col("query").str.to_lowercase().alias("key"), pl.col("asked_at")
    history = asked.group_by(key).agg(
        last_asked=asked_at.max(), last_answered=asked_at.filter(pl.col("error").is_null()).max()
    )
    days_rested = (now - pl.col("last_answered")).dt.total_seconds() / 86_400
    return (
        pl.DataFrame({"query": [TEMPLATE.format(name) for name in names]}, {"query": pl.String})
        .with_columns(key)
        .unique("key", keep="first", maintain_order=True)
        .join(history, "key", how="left", maintain_order="left")
        .filter((days_rested >= rest_days).fill_null(True))
        .sort("last_asked", maintain_order=True)["query"]
        .to_list()
    )


def ask(source: LitSense, queries: Sequence[str]) -> Iterator[Reply]:
    """A reply for each query, failures included.

    Raises the last failure once the source seems down, asks for a long break, or has failed all.
    """
    failures = 0
    for query in queries:
        asked_at = datetime.now(UTC)
        try:
            hits = source.search(query)
        except QueryError as error:
            log.warning("LitSense gave %s for %r.", error, query)
            yield Reply(query, asked_at, [], str(error))
            failures += 1
            is_down = failures == min(FAILURES_IN_A_ROW, len(queries))
            if is_down or error.retry_after > LONGEST_RETRY_AFTER:
                raise
        else:
            failures = 0
            yield Reply(query, asked_at, hits)
