"""How far annotators agree before any review."""

import polars as pl

from foodkb.annotation.consensus import FIRST_PASS, VOTE, latest


def alpha(answers: pl.DataFrame) -> float | None:
    """Krippendorff's alpha for nominal data, skips included; None where it is undefined."""
    overall = _alphas(_first_pass(answers).with_columns(group=0))
    return overall["alpha"].item() if overall.height else None


def alpha_by(answers: pl.DataFrame, column: str) -> pl.DataFrame:
    """For each `round` or `annotator`: the alpha of the items answered in it, or by them."""
    votes = _first_pass(answers)
    groups = votes.select("item_id", group=column).unique()
    return _alphas(votes.join(groups, on="item_id")).rename({"group": column}).sort(column)


def confusion(answers: pl.DataFrame) -> pl.DataFrame:
    """How many pairs of answers to one item gave `choice` and `other`, in alphabetical order."""
    votes = _first_pass(answers).select("item_id", "annotator", "choice")
    both = "choice", "choice_right"
    return (
        votes.join(votes, on="item_id")
        .filter(pl.col("annotator") < pl.col("annotator_right"))
        .group_by(choice=pl.min_horizontal(both), other=pl.max_horizontal(both))
        .len("pairs")
    )


def _first_pass(answers: pl.DataFrame) -> pl.DataFrame:
    votes = latest(answers.filter(FIRST_PASS, status="given")).with_columns(vote=VOTE)
    return votes.filter(pl.len().over("item_id") > 1)


def _alphas(votes: pl.DataFrame) -> pl.DataFrame:
    def differing(*scope: str) -> pl.Expr:
        """The share of the other answers in this scope that differ from an answer."""
        everyone = pl.len().over(scope)
        return (everyone - pl.len().over(*scope, "vote")) / (everyone - 1)

    return (
        votes.with_columns(observed=differing("group", "item_id"), expected=differing("group"))
        .group_by("group")
        .agg(
            items=pl.col("item_id").n_unique(),
            alpha=(1 - pl.sum("observed") / pl.sum("expected")).round(6).fill_nan(None),
        )
    )
