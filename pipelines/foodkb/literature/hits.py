"""A hit, which every source gives in LitSense's shape, and the table of hits."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple, NotRequired, TypeVar

import polars as pl
from pydantic import BeforeValidator, TypeAdapter, ValidationError
from pydantic_core import to_json
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from foodkb.ids import content_id
from foodkb.literature.tables import HITS
from foodkb.userfiles import number_id

T = TypeVar("T")


def pmid(text: str) -> int:
    return number_id(text, "PMID", "pmid")


def _optional_pmid(value: Any) -> int | None:
    return None if value in (None, "", 0) else pmid(str(value))


OptionalPmid = Annotated[int | None, BeforeValidator(_optional_pmid)]


class Hit(TypedDict):
    text: str
    pmid: OptionalPmid
    annotations: list[str] | None
    pmcid: NotRequired[str | None]
    section: NotRequired[str | None]
    score: NotRequired[float | None]


class Found(NamedTuple):
    """One page of a source's reply to a query."""

    hits: list[Hit]
    pages: int  # that the query has in all


_HITS = TypeAdapter(list[Hit])


def parse_hits(records: Any) -> list[Hit]:
    return checked(_HITS, records, "hit")


def checked(shape: TypeAdapter[T], value: Any, entry: str = "entry") -> T:
    """The value in that shape, or a ValueError that says what is wrong and where."""
    try:
        return shape.validate_python(value)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        place = [str(step + 1) if isinstance(step, int) else step for step in fault["loc"]]
        if fault["loc"] and isinstance(fault["loc"][0], int):
            place[0] = f"{entry} {place[0]}"
        raise ValueError(": ".join([*place, fault["msg"].removeprefix("Value error, ")])) from error


def hit_table(hits: Sequence[Hit], source: str, query: str | None = None) -> pl.DataFrame:
    """The hits with their ids, repeats and all."""
    # The score and the order of annotations vary from one query to the next.
    ids = [content_id(h["pmid"], h["text"], *sorted(h["annotations"] or ())) for h in hits]
    # Polars reads lists from JSON many times faster, and in less memory, than from Python's.
    given = pl.read_json(to_json(hits, inf_nan_mode="null"), schema=HITS.schema())
    return given.with_columns(
        hit_id=pl.Series(ids, dtype=pl.String),
        source=pl.lit(source),
        query=pl.lit(query, pl.String),
    )
