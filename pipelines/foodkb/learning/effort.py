"""What a batch costs an annotator, and an order of items that makes the most of it."""

import polars as pl

# Mean seconds an answer in the paper's own Label Studio exports.
NEW_SENTENCE, SAME_SENTENCE = 32.0, 6.6


def minutes(batch: pl.DataFrame) -> float:
    """For one annotator, who meets the items of a sentence one after another."""
    sentences = batch["sentence_id"].n_unique()
    return (sentences * NEW_SENTENCE + (batch.height - sentences) * SAME_SENTENCE) / 60


def by_worth(ranked: pl.DataFrame, most: int) -> pl.DataFrame:
    """Reorder items, given most wanted first, by their worth for each second of work.

    A sentence brings along as many of its best items, up to `most`, as raise that rate.
    """
    # Worth falls with rank alone, so that this serves any strategy.
    worth = (1 - pl.int_range(pl.len()) / pl.len()) ** 4
    place = pl.int_range(pl.len()).over("sentence_id")
    seconds = NEW_SENTENCE + SAME_SENTENCE * pl.col("place")
    rate = pl.when(pl.col("place") < most).then(pl.col("worth").cum_sum() / seconds).otherwise(0)
    return (
        ranked.with_columns(worth=worth, place=place)
        .with_columns(rate=rate.over("sentence_id"))
        .with_columns(
            rate=pl.when(pl.col("place") <= pl.col("rate").arg_max())
            .then(pl.col("rate").max())
            .otherwise(pl.col("worth") / SAME_SENTENCE)
            .over("sentence_id")
        )
        .sort("rate", descending=True, maintain_order=True)
        .drop("worth", "place", "rate")
    )
