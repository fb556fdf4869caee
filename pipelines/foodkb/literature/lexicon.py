"""The lists of foods and of food parts: the starter lists, and users' own."""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from foodkb.errors import FoodkbError
from foodkb.literature.tables import FOODS, PARTS
from foodkb.userfiles import MISSING, Headers, Row, number_id, read_table

STARTER_FOODS = Path(__file__).with_name("starter") / "foods.tsv"
STARTER_PARTS = Path(__file__).with_name("starter") / "parts.tsv"

TAXON_HEADERS = ("ncbi_taxonomy_id", "taxonomy_id", "taxon_id", "taxon", "taxid")
FOOD_HEADERS: Headers = {
    "name": ("food", "food_name", "common_name"),
    "scientific_name": ("name_scientific",),
    "food_id": TAXON_HEADERS,
}
PART_HEADERS: Headers = {
    "part": ("parts", "food_part", "name"),
    "synonyms": ("food_part_synonyms",),
}


def starter_lists() -> dict[str, pl.DataFrame]:
    """A new workspace's lists, by table name."""
    return {FOODS.name: read_foods([STARTER_FOODS]), PARTS.name: read_parts([STARTER_PARTS])}


def read_foods(paths: Sequence[Path]) -> pl.DataFrame:
    """The foods that have a taxon, in an order that does not depend on the files'."""
    return read_all_foods(paths).drop_nulls("food_id")


def read_all_foods(paths: Sequence[Path]) -> pl.DataFrame:
    """Also the foods without a taxon, such as FooDB's dishes, whose food_id is null."""
    foods = []
    for path in paths:
        table = read_table(path, FOOD_HEADERS)
        table.require("name", "food_id")
        rows = table.parse(_food)
        if not any(food_id for food_id, _, _ in rows):
            raise FoodkbError(f"No food in {path} has a taxon: add their NCBI Taxonomy ids.")
        foods += rows
    return pl.DataFrame(foods, FOODS.schema(), orient="row").unique().sort(pl.all())


def read_parts(paths: Sequence[Path]) -> pl.DataFrame:
    """Each part with its words: its own name, its synonyms and their regular plurals."""
    parts = [part for path in paths for part in _part_table(path)]
    # A word means one part. A name comes before a synonym, and a synonym before a plural.
    meanings = [
        *((name, name) for name, _ in parts),
        *((name, word) for name, synonyms in parts for word in synonyms),
        *((name, plural(name)) for name, _ in parts),
        *((name, plural(word)) for name, synonyms in parts for word in synonyms),
    ]
    words = pl.DataFrame(meanings, PARTS.schema(), orient="row")
    return words.unique("word", keep="first").sort(pl.all())


def food_id(text: str) -> str:
    prefix = r"ncbi[\s_]*(?:taxon|taxonomy|:txid)|txid"
    return f"NCBITaxon:{number_id(text, 'taxon id', prefix)}"


def fold(text: str) -> str:
    """The text with each run of white space as one space, and none at its ends."""
    return " ".join(text.split())


def plural(word: str) -> str:
    """By the rules of English, so "leaves" and "berries" but not "calyces"."""
    for ending, plural_ending in ((r"(?<=[^aeiou])y$", "ies"), (r"(?<=ea|.l)f$", "ves")):
        if re.search(ending, word):
            return re.sub(ending, plural_ending, word)
    return word + ("es" if re.search(r"(s|x|z|ch|sh|[am]to)$", word) else "s")


def _food(row: Row) -> tuple[str | None, str, str | None]:
    taxon, scientific_name = row.optional("food_id"), fold(row.optional("scientific_name"))
    return food_id(taxon) if taxon else None, fold(row.required("name")), scientific_name or None


def _part_table(path: Path) -> list[tuple[str, list[str]]]:
    table = read_table(path, PART_HEADERS, bare_list="part")
    table.require("part")
    return table.parse(_part)


def _part(row: Row) -> tuple[str, list[str]]:
    if re.search(r"[\t,;]", row.required("part")) or not re.search(r"\w", row["part"]):
        raise ValueError("give one part a row, and any synonyms under a header part, synonyms")
    synonyms = (fold(word).lower() for word in re.split(r"[,;|]", row["synonyms"]))
    return fold(row["part"]).lower(), [word for word in synonyms if word not in MISSING]
