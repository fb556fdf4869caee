"""The questions that could be put to the sources."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Template:
    name: str
    source: str
    wording: str
    # (the list of foods, the pool) -> what it is `about` and the wording's fields, best first
    fillings: Callable[[pl.LazyFrame, pl.LazyFrame], pl.LazyFrame]

    def queries(self, foods: pl.LazyFrame, pool: pl.LazyFrame) -> pl.LazyFrame:
        return self.fillings(foods, pool).select(
            pl.format(self.wording).alias("query"),
            source=pl.lit(self.source),
            template=pl.lit(self.name),
            about="about",
        )


def _names(foods: pl.LazyFrame, pool: pl.LazyFrame) -> pl.LazyFrame:
    columns = ("name", "scientific_name")
    return pl.concat(foods.select(about="food_id", food=name) for name in columns).drop_nulls()


def _search_terms(foods: pl.LazyFrame, pool: pl.LazyFrame) -> pl.LazyFrame:
    """Names without the brackets and quotation marks that PubTator3 would read as syntax."""
    words = pl.col("food").str.extract_all(r"\w[\w'-]*").list.join(" ")
    return _names(foods, pool).with_columns(words).filter(pl.col("food") != "")


def _with_parts(foods: pl.LazyFrame, pool: pl.LazyFrame) -> pl.LazyFrame:
    found = pool.drop_nulls("part").group_by("part", about="food_id").len()
    return _named(found, foods).sort(-pl.col("len").cast(pl.Int64), "about", "part")


def _with_chemicals(foods: pl.LazyFrame, pool: pl.LazyFrame) -> pl.LazyFrame:
    found = pool.group_by("chemical_id", about="food_id").len()
    named = _named(found, foods).join(_chemical_names(pool), on="chemical_id")
    return named.sort(-pl.col("len").cast(pl.Int64), "about", "chemical_id")


def _chemicals(foods: pl.LazyFrame, pool: pl.LazyFrame) -> pl.LazyFrame:
    found = pool.group_by("chemical_id").len().join(_chemical_names(pool), on="chemical_id")
    return found.sort("len", "chemical_id", descending=True).rename({"chemical_id": "about"})


def _named(found: pl.LazyFrame, foods: pl.LazyFrame) -> pl.LazyFrame:
    names = foods.group_by(about="food_id").agg(food=pl.col("name").first())
    return found.join(names, on="about")


def _chemical_names(pool: pl.LazyFrame) -> pl.LazyFrame:
    """The word that sentences use most for each chemical."""
    uses = pool.group_by("chemical_id", "chemical").len().sort("len", "chemical")
    return uses.group_by("chemical_id").agg(pl.col("chemical").last())


#: The paper's own query.
PLAIN = Template("food", "litsense", "{food} contains", _names)
TEMPLATES = (
    PLAIN,
    Template("papers", "pubtator3", "{food} AND (contains OR content)", _search_terms),
    Template("food and part", "litsense", "{food} {part} contains", _with_parts),
    Template("food and chemical", "litsense", "{food} contains {chemical}", _with_chemicals),
    Template("chemical", "litsense", "foods that contain {chemical}", _chemicals),
)
