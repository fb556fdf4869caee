"""Figures 2 to 6 of the paper on research objects."""

from pathlib import Path

import polars as pl

from foodkb.report.plots import Line, plot


def write_figures(out: Path, bands: pl.DataFrame, rounds: pl.DataFrame) -> None:
    for name, column, label in (
        ("2-gain", "gain", "Gain in validation F1"),
        ("3-added", "added", "Titles added"),
        ("4-r", "per_thousand", "R: gain for 1,000 titles"),
    ):
        points = bands.with_columns(per_thousand=1000 * pl.col("r")).select(x="band", y=column)
        svg = plot([Line(label, points)], "Band: the largest gap that is selected", label)
        (out / f"figure-{name}.svg").write_text(svg, encoding="utf-8")
    for name, shown, x in (
        ("5-rounds", "^CRF", "round"),
        ("6-baselines", "active|^[^C]", "labels"),
    ):
        methods = rounds.filter(pl.col("method").str.contains(shown))
        lines = [
            Line(method, own.select(x=x, y="f1"), reference=method.endswith("random"))
            for (method,), own in methods.group_by("method", maintain_order=True)
        ]
        svg = plot(lines, x.capitalize(), "F1 on test")
        (out / f"figure-{name}.svg").write_text(svg, encoding="utf-8")
