"""From answers to labels."""

import polars as pl

ANNOTATORS = 2  # who must agree


def latest(answers: pl.DataFrame) -> pl.DataFrame:
    """Each annotator's last counted answer to each item."""
    return (
        answers.filter(pl.col("status").is_in(["given", "finished"]))
        .sort("answered_at", maintain_order=True)
        .unique(["item_id", "annotator"], keep="last", maintain_order=True)
    )


def consensus(items: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """The items, each with its `label` and the number of `annotators` who judged it.

    A label takes two annotators who agree and who are more than half of those who answered.
    An imported finished label needs no second opinion, and the last one imported stands.
    """
    annotators, agreeing = pl.col("annotators"), pl.col("agreeing")
    votes = (
        latest(answers.filter(status="given"))
        .group_by("item_id", "choice")
        .len("votes")
        .group_by("item_id")
        .agg(
            pl.col("choice").sort_by("votes").last(),
            annotators=pl.col("votes").sum(),
            agreeing=pl.col("votes").max(),
        )
    )
    finished = (
        answers.filter(status="finished")
        .unique("item_id", keep="last")
        .select("item_id", finished="choice")
    )
    voted = (
        pl.when(annotators < ANNOTATORS)
        .then(pl.lit("pending"))
        .when(2 * agreeing > annotators)
        .then("choice")
        .otherwise(pl.lit("conflict"))
    )
    return (
        items.join(votes, on="item_id", how="left", maintain_order="left")
        .join(finished, on="item_id", how="left", maintain_order="left")
        .with_columns(annotators.fill_null(0))
        .with_columns(label=pl.coalesce("finished", voted))
        .drop("choice", "agreeing", "finished")
    )
