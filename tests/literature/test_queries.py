from datetime import UTC, datetime, timedelta

import polars as pl

from foodkb.literature.hits import hit_table
from foodkb.literature.lexicon import read_foods, starter_lists
from foodkb.literature.queries import due_queries, possible_queries, within_budget
from foodkb.literature.tables import FOODS, QUERIES
from foodkb.relations.pairs import build_pairs
from foodkb.relations.schema import PAIR_COLUMNS
from tests.made_up_hits import hit

NOW = datetime(2030, 1, 1, tzinfo=UTC)
NO_POOL, NOTHING_ASKED = pl.LazyFrame(schema=PAIR_COLUMNS), QUERIES.schema().to_frame()
BOTH = ("litsense", "pubtator3")


def foods(*names):
    rows = [(f"NCBITaxon:{n}", name, None) for n, name in enumerate(names)]
    return pl.DataFrame(rows, FOODS.schema(), orient="row")


def due(listed, history=(), pool=NO_POOL, sources=("litsense",), rest_days=30):
    """Each entry of the history is a query, how many days ago it was asked, and its outcome."""
    known = possible_queries(listed, pool, NOTHING_ASKED, BOTH)
    rows = [
        known.filter(key=query.lower()).row(0, named=True)
        | {"query": query, "asked_at": NOW - timedelta(days), "pages": 1, "new_sentences": 0}
        | outcome
        for query, days, outcome in history
    ]
    asked = pl.DataFrame(rows, QUERIES.schema())
    return due_queries(possible_queries(listed, pool, asked, sources), asked, rest_days, NOW)


def plain(history, **options):
    """For three foods, from (name, days ago, error)."""
    asked = [(f"{name} contains", days, {"error": error}) for name, days, error in history]
    queries = due(foods("fig", "oat", "pea"), asked, **options)["query"]
    return queries.str.strip_suffix(" contains").to_list()


def test_each_common_and_scientific_name_is_asked_once():
    scientific = pl.Series(["Capsicum", "capsicum", None])
    listed = foods("chili", "paprika", "Chili").with_columns(scientific_name=scientific)
    assert due(listed)["query"].to_list() == [
        f"{name} contains" for name in ("chili", "paprika", "Capsicum")
    ]


def test_foodb_gives_1215_plain_queries(real_data):
    assert due(read_foods([real_data / "lexicon/Food.csv"])).height == 1215


def test_among_equals_the_least_recently_asked_goes_first():
    assert plain([("fig", 40, None), ("oat", 50, None)]) == ["pea", "oat", "fig"]


def test_an_answered_query_rests_whatever_its_letter_case():
    asked = [("Fig", 29, None), ("oat", 30, None), ("pea", 0, None)]
    assert plain(asked) == ["oat"]
    assert plain(asked, rest_days=0) == ["oat", "fig", "pea"]


def test_a_failed_query_stays_due_behind_the_untried():
    assert plain([("fig", 1, "status 502"), ("oat", 50, None)]) == ["pea", "fig", "oat"]


def test_the_budget_goes_to_the_kind_of_query_and_the_food_that_still_bring_sentences():
    all_foods, parts = starter_lists().values()
    listed = all_foods.filter(pl.col("name").is_in(["apple", "carrot"])).unique("name")
    listed = listed.with_columns(
        food_id=pl.col("name").replace({"apple": "NCBITaxon:3750", "carrot": "NCBITaxon:4039"}),
        scientific_name=pl.lit(None, pl.String),
    )
    hits = hit_table([hit("The apple and carrot skin and root: quercetin, carotene.")], "import")
    pool = build_pairs(hits, listed, parts)[0].lazy()
    dry = ["apple contains", "carrot contains", "foods that contain carotene"]

    def best_after(fruitful):
        tried = [*dry, "apple root contains", "carrot root contains", "apple contains carotene"]
        history = [(query, 1, {"new_sentences": 90 * (query == fruitful)}) for query in tried]
        return due(listed, history, pool)["query"][0]

    assert best_after("carrot root contains") == "carrot skin contains"
    assert best_after("apple root contains") == "apple skin contains"
    assert best_after("apple contains carotene") == "apple contains quercetin"
    assert best_after("foods that contain carotene") == "foods that contain quercetin"


def test_pubtator_is_asked_page_by_page_in_words_that_are_no_syntax():
    query = "Pepper Spice AND (contains OR content)"
    rest = due(foods('Pepper ("Spice")'), [(query, 1, {"pages": 3})], sources=["pubtator3"])
    assert rest.select("query", "page").rows() == [(query, 2), (query, 3)]


def test_each_source_gets_a_share_while_plain_queries_still_wait():
    waiting = due(foods(*(f"food {n}" for n in range(50))), sources=BOTH)
    assert within_budget(waiting, 20)["source"].value_counts(sort=True).rows() == [
        ("litsense", 18),
        ("pubtator3", 2),
    ]
