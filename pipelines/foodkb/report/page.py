"""The pages, as HTML that loads nothing from outside."""

import json
import secrets
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from foodkb.relations.screen import highlighted
from foodkb.report.plots import Line, plot
from foodkb.tables import CHOICES


def render(template: str, **content: Any) -> str:
    return _PAGES.get_template(template).render(content, nonce=secrets.token_hex(16))


def _chart(rows: Sequence[Mapping[str, Any]], x: str, y_label: str, *lines: Any) -> Markup:
    return Markup(_drawn(json.dumps([rows, x, y_label, lines])))


@lru_cache(maxsize=32)  # the curves change once a round, and the page with every answer
def _drawn(spec: str) -> str:
    """Each line is a name, the column of its values, and whether `low` and `high` are its band."""
    rows, x, y_label, lines = json.loads(spec)
    table = pl.DataFrame(rows)
    drawn = [
        Line(name, table.select(*["low", "high"] * banded, x=x, y=y), reference=place > 0)
        for place, (name, y, banded) in enumerate(lines)
        if y in table.columns
    ]
    return plot(drawn, x.capitalize(), y_label, inline=True)


def _when(time: datetime | str) -> str:
    return f"{datetime.fromisoformat(str(time)):%Y-%m-%d %H:%M} UTC"


_PAGES = Environment(
    loader=PackageLoader("foodkb.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PAGES.globals.update(chart=_chart, choices=CHOICES)
_PAGES.filters.update(
    count="{:,}".format,
    figure=lambda value, digits=3: "–" if value is None else f"{value:.{digits}f}",
    words=lambda name: name.replace("_", " "),
    when=_when,
    highlighted=lambda pair: Markup(highlighted(pair)),
)
