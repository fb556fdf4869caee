"""A LitSense reply, from the service or from a file, as rows of the hits table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, NotRequired

import polars as pl
from pydantic import BeforeValidator, TypeAdapter, ValidationError
from pydantic_core import to_json
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from foodkb.errors import FoodkbError
from foodkb.ids import content_id
from foodkb.literature.tables import HITS
from foodkb.userfiles import number_id, read_text


def pmid(text: str) -> int:
    return number_id(text, "PMID", "pmid")


def _optional_pmid(value: Any) -> int | None:
    return None if value in (None, "", 0) else pmid(str(value))


class Hit(TypedDict):
    text: str
    pmid: Annotated[int | None, BeforeValidator(_optional_pmid)]
    annotations: list[str] | None
    pmcid: NotRequired[str | None]
    section: NotRequired[str | None]
    score: NotRequired[float | None]


_REPLY = TypeAdapter(list[Hit])


def parse_hits(reply: str | bytes) -> list[Hit]:
    """Raises a ValueError that says what is wrong and where."""
    try:
        return _REPLY.validate_json(reply)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        place = [f"hit {int(fault['loc'][0]) + 1}", *fault["loc"][1:2]] if fault["loc"] else []
        cause = fault["msg"].removeprefix("Value error, ")
        raise ValueError(": ".join(map(str, [*place, cause]))) from error


def read_hits(path: Path) -> list[Hit]:
    try:
        return parse_hits(read_text(path))
    except ValueError as fault:
        raise FoodkbError(
            f"{path} is not a LitSense reply ({fault}): "
            "give a JSON array of hits, each with text, pmid and annotations."
        ) from fault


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
