"""Every way in to a published knowledge base: search, the API, exports and cards."""

import json
import shutil
import subprocess
import sys

import polars as pl
import pytest
from markdown_it import MarkdownIt
from typer.testing import CliRunner

import foodkb as package
from foodkb.cli import app
from foodkb.errors import FoodkbError
from foodkb.workspace.repository import Workspace
from tests.knowledge import two_rounds
from tests.knowledge.two_rounds import AWKWARD, PREDICTED


@pytest.fixture(scope="module")
def workspace(_new_workspace, tmp_path_factory):
    """One for all these tests, as none of them changes it."""
    folder = tmp_path_factory.mktemp("two-rounds")
    return two_rounds.run(Workspace(shutil.copytree(_new_workspace, folder / "kb")), folder)


def printed(workspace, *words):
    return CliRunner().invoke(app, ["-C", str(workspace.root), *words]).stdout.splitlines()


def test_facts_are_found_by_any_name_or_id(foodkb):
    (fact,) = foodkb("facts", "--chemical", "allicin")
    assert (fact["food"], fact["food_id"], fact["part"]) == ("garlic", "NCBITaxon:4682", None)
    assert foodkb("facts", "--chemical", "mesh:D000002") == [fact]
    for name in ("GARLIC", "allium  sativum", "4682", "ncbitaxon:4682"):
        assert foodkb("facts", "--food", name, "--limit", 1) == [fact]
    assert foodkb("facts", "--food", "apple", "--chemical", "allicin") == []
    assert [fact["tier"] for fact in foodkb("facts")] == ["annotated"] * 21 + ["predicted"]


def test_evidence_carries_the_label_or_the_score_with_the_models_round(foodkb):
    (fact,) = foodkb("facts", "--chemical", "allicin")
    grounds = [(e["label"], e["score"], e["model_id"], e["model_round"]) for e in fact["evidence"]]
    assert grounds == [("positive", None, None, None)] * 2 + [(None, 0.75, "m2", 2)]
    assert {pair["pmid"] for pair in fact["evidence"]} == {1, 2, 900_000_002}
    assert fact["evidence"][2]["food_spans"] == [{"start": 5, "end": 11}]


def test_one_fact_reads_as_one_with_its_tier_and_grounds(workspace):
    heading, sentence, count = printed(workspace, "facts", "--chemical", "D000007")
    assert heading == f"potato contains {AWKWARD}  (predicted, confidence 0.68)"
    assert "(scored 0.75 by the model of round 2)" in sentence
    assert count == "1 fact."


def test_each_round_lists_the_facts_gained_and_lost(foodkb, workspace):
    first = {(row["change"], row["food"]) for row in foodkb("changes", "--round", 1)}
    assert first == {("gained", "apple"), ("gained", "garlic")}
    *_, lost, summary = printed(workspace, "changes")
    assert lost.startswith("lost   apple contains chemical0")
    assert summary == "21 facts gained and 1 lost since round 1."


def test_the_api_gives_data_frames_for_any_round(workspace):
    first, now = package.load(workspace.root, round=1), package.load(str(workspace.root))
    assert (first.rounds, now.rounds) == ([1], [1, 2])
    assert (first.facts().height, now.facts().height) == (2, 22)
    assert first.facts("garlic")["fact_id"].equals(now.facts(chemical="allicin")["fact_id"])
    assert (first.evidence("garlic").height, now.evidence(chemical="allicin").height) == (2, 3)
    assert now.changes().filter(change="lost")["chemical"].to_list() == ["chemical0"]
    assert first.labels()["label"].to_list() == ["positive"] * 3
    with pytest.raises(FoodkbError, match="no round 3: choose from 1 to 2"):
        package.load(workspace.root, round=3)


def test_importing_foodkb_and_its_commands_loads_no_large_library():
    code = "import foodkb.cli, sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"polars", "pydantic", "psycopg2", "httpx", "jinja2"}.isdisjoint(loaded)


def test_csv_is_safe_in_a_spreadsheet_and_parquet_is_exact(foodkb, tmp_path):
    for form in ("csv", "parquet"):
        foodkb("export", form, "--out", tmp_path / "new/kb")
    facts = pl.read_csv(tmp_path / "new/kb/facts.csv")
    assert facts["chemical"][-1] == f"'{AWKWARD}"
    assert sorted(facts["publications"][0].split("|")) == ["PMID:1", "PMID:900000002"]
    assert pl.read_parquet(tmp_path / "new/kb/facts.parquet")["chemical"][-1] == AWKWARD
    evidence = pl.read_csv(tmp_path / "new/kb/evidence.csv").row(-1, named=True)
    assert evidence["sentence"] == PREDICTED["sentence"]
    assert json.loads(evidence["food_spans"]) == [{"start": 4, "end": 10}]

    foodkb("export", "csv", "--out", tmp_path / "first.csv", "--round", 1)
    assert pl.read_csv(tmp_path / "first.csv")["food"].to_list() == ["garlic", "apple"]


def test_kgx_tells_the_tiers_apart_and_has_a_node_for_each_end(foodkb, tmp_path):
    foodkb("export", "kgx", "--out", tmp_path)
    nodes, edges = (pl.read_ndjson(tmp_path / f"{name}.jsonl") for name in ("nodes", "edges"))
    assert sorted(nodes["id"]) == sorted({*edges["subject"], *edges["object"]})
    told = edges.drop("id", "category", "primary_knowledge_source", "has_confidence_score")
    assert told.row(-1) == (
        *("NCBITaxon:4113", "biolink:has_part", "MESH:D000007"),
        *("prediction", "text_mining_agent", ["PMID:900000007"], None),
    )
    assert told.row(0)[3:5] == ("knowledge_assertion", "manual_agent")


def test_an_export_to_the_wrong_place_is_refused(foodkb, workspace, tmp_path):
    for form, out, cause in (
        ("parquet", workspace.root / "data/facts.parquet", "workspace's own data"),
        ("parquet", tmp_path / "facts.csv", r"a \.parquet file"),
        ("kgx", tmp_path / "graph.tsv", "name a folder"),
    ):
        with pytest.raises(FoodkbError, match=cause):
            foodkb("export", form, "--out", out)
    assert not any(tmp_path.iterdir())


def test_cards_give_their_own_rounds_figures(foodkb):
    def card(kind, number):
        return foodkb("card", kind, "--round", number)["card"]

    assert "| annotated | 2 |" in card("dataset", 1)
    assert "No model has been promoted" in card("model", 1)
    assert "| predicted | 1 | only pairs that the model scored 0.750" in card("dataset", 2)
    assert "Lost since round 1: 1" in card("dataset", 2)
    assert "| val | 40 | f1 | 1.000 | 1.000 to 1.000 |" in card("model", 2)


def test_a_name_stays_text_in_a_card(workspace, monkeypatch):
    # The card lists the first twenty, and the awkward name is the last of 21.
    changes = package.load(workspace.root).changes().reverse()
    monkeypatch.setattr("foodkb.steps.editions.Edition.changes", lambda _: changes)
    tokens = MarkdownIt().enable("table").parse(package.load(workspace.root).card())
    cells = [[(part.type, part.content) for part in token.children or ()] for token in tokens]
    assert [("text", AWKWARD)] in cells
