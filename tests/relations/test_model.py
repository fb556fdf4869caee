import json
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from safetensors.numpy import load_file

from foodkb.errors import FoodkbError
from foodkb.relations import model
from foodkb.relations.model import entailment
from foodkb.relations.model.calibration import Calibration, calibrate, probabilities
from tests import tiny_model
from tests.tiny_model import LABELLED, frame, pair, settings

NONE = LABELLED.clear()
QUICK = {"epochs": 1, "batch_size": 16, "learning_rate": 1e-3}
THOROUGH = {"epochs": 30, "batch_size": 12, "learning_rate": 5e-3}


def as_array(scorer):
    return lambda items: scorer(items)["score"].to_numpy()


def load(folder):
    return as_array(model.load(folder))


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return tiny_model.build(tmp_path_factory.mktemp("base"))


@pytest.fixture(scope="module")
def bases(base, tmp_path_factory):
    return {
        "default": base,
        "fast": base,
        "paper": tiny_model.build_bert(tmp_path_factory.mktemp("bert")),
    }


@pytest.fixture(scope="module", params=["default", "fast", "paper"])
def preset(request):
    return request.param


@pytest.fixture(scope="module")
def trained(preset, bases, tmp_path_factory):
    out = tmp_path_factory.mktemp("trained")
    model.train(LABELLED, NONE, settings(bases[preset], preset, **THOROUGH), out)
    return out


@pytest.fixture(scope="module")
def scorer(trained):
    return load(trained)


def test_a_stored_model_has_learnt_its_labels(scorer):
    judged = LABELLED.filter(pl.col("label") != "skip")
    scores = scorer(judged)
    assert scores.dtype == np.float32
    assert ((scores > 0.5) == (judged["label"] == "positive").to_numpy()).all()


def test_a_score_depends_on_neither_neighbours_nor_order(scorer):
    together = scorer(LABELLED)
    assert scorer(LABELLED.reverse())[::-1] == pytest.approx(together, abs=1e-4)
    assert [scorer(LABELLED[row])[0] for row in range(6)] == pytest.approx(together[:6], abs=1e-4)


def test_a_pool_is_scored_in_chunks_to_the_same_result(scorer, monkeypatch):
    whole = scorer(LABELLED)
    monkeypatch.setattr(model, "CHUNK", 5)
    assert scorer(LABELLED) == pytest.approx(whole, abs=1e-4)


ODD = frame(
    pair("", "apple", "iron"),
    pair("Neither name is here.", "apple", "iron", part="skin"),
    pair("[CLS] apple [SEP] iron [PAD] \x00 🍎", "apple", "iron"),
    pair("apple " + "and so on " * 900 + "iron", "apple", "iron"),
    pair("x" * 3000, "x" * 2000, "x" * 2999),
    pair("Grapefruit has iron.", "Grapefruit", "iron", part="fruit"),
    pair("Apple has iron.", "", ""),
)


def test_odd_pairs_and_no_pairs_can_be_scored(scorer, base):
    for score in (scorer, as_array(model.pretrained(settings(base)))):
        assert ((score(ODD) > 0) & (score(ODD) < 1)).all()
        assert score(ODD.clear()).shape == (0,)


def test_odd_pairs_can_be_learnt_from(preset, bases, tmp_path):
    rows = pl.concat([ODD, LABELLED.head(2)])
    figures = model.train(rows, rows, settings(bases[preset], preset, **QUICK), tmp_path)
    assert np.isfinite(figures["loss_by_epoch"]).all()


def test_training_repeats_with_its_seed_only(preset, bases, tmp_path):
    def run(name, seed):
        params = settings(bases[preset], preset, **QUICK).model_copy(update={"seed": seed})
        figures = model.train(LABELLED, LABELLED, params, tmp_path / name)
        return json.dumps(figures), {f.name: f.read_bytes() for f in (tmp_path / name).iterdir()}

    assert run("first", 0) == run("again", 0) != run("other", 1)


def test_the_folder_is_safetensors_and_json_and_can_be_moved(trained, scorer, tmp_path):
    assert {file.suffix for file in trained.iterdir()} == {".safetensors", ".json"}
    moved = load(shutil.copytree(trained, tmp_path / "moved"))
    shutil.rmtree(tmp_path / "moved")
    assert (moved(LABELLED) == scorer(LABELLED)).all()


@pytest.mark.parametrize("pattern", ["model.json", "*.safetensors"])
def test_a_damaged_folder_says_what_to_do(trained, tmp_path, pattern):
    folder = shutil.copytree(trained, tmp_path / "damaged")
    next(folder.glob(pattern)).write_text("{")
    with pytest.raises(FoodkbError, match="dvc pull"):
        load(folder)


def test_only_adapters_are_stored(base, tmp_path):
    model.train(LABELLED, NONE, settings(base, **QUICK), tmp_path)
    stored = load_file(tmp_path / "adapters.safetensors")
    assert {name.rpartition(".")[2] for name in stored} == {"up", "down"}


def test_a_wrongly_tagged_entity_learns_to_score_low(base, tmp_path):
    def skipped_scores(learn):
        model.train(LABELLED, NONE, settings(base, **THOROUGH, skips_as_negatives=learn), tmp_path)
        return load(tmp_path)(LABELLED.filter(label="skip"))

    assert skipped_scores(True).max() < 0.5 < skipped_scores(False).max()


def test_calibration_on_validation_is_stored_with_the_model(base, tmp_path):
    val = pl.concat([LABELLED.filter(label="positive")] * 20 + [LABELLED])
    share = (val["label"] == "positive").mean()
    for calibrated in (False, True):
        model.train(LABELLED, val, settings(base, **QUICK, calibrate=calibrated), tmp_path)
        assert (abs(load(tmp_path)(val).mean() - share) < 0.05) == calibrated


def test_a_first_pass_spares_the_large_model_the_clear_negatives(base, tmp_path, monkeypatch):
    params = settings(base, first_pass={"base": str(base), "revision": None}, **THOROUGH)
    model.train(LABELLED, LABELLED, params, tmp_path / "little validation")
    assert not (tmp_path / "little validation/first-pass").exists()

    model.train(LABELLED, pl.concat([LABELLED] * 3), params, tmp_path)
    read, marked = [], entailment.marked
    monkeypatch.setattr(entailment, "marked", lambda p, v: read.extend(p["label"]) or marked(p, v))
    assert ((load(tmp_path)(LABELLED) > 0.5) == (LABELLED["label"] == "positive").to_numpy()).all()
    assert read == ["positive"] * 12
    assert load(tmp_path)(LABELLED.filter(label="negative")).max() < 0.1


def test_calibration_finds_a_known_slope_and_offset():
    random = np.random.default_rng(0)
    logits = random.normal(0, 4, 20_000).astype(np.float32)
    found = calibrate(logits, random.random(len(logits)) < probabilities(logits / 2 - 1))
    assert (found.slope, found.offset) == pytest.approx((0.5, -1), abs=0.06)


@pytest.mark.parametrize("positive", [[], [True, True], [False, False]])
def test_calibration_needs_both_classes(positive):
    assert calibrate(np.ones(len(positive), np.float32), np.array(positive, bool)) == Calibration()


@pytest.mark.parametrize("positive", [[False, True], [True, False]])
def test_two_labels_neither_reverse_the_ranking_nor_make_the_model_certain(positive):
    found = calibrate(np.array([-1, 1], np.float32), np.array(positive))
    assert 0.5 < found.slope < 1.5


def test_the_papers_grid_keeps_the_setting_that_is_most_precise_on_validation(bases, tmp_path):
    grid = settings(bases["paper"], "paper").training.grid()
    assert len(set(grid)) == 8
    params = settings(bases["paper"], "paper", **THOROUGH | {"learning_rate": [1e-9, 5e-3, 1e-8]})
    figures = model.train(LABELLED, LABELLED, params, tmp_path)
    assert len(figures["grid"]) == 3
    assert (figures["learning_rate"], figures["val_precision"]) == (5e-3, 1.0)
    assert load(tmp_path)(LABELLED.filter(label="positive")).min() > 0.6


def test_the_papers_model_cannot_score_before_it_is_trained(bases):
    assert model.pretrained(settings(bases["paper"], "paper")) is None


def test_a_model_that_cannot_be_fetched_gives_cause_and_cure(preset, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(FoodkbError, match=r"nobody/nothing could not be loaded .* name a folder"):
        model.train(LABELLED, NONE, settings("nobody/nothing", preset), tmp_path)


def test_a_cached_revision_loads_with_no_network(base, monkeypatch, tmp_path):
    params = settings("somebody/tiny", **QUICK)
    cached = tmp_path / "hub/models--somebody--tiny/snapshots" / params.model.revision
    shutil.copytree(base, cached)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("used the network"))
    model.train(LABELLED, NONE, params, tmp_path / "out")
    assert len(load(tmp_path / "out")(LABELLED)) == len(LABELLED)


def test_a_missing_incomplete_or_unfit_base_folder_is_named(bases, tmp_path):
    for folder, fault in [
        (tmp_path / "gone", "does not exist"),
        (tmp_path, "lacks config.json"),
        (bases["paper"], "not a DeBERTa-v3 entailment model"),
    ]:
        with pytest.raises(FoodkbError, match=fault):
            model.pretrained(settings(folder))


def test_the_model_imports_no_service_and_not_transformers():
    script = "import sys, foodkb.relations.model; print(*{m.split('.')[0] for m in sys.modules})"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "torch" in imported
    heavy = {"airflow", "dvc", "great_expectations", "label_studio_sdk", "transformers"}
    assert heavy.isdisjoint(imported)
