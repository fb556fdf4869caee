"""From answers to labels."""

import polars as pl

ANNOTATORS = 2  # who must agree

FIRST_PASS = ~pl.col("review").fill_null(False)
#: Answers agree when this is equal. Skips agree whatever reason they give.
VOTE = pl.concat_str(
    "choice", pl.when(pl.col("choice") != "skip").then("detail"), separator=" ", ignore_nulls=True
)


def latest(answers: pl.DataFrame) -> pl.DataFrame:
    """Each annotator's last counted answer to each item."""
    return (
        answers.filter(pl.col("status").is_in(["given", "finished"]))
        .sort("answered_at", maintain_order=True)
        .unique(["item_id", "annotator"], keep="last", maintain_order=True)
    )


def consensus(items: pl.DataFrame, answers: pl.DataFrame, rule: str = "majority") -> pl.DataFrame:
    """The items, each with its `label`, its `detail` and the `annotators` who judged it.

    A label takes two annotators who agree: more than half of those who answered, or under the
    `strict` rule all of them, with no review. A detail takes two of those who agree on it too.
    An imported finished label needs no second opinion, and the last one imported stands.
    """
    annotators, agreeing = pl.col("annotators"), pl.col("agreeing")
    strict = rule == "strict"
    votes = (
        latest(answers.filter(FIRST_PASS | pl.lit(not strict), status="given"))
        .with_columns(vote=VOTE)
        .with_columns(
            annotators=pl.len().over("item_id"),
            agreeing=pl.len().over("item_id", "vote"),
            detail=pl.when(pl.len().over("item_id", "vote", "detail") >= ANNOTATORS).then("detail"),
        )
        .sort("agreeing", "detail")
        .unique("item_id", keep="last")
        .select("item_id", "choice", "detail", annotators, agreeing)
    )
    finished = (
        answers.filter(status="finished")
        .unique("item_id", keep="last")
        .select("item_id", finished="choice", finished_detail="detail")
    )
    agreed = (agreeing == annotators) if strict else (2 * agreeing > annotators)
    voted = (
        pl.when(annotators < ANNOTATORS)
        .then(pl.lit("pending"))
        .when(agreed)
        .then("choice")
        .otherwise(pl.lit("conflict"))
    )
    is_finished = pl.col("finished").is_not_null()
    return (
        items.join(votes, on="item_id", how="left", maintain_order="left")
        .join(finished, on="item_id", how="left", maintain_order="left")
        .with_columns(annotators.fill_null(0))
        .with_columns(
            label=pl.coalesce("finished", voted),
            detail=pl.when(is_finished).then("finished_detail").when(agreed).then("detail"),
        )
        .drop("choice", "agreeing", "finished", "finished_detail")
    )
