import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foodkb.learning.drawing import draw_batch
from foodkb.learning.selection import STRATEGIES
from foodkb.learning.splits import HELD_OUT, apart_from
from foodkb.params import parse_params, preset_text
from foodkb.tables import ITEM_KEYS

NOTHING_SENT = pl.DataFrame(schema={**ITEM_KEYS, "split": pl.String, "label": pl.String})
NO_HELD_OUT = {"val_size": 0, "test_size": 0}


def params(**overrides):
    return parse_params(preset_text("default", overrides))


def pool(count, per_sentence=1, relations=10**9, seed=0):
    rng = np.random.default_rng(seed)
    sentences = [str(number // per_sentence) for number in range(count)]
    return pl.DataFrame(
        {
            "item_id": [f"item{number}" for number in range(count)],
            "paper_id": sentences,
            "sentence_id": sentences,
            "relation_id": rng.integers(relations, size=count).astype(str),
            "score": rng.random(count),
        }
    )


def rounds(items, settings, most=50):
    """Each round's batch, with the pool reordered between rounds and every item labelled."""
    sent = NOTHING_SENT
    for number in range(1, most + 1):
        batch = draw_batch(
            items.sample(fraction=1, shuffle=True, seed=number), sent, settings, number
        )
        if batch.is_empty():
            return
        yield batch
        sent = pl.concat([sent, batch.select(*ITEM_KEYS, "split", label=pl.lit("positive"))])


@pytest.mark.parametrize("splits", [{}, NO_HELD_OUT])
def test_ten_items_give_four_four_two(splits):
    batches = list(rounds(pool(10), params(batch={"size": 4}, splits=splits)))
    assert [batch.height for batch in batches] == [4, 4, 2]
    assert pl.concat(batches)["item_id"].n_unique() == 10


def test_uncertainty_takes_the_scores_nearest_a_half():
    items = pool(50)
    batch = draw_batch(items, NOTHING_SENT, params(batch={"size": 5}, splits=NO_HELD_OUT), 1)
    assert set(batch["item_id"]) == set(items.sort((pl.col("score") - 0.5).abs())["item_id"][:5])


def test_without_scores_selection_is_random_and_says_so():
    items = pool(50).with_columns(score=pl.lit(None, pl.Float32))
    settings = params(batch={"size": 5}, splits=NO_HELD_OUT)
    first, second = (draw_batch(items, NOTHING_SENT, settings, number) for number in (1, 2))
    assert set(first["reason"]) == {"random"}
    assert set(first["item_id"]) != set(second["item_id"])


def test_sentence_with_eighty_pairs_does_not_flood_a_batch():
    flood = pool(80, per_sentence=80).with_columns(score=0.5, item_id="f" + pl.col("item_id"))
    batch = draw_batch(
        pl.concat([flood, pool(300)[1:]]), NOTHING_SENT, params(splits=NO_HELD_OUT), 1
    )
    assert (batch.height, batch.filter(sentence_id="0").height) == (100, 8)


def test_held_out_items_take_their_share_until_the_splits_are_full_whatever_the_scores():
    items, settings = pool(2000), params(splits={"val_size": 50, "test_size": 30})
    batches = list(rounds(items, settings, most=4))
    counts = [tuple(batch.filter(split=s).height for s in ("val", "test")) for batch in batches]
    assert counts == [(20, 20), (30, 10), (0, 0), (0, 0)]
    rescored = next(rounds(items.with_columns(score=pl.col("score") ** 4), settings))
    assert rescored.filter(HELD_OUT)["item_id"].equals(batches[0].filter(HELD_OUT)["item_id"])


@settings(max_examples=15, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 99),
    per_sentence=st.integers(1, 12),
    relations=st.integers(5, 300),
    strategy=st.sampled_from(sorted(STRATEGIES)),
)
def test_nothing_is_drawn_twice_or_shared_with_held_out(seed, per_sentence, relations, strategy):
    items = pool(150, per_sentence, relations, seed)
    chosen = params(batch={"size": 30, "strategy": strategy}, splits={"val_size": 12})
    batches = list(rounds(items, chosen))
    sent = pl.concat(batches)
    assert sent["item_id"].is_unique().all()
    assert apart_from(sent.filter(~HELD_OUT), sent.filter(HELD_OUT)).equals(sent.filter(~HELD_OUT))
    assert sent.filter(split="val").height <= 12
    assert batches[0].equals(draw_batch(items, NOTHING_SENT, chosen, 1))


@pytest.mark.parametrize("name", STRATEGIES)
@pytest.mark.parametrize("count", [0, 1, 37])
def test_every_strategy_orders_the_whole_pool_repeatably(name, count):
    scores = np.random.default_rng(0).random(count).round(1)
    first, second = (STRATEGIES[name](scores, np.random.default_rng(1)) for _ in range(2))
    assert sorted(first) == list(range(count))
    assert list(first) == list(second)


def test_the_first_batch_spreads_over_an_overconfident_pretrained_models_ranks():
    pool = pl.DataFrame({key: [f"{n:03}" for n in range(100)] for key in ITEM_KEYS})
    pool = pool.with_columns(score=0.9 + pl.int_range(100) / 1000)
    sizes = {"batch": {"size": 10, "grouped": False}, "splits": {"val_size": 0, "test_size": 0}}
    sent = pool.clear().with_columns(split=pl.lit(""), label=pl.lit(""))
    batch = draw_batch(pool, sent, parse_params(preset_text("default", sizes)), 1, cold=True)
    assert sorted(name[1] for name in batch["item_id"]) == list("0123456789")
    assert set(batch["reason"]) == {"stratified"}
