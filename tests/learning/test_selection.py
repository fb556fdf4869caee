import numpy as np
import polars as pl
import pytest

from foodkb.learning import effort
from foodkb.learning.binary import BINARY
from foodkb.learning.selection import STRATEGIES
from foodkb.learning.stopping import advise

RNG = np.random.default_rng(0)


def first(name, scores, count):
    scores = np.array(scores)
    return scores[STRATEGIES[name](scores, RNG)[:count]].tolist()


def test_likely_takes_the_highest_and_mix_two_of_them_for_each_uncertain_one():
    scores = [0.1, 0.52, 0.99, 0.45, 0.9, 0.95, 0.8, 0.02]
    assert first("likely", scores, 3) == [0.99, 0.95, 0.9]
    assert set(first("mix", scores, 6)) == {0.99, 0.95, 0.9, 0.8, 0.52, 0.45}


def test_stratified_draws_from_every_bin_however_rare():
    taken = first("stratified", [0.01] * 50 + [0.35, 0.55, 1.0], 4)
    assert sorted(taken) == [0.01, 0.35, 0.55, 1.0]


def test_a_further_item_of_a_sentence_costs_a_fifth_of_the_first():
    assert effort.minutes(pl.DataFrame({"sentence_id": list("aab")})) == pytest.approx(70.6 / 60)


def test_grouping_favours_sentences_with_several_wanted_items_and_leaves_their_unwanted_ones():
    ranked = pl.DataFrame({"sentence_id": [*"abbb", *map(str, range(95)), "b"]}).with_row_index()
    order = effort.by_worth(ranked, most=8)["index"].to_list()
    assert (order[:4], order[-1]) == ([1, 2, 3, 0], 99)
    assert sorted(order) == list(range(100))


@pytest.mark.parametrize(
    ("noises", "verdict"),
    [([2, 1, 1, 0.3], "helping"), ([0.2] * 4, "stopped"), ([2, 0.3], "unclear")],
)
def test_advice_says_when_labels_have_stopped_helping(noises, verdict):
    rng = np.random.default_rng(0)
    truth, ids = rng.random(300) < 0.4, np.arange(300).astype(str)
    val = pl.DataFrame({"item_id": ids, "sentence_id": ids}).with_columns(
        label=np.where(truth, "positive", "negative")
    )
    history = [
        (100 * number, val.with_columns(score=1 / (1 + np.exp(-(truth + rng.normal(0, sd, 300))))))
        for number, sd in enumerate(noises, 1)
    ]
    assert advise(BINARY, history, 0).verdict == verdict
