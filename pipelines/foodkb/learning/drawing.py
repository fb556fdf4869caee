"""Drawing a round's batch: random held-out items, and the training items a strategy wants."""

import math

import numpy as np
import polars as pl

from foodkb.learning.effort import by_worth
from foodkb.learning.selection import find_strategy
from foodkb.learning.splits import HELD_OUT, apart_from, assigned, hashed_split
from foodkb.params import BatchParams, Params
from foodkb.tables import ITEM_KEYS


def draw_batch(
    pool: pl.DataFrame, sent: pl.DataFrame, params: Params, number: int, *, cold: bool = False
) -> pl.DataFrame:
    """The batch of round `number`, with each item's `split` and the `reason` it was chosen.

    `pool` has the item keys and a `score`, null where there is none. `sent` has the keys, `split`
    and `label` of every item of an earlier batch. The order of the pool's rows does not matter.
    `cold` says that the scores are the pretrained model's.
    """
    rng = np.random.default_rng([params.seed, number])
    free = _with_splits(pool, sent, params).join(
        sent.filter(pl.col("label") != "pending"), on="item_id", how="anti"
    )
    free = free.sort("item_id")[rng.permutation(free.height)]
    usable = sent.filter(pl.col("label").is_in(["positive", "negative"]))
    sizes = {"val": params.splits.val_size, "test": params.splits.test_size}
    lacking = {split: size - usable.filter(split=split).height for split, size in sizes.items()}
    batch = free.clear().with_columns(reason=pl.lit(""))

    def add(wanted: pl.DataFrame, most: int) -> None:
        """Take from the front of `wanted`, within the batch's size and its limit per sentence."""
        nonlocal batch
        rank = pl.int_range(pl.len()).over("sentence_id")
        joined = pl.concat(
            [batch, wanted.join(batch, on="item_id", how="anti", maintain_order="left")]
        )
        room = min(params.batch.size, batch.height + max(most, 0))
        batch = joined.filter(rank < params.batch.per_sentence).head(room)

    def so_far(condition: pl.Expr) -> pl.DataFrame:
        return pl.concat(rows.filter(condition).select(*ITEM_KEYS) for rows in (sent, batch))

    def hold_out(room: int) -> None:
        allowed = apart_from(free, so_far(~HELD_OUT)).with_columns(reason=pl.lit("held out"))
        needs = {split: need - batch.filter(split=split).height for split, need in lacking.items()}
        # Validation and test take turns, so that either can use the room that the other leaves.
        queue = pl.concat(
            allowed.filter(split=split)
            .filter(pl.int_range(pl.len()).over("sentence_id") < params.batch.per_sentence)
            .join(batch, on="item_id", how="anti", maintain_order="left")
            .head(max(need, 0))
            .with_row_index("turn")
            for split, need in needs.items()
        )
        add(queue.sort("turn", maintain_order=True).drop("turn"), room)

    hold_out(math.floor(params.batch.size * params.splits.batch_share))
    trainable = apart_from(free.filter(~HELD_OUT), so_far(HELD_OUT))
    add(_ranked(trainable, params.batch, rng, cold), params.batch.size)
    if batch.height < params.batch.size:
        hold_out(params.batch.size)
    # Pairs of one sentence come together, and the order says nothing of scores or splits.
    return batch.sort("sentence_id", "relation_id", "item_id")


def cold_start_sample(items: pl.DataFrame, size: int, seed: int) -> pl.DataFrame:
    """Random items for the pretrained model to score, whatever order they come in."""
    return items.sort("item_id")[np.random.default_rng(seed).permutation(items.height)[:size]]


def with_choices(params: Params, size: int | None, strategy: str | None) -> Params:
    """The settings with one batch's own size and strategy. `NAME:ungrouped` turns grouping off."""
    chosen = strategy or params.batch.strategy
    name = chosen.removesuffix(":ungrouped")
    find_strategy(name)
    grouped = params.batch.grouped and name == chosen
    batch = {"size": size or params.batch.size, "strategy": name, "grouped": grouped}
    return params.model_copy(update={"batch": params.batch.model_copy(update=batch)})


def _with_splits(pool: pl.DataFrame, sent: pl.DataFrame, params: Params) -> pl.DataFrame:
    """An item keeps the split it was sent in; a new one goes with its paper."""
    papers = pool["paper_id"].unique()
    hashed = pl.Series([hashed_split(paper, params.splits) for paper in papers], dtype=pl.String)
    known = (sent, "item_id"), (assigned(sent, "paper_id"), "paper_id")
    return pool.with_columns(
        split=pl.coalesce(
            *(_look_up(key, rows[key], rows["split"]) for rows, key in known),
            _look_up("paper_id", papers, hashed),
        )
    )


def _look_up(column: str, keys: pl.Series, values: pl.Series) -> pl.Expr:
    return pl.col(column).replace_strict(keys, values, default=None, return_dtype=pl.String)


def _ranked(
    items: pl.DataFrame, batch: BatchParams, rng: np.random.Generator, cold: bool
) -> pl.DataFrame:
    """Scored items in the strategy's order, then the others in the random order they came in."""
    strategy = batch.strategy
    # Under `random`, having a score must not help an item.
    is_ranked = pl.col("score").is_not_null() & pl.lit(strategy != "random")
    scored = items.filter(is_ranked, (2 * pl.col("score") - 1).abs() <= batch.band)
    scores = scored["score"]
    if cold:
        # It ranks well but is far too sure, and a first batch of its toss-ups spoils that ranking.
        scores = (scores.rank() - 0.5) / len(scores)
        strategy = "stratified" if strategy == "uncertainty" else strategy
    scored = scored[find_strategy(strategy)(scores.to_numpy(), rng)]
    if batch.grouped:
        scored = by_worth(scored, batch.per_sentence)
    return pl.concat(
        [
            scored.with_columns(reason=pl.lit(strategy)),
            items.filter(~is_ranked).with_columns(reason=pl.lit("random")),
        ]
    )
