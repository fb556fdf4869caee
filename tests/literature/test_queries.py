from datetime import UTC, datetime, timedelta

import polars as pl

from foodkb.literature.lexicon import read_foods
from foodkb.literature.queries import due_queries
from foodkb.literature.tables import FOODS, QUERIES

NOW = datetime(2030, 1, 1, tzinfo=UTC)


def due(foods, asked, rest_days=30):
    """`asked` holds (name, days ago, error)."""
    rows = [(f"{name} contains", NOW - timedelta(days), 0, 0, error) for name, days, error in asked]
    queries = due_queries(foods, pl.DataFrame(rows, QUERIES.schema(), orient="row"), rest_days, NOW)
    return [query.removesuffix(" contains") for query in queries]


def foods(*names):
    return pl.DataFrame([("NCBITaxon:1", *pair) for pair in names], FOODS.schema(), orient="row")


THREE = foods(("fig", None), ("oat", None), ("pea", None))


def test_each_common_and_scientific_name_is_asked_once():
    listed = foods(("chili", "Capsicum"), ("paprika", "capsicum"), ("Chili", None))
    assert due(listed, []) == ["chili", "paprika", "Capsicum"]


def test_foodb_gives_1215_queries(real_data):
    assert len(due(read_foods([real_data / "lexicon/Food.csv"]), [])) == 1215


def test_the_least_recently_asked_goes_first():
    asked = [("fig", 90, None), ("fig", 40, None), ("oat", 50, None)]
    assert due(THREE, asked) == ["pea", "oat", "fig"]


def test_an_answered_query_rests_whatever_its_letter_case():
    asked = [("Fig", 29, None), ("oat", 30, None), ("pea", 0, None)]
    assert due(THREE, asked) == ["oat"]
    assert due(THREE, asked, rest_days=0) == ["oat", "fig", "pea"]


def test_a_failed_query_stays_due_behind_the_others():
    assert due(THREE, [("fig", 1, "status 502"), ("oat", 50, None)]) == ["pea", "oat", "fig"]
