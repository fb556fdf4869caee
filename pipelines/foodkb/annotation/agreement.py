"""How far annotators agree."""

import polars as pl

from foodkb.annotation.consensus import latest


def alpha(answers: pl.DataFrame) -> float | None:
    """Krippendorff's alpha for nominal data, skips included; None where it is undefined."""
    votes = (
        latest(answers.filter(status="given"))
        .group_by("item_id", "choice")
        .agg(votes=pl.len().cast(pl.Float64))
        .with_columns(answers=pl.col("votes").sum().over("item_id"))
        .filter(pl.col("answers") > 1)
    )
    by_choice = votes.group_by("choice").agg(pl.col("votes").sum())["votes"]
    if len(by_choice) < 2:
        return None
    total = by_choice.sum()
    observed = (votes["votes"] * (votes["answers"] - votes["votes"]) / (votes["answers"] - 1)).sum()
    expected = float((by_choice * (total - by_choice)).sum()) / (float(total) - 1)
    return round(1 - float(observed) / expected, 6)
