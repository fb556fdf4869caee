"""A simulation's results as files: the paper's table of metrics by round, and its plots."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from foodkb.learning.binary import precision_curve
from foodkb.learning.comparison import CONTROL, by_round
from foodkb.learning.metrics import judged
from foodkb.outfiles import write_table
from foodkb.report.plots import Line, plot


def write_results(
    out: Path, runs: pl.DataFrame, verdicts: Mapping[str, Any], metrics: Sequence[str], split: str
) -> None:
    write_table(runs, out / "rounds.csv")
    lines = [
        f"Measured on the {split} split: the mean ± the standard deviation over "
        f"{runs['seed'].n_unique()} seeds. A * marks p < 0.05 in a two-sided t-test against "
        f"{CONTROL} selection.\n",
        *verdict_table(verdicts),
    ]
    for figure in (*metrics, "positives", "minutes"):
        lines += [f"\n## {figure}\n", *_by_round_table(by_round(runs, figure), figure in metrics)]
    (out / "table.md").write_text("\n".join(lines) + "\n", encoding="utf-8")
    for name, figure, x, y_label in (
        ("learning", "f1", "labels", f"F1 on {split}"),
        ("effort", "f1", "minutes", f"F1 on {split}"),
        ("discovery", "positives", "labels", "Positives found"),
    ):
        mean, sd = pl.col("mean"), pl.col("sd")
        points = by_round(runs, figure).select(
            "strategy", x=x, y=mean, low=mean - sd, high=mean + sd
        )
        x_label = "Labels" if x == "labels" else "Annotator minutes"
        _write_plot(out / f"{name}.svg", points, x_label, y_label)


def write_curves(out: Path, last_scores: pl.DataFrame) -> None:
    """Precision-recall and ROC, over the last round's scores of all a strategy's seeds."""
    curves = pl.concat(
        precision_curve(judged(rows)).with_columns(strategy=pl.lit(strategy))
        for (strategy,), rows in last_scores.group_by("strategy", maintain_order=True)
    )
    points = curves.select("strategy", x="recall", y="precision")
    _write_plot(out / "precision_recall.svg", points, "Recall", "Precision")
    points = curves.select("strategy", x="false_positive_rate", y="recall")
    _write_plot(out / "roc.svg", points, "False positive rate", "True positive rate")


def verdict_table(verdicts: Mapping[str, Any]) -> Iterator[str]:
    target = f"F1 {verdicts['target_f1']:.3f}"
    forms = {"final_f1": ".3f", "labels": ",.0f", "minutes": ",.0f", "discovery_gain": "+.0%"}
    return _table(
        ["Strategy", "Last F1", f"Labels to {target}", "Minutes to it", "Positives over random"],
        (
            [row["strategy"], *(_shown(row[name], form) for name, form in forms.items())]
            for row in verdicts["strategies"]
        ),
    )


def _by_round_table(rows: pl.DataFrame, is_share: bool) -> Iterator[str]:
    def cell(row: Mapping[str, Any]) -> str:
        form = ".3f" if is_share else ",.0f"
        spread = "" if row["sd"] is None else f" ± {row['sd']:{form}}"
        return _shown(row["mean"], form) + spread + "*" * (row["p"] is not None and row["p"] < 0.05)

    return _table(
        ["Round", *map(str, rows["round"].unique().sort())],
        (
            [strategy, *map(cell, own.to_dicts())]
            for (strategy,), own in rows.group_by("strategy", maintain_order=True)
        ),
    )


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    for cells in (header, ["---"] * len(header), *rows):
        yield f"| {' | '.join(cells)} |"


def _shown(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _write_plot(file: Path, points: pl.DataFrame, x_label: str, y_label: str) -> None:
    lines = [
        Line(strategy, rows, reference=strategy == CONTROL)
        for (strategy,), rows in points.group_by("strategy", maintain_order=True)
    ]
    file.write_text(plot(lines, x_label, y_label), encoding="utf-8")
