"""Train, score, publish, evaluate and predict, with a tiny model."""

import polars as pl
import pytest

from foodkb.errors import FoodkbError
from foodkb.relations import model
from foodkb.steps.scores import promoted_id
from foodkb.tables import BATCHES, PROMOTIONS, SCORES
from tests.samples import hits_file, label_file, labelled, pair, set_params


@pytest.fixture
def add(foodkb, tmp_path):
    def add(kind, rows, *options):
        write = hits_file if kind == "hits" else label_file
        return foodkb("import", kind, write(tmp_path / f"{kind}.txt", rows), *options)

    return add


@pytest.fixture
def trained(foodkb, workspace, add):
    set_params(workspace, training={"epochs": 12, "learning_rate": 1e-2})
    add("labels", labelled(range(64)))
    add("labels", labelled(range(100, 160)), "--split", "val")
    return foodkb("train")


def test_round_ends_in_facts_and_a_tag_and_repeating_it_changes_nothing(
    foodkb, workspace, trained, add
):
    assert (trained["promoted"], trained["round"]) == (True, 1)
    add("hits", labelled(range(200, 210)))
    assert foodkb("score")["scored"] == 10
    assert foodkb("publish")["tag"] == "round-1"
    predicted = [fact for fact in foodkb("facts") if fact["tier"] == "predicted"]
    assert predicted
    assert all("is rich in" in fact["evidence"][0]["sentence"] for fact in predicted)
    status = foodkb("status")
    assert status["tiers"] == {"annotated": 62, "predicted": len(predicted)}
    assert status["model"]["val"]["n"] == 60

    version = workspace.head().sha
    assert not foodkb("train")["trained"]
    assert foodkb("score")["scored"] == 0
    assert foodkb("publish")["tag"] is None
    assert workspace.head().sha == version

    add("hits", labelled(range(208, 213)))
    assert foodkb("score")["scored"] == 3
    assert foodkb("publish")["round"] == 1


def test_worse_candidate_is_recorded_and_not_promoted(foodkb, workspace, trained, add):
    flipped = [
        row | {"label": "negative" if n % 2 == 0 else "positive"}
        for n, row in enumerate(labelled(range(64)))
    ]
    add("labels", flipped)
    assert foodkb("publish")["tag"] is None  # not before training has seen the labels
    result = foodkb("train")
    assert (result["trained"], result["promoted"]) == (True, False)
    assert promoted_id(workspace.head()) == trained["model_id"]
    assert workspace.head().read(PROMOTIONS)["promoted"].to_list() == [True, False]
    assert foodkb("publish")["tag"] == "round-1"


def test_model_is_never_measured_on_what_it_learnt(foodkb, trained, add):
    add("labels", labelled(range(10)) + labelled([300, 301]), "--split", "test")
    foodkb("score")
    foodkb("publish")
    assert foodkb("status")["model"]["test"]["n"] == 2


def test_trainer_that_fails_changes_nothing(foodkb, workspace, add, monkeypatch):
    def die(train, val, params, out):
        (out / "model.safetensors").write_text("half")
        raise MemoryError

    add("labels", labelled(range(4)))
    version = workspace.head().sha
    monkeypatch.setattr(model, "train", die)
    with pytest.raises(MemoryError):
        foodkb("train")
    assert workspace.head().sha == version


def test_labels_that_arrive_during_training_are_trained_on_next(foodkb, add, monkeypatch):
    add("labels", labelled(range(4)))
    with monkeypatch.context() as patch:
        train = model.train
        patch.setattr(model, "train", lambda *args: add("labels", labelled([9])) and train(*args))
        assert foodkb("train")["labels"] == 4
    assert foodkb("train")["labels"] == 5


@pytest.mark.usefixtures("studio")
def test_pretrained_scores_of_a_sample_choose_the_first_batch(foodkb, workspace, add):
    set_params(workspace, batch={"cold_start_sample": 12}, splits={"val_size": 0, "test_size": 0})
    add("hits", [pair(number) for number in range(30)])
    assert [foodkb("score")["scored"] for _ in range(2)] == [12, 0]
    foodkb("batch", "open", "--size", 5)
    assert not foodkb("train", "--when-due")["trained"]
    batch, scores = workspace.head().read(BATCHES), workspace.head().read(SCORES)
    assert batch.join(scores, on=["item_id", "score"]).height == 5
    assert batch.select("reason", "model_id").unique().rows() == [
        ("stratified", scores["model_id"][0])
    ]
    assert foodkb("publish")["predicted"] == 0


def test_evaluate_and_predict_leave_the_workspace_alone(foodkb, workspace, trained, tmp_path):
    version = workspace.head().sha
    rows = [*labelled([1, *range(400, 420)]), pair(430, "skip")]
    result = foodkb("evaluate", label_file(tmp_path / "test.csv", rows))
    assert (result["n"], result["not_judged"], result["overlap_with_training"]) == (21, 1, 1)
    assert result["intervals"]["f1"]["low"] <= result["f1"] <= result["intervals"]["f1"]["high"]
    assert result["auroc"] > 0.9

    unlabelled = [pair(500, note="=1+1"), pair(501, "negative", note="-3"), pair(500, note="again")]
    unlabelled[1].pop("label")
    source, out = label_file(tmp_path / "new.csv", unlabelled), tmp_path / "out.csv"
    out.write_text("old")
    foodkb("predict", source, "--out", out)
    written = pl.read_csv(out)
    assert written["note"].to_list() == ["'=1+1", "-3", "again"]
    assert written["probability"][0] == written["probability"][2]
    assert written["prediction"].to_list() == ["positive", "negative", "positive"]
    with pytest.raises(FoodkbError, match="would overwrite"):
        foodkb("predict", source, "--out", source)
    assert workspace.head().sha == version


def test_evaluate_without_a_model_says_what_to_do(foodkb, tmp_path):
    with pytest.raises(FoodkbError, match="foodkb train"):
        foodkb("evaluate", label_file(tmp_path / "test.csv", labelled([1])))
