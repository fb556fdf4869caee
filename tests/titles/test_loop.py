"""Titles through the steps that relations use."""

import json

import polars as pl
import pytest

from foodkb.errors import FoodkbError
from foodkb.steps.create import create_workspace
from foodkb.tables import LABELS
from foodkb.titles.screen import SCREEN
from tests.samples import set_params
from tests.titles.made_up import title, write


@pytest.fixture
def workspace(tmp_path):
    overrides = {"batch": {"size": 8}, "splits": {"val_size": 0, "test_size": 0}}
    return create_workspace(tmp_path / "titles", "titles", "paper", overrides)


def test_a_round_goes_from_import_to_export(foodkb, studio, annotators, tmp_path):
    titles = {row["text"]: row["spans"] for row in map(title, range(40))}
    (tmp_path / "titles.txt").write_text("\n".join(titles))
    assert foodkb("import", "titles", tmp_path / "titles.txt")["new_titles"] == 40
    batch = foodkb("batch", "open")
    for annotator in annotators[:2]:
        while task := annotator.next_task(batch):
            spans = json.dumps(titles[task["data"]["title"]])
            annotator.answer(task, None, result=SCREEN.write("positive", spans))
    assert foodkb("batch", "collect")["closed"]
    assert foodkb("train")["promoted"]
    assert foodkb("score")["scored"] == 32
    assert foodkb("publish")["tag"] == "round-1"

    foodkb("export", "parquet", "--out", tmp_path / "out")
    rows = pl.read_parquet(tmp_path / "out/titles.parquet")
    assert rows["tier"].value_counts(sort=True).rows() == [("predicted", 32), ("annotated", 8)]
    assert sum(titles[text] == spans for text, spans in rows["title", "spans"].rows()) > 30
    assert foodkb("status")["labels"]["positive"] == 8
    foodkb("report", "--out", tmp_path / "report.html")
    assert "Round 1 is over" in (tmp_path / "report.html").read_text()


def test_imported_spans_serve_evaluate_predict_simulate_and_the_study(foodkb, tmp_path):
    for split, numbers in {"train": range(40), "val": range(40, 50), "test": range(50, 60)}.items():
        file = write(tmp_path / f"{split}.jsonl", map(title, numbers))
        foodkb("import", "labels", file, "--split", split)
    assert "validation F1" in foodkb("train")["summary"]
    assert foodkb("evaluate", file)["f1"] == 1

    (tmp_path / "new.txt").write_text("Yield of rye in 🌾 Wales\n")
    foodkb("predict", tmp_path / "new.txt", "--out", tmp_path / "tagged.jsonl")
    assert json.loads((tmp_path / "tagged.jsonl").read_text())["research_objects"] == ["rye"]

    simulation = foodkb("simulate", "--seeds", 1, "--rounds", 2, "--out", tmp_path / "simulation")
    assert {row["strategy"] for row in simulation["rounds"]} == {"uncertainty", "random"}
    study = foodkb("study", "--rounds", 2, "--out", tmp_path / "study")
    methods = {row["method"] for row in study["rounds"]}
    assert methods == {"CRF, active", "CRF, random", "HMM", "rules"}
    assert len(list((tmp_path / "study").glob("*.svg"))) == 5


def test_steps_about_foods_are_refused(foodkb, tmp_path):
    for words in (["harvest"], ["facts"], ["export", "kgx", "--out", tmp_path / "kgx"]):
        with pytest.raises(FoodkbError, match="titles"):
            foodkb(*words)


def test_a_label_or_a_setting_that_is_changed_back_comes_back(foodkb, workspace, tmp_path):
    for spans in ([[0, 5]], [[9, 14]], [[0, 5]]):
        foodkb("import", "labels", write(tmp_path / "l.jsonl", [title(0) | {"spans": spans}]))
        assert json.loads(workspace.head().read(LABELS)["detail"].item()) == spans
    models = []
    for window in (2, 3, 2):
        set_params(workspace, model={"window": window})
        models.append(foodkb("train")["model_id"])
    assert foodkb("status")["model"]["model_id"] == models[0] != models[1]
    assert not foodkb("train")["trained"]


def test_papers_that_share_a_title_keep_their_ids(foodkb, tmp_path):
    (tmp_path / "titles.csv").write_text("id,title\np1,Soil notes\np2,Soil notes\n,Oat rot\n")
    for new in (2, 0):
        assert foodkb("import", "titles", tmp_path / "titles.csv")["new_titles"] == new
    foodkb("export", "csv", "--out", tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv")["id"].to_list() == ["p1", "p2", None]
