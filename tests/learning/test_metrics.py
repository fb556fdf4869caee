import numpy as np
import polars as pl
import pytest
from sklearn import metrics as reference

from foodkb.learning.binary import BINARY
from foodkb.learning.promotion import judge


def items(truth, scores):
    return pl.DataFrame(
        {
            "label": np.where(truth, "positive", "negative"),
            "score": scores,
            "sentence_id": [str(number) for number in range(len(truth))],
            "item_id": range(len(truth)),
        }
    )


@pytest.mark.parametrize("seed", range(5))
def test_metrics_equal_scikit_learns_with_ties_and_weights(seed):
    rng = np.random.default_rng(seed)
    truth, scores = rng.random(60) < 0.4, rng.random(60).round(1)
    weights = rng.integers(0, 3, (1, 60))
    ours = BINARY.weighted(items(truth, scores), weights)
    del ours["ece"]
    said, weighted = scores >= 0.5, {"sample_weight": weights[0]}
    assert {name: value[0] for name, value in ours.items()} == pytest.approx(
        {
            "precision": reference.precision_score(truth, said, **weighted),
            "recall": reference.recall_score(truth, said, **weighted),
            "f1": reference.f1_score(truth, said, **weighted),
            "accuracy": reference.accuracy_score(truth, said, **weighted),
            "specificity": reference.recall_score(~truth, ~said, **weighted),
            "auroc": reference.roc_auc_score(truth, scores, **weighted),
            "aucpr": reference.average_precision_score(truth, scores, **weighted),
        }
    )


def test_calibration_error_is_the_mean_gap_over_ten_bins():
    rows = items([True, False, True, True], [0.92, 0.98, 0.25, 0.25])
    assert BINARY.point(rows)["ece"] == pytest.approx((abs(0.95 - 0.5) + abs(0.25 - 1)) / 2)


def test_undefined_metrics_are_none():
    result = BINARY.measure(items([False, False], [0.1, 0.2]), seed=0)
    assert (result["auroc"], result["recall"], result["accuracy"]) == (None, None, 1)
    assert "auroc" not in result["intervals"]


def test_repeating_a_sentences_pairs_does_not_narrow_the_interval():
    rng = np.random.default_rng(0)
    once = items(rng.random(40) < 0.5, rng.random(40))
    assert (
        BINARY.measure(pl.concat([once] * 5), 0)["intervals"]
        == BINARY.measure(once, 0)["intervals"]
    )


@pytest.mark.parametrize(
    ("noise", "promoted"),
    [(0.1, True), (0.4, True), (3.0, False)],
    ids=["better", "alike", "worse"],
)
def test_candidate_loses_only_when_shown_worse(noise, promoted):
    rng = np.random.default_rng(1)
    truth = rng.random(200) < 0.4
    scores = [1 / (1 + np.exp(-1.0 * truth - rng.normal(0, sd, 200))) for sd in (noise, 0.4)]
    assert judge(BINARY, *(items(truth, own) for own in scores), seed=0).promoted == promoted


def test_first_model_and_one_that_cannot_be_compared_are_promoted():
    assert judge(BINARY, items([True, False], [0.1, 0.9]), None, seed=0).promoted
    assert judge(BINARY, items([False] * 2, [0.9, 0.9]), items([False] * 2, [0.1, 0.2]), 0).promoted
