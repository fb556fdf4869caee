"""Line plots as SVG. Text and axes take the colour of the page around them."""

import io
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

# Told apart with any kind of colour blindness, on white and on black.
_COLOURS = ("#0a84d0", "#e08a00", "#009e73", "#cc79a7", "#d55e00", "#8a8a8a")
_ONE_AT_A_TIME = threading.Lock()  # matplotlib's settings are global
_INK = "#101418"
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "foodkb",  # the same data gives the same file
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.15,
    **dict.fromkeys(("text.color", "grid.color", "xtick.color", "ytick.color"), _INK),
    **dict.fromkeys(("axes.labelcolor", "axes.edgecolor"), _INK),
}


@dataclass(frozen=True)
class Line:
    name: str
    points: pl.DataFrame  # x and y, and for a band around the line also low and high
    reference: bool = False  # what the others are held against: dashed and grey


def plot(lines: Sequence[Line], x_label: str, y_label: str, *, inline: bool = False) -> str:
    """An SVG file on white, or with `inline` an element for a page of any colour."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    with _ONE_AT_A_TIME, rc_context(_STYLE):
        figure = Figure(figsize=(5, 3.3))
        axes = figure.add_axes((0.14, 0.15, 0.83, 0.81))
        coloured = 0
        for line in lines:
            points = line.points.drop_nulls("y")
            colour = _COLOURS[-1 if line.reference else coloured % len(_COLOURS)]
            coloured += not line.reference
            style = ("o" if points.height <= 30 else "") + "-"
            x, y = points["x"], points["y"]
            axes.plot(x, y, "--" if line.reference else style, color=colour, label=line.name, ms=4)
            if "low" in points.columns:
                low, high = (points[end].cast(pl.Float64).to_numpy() for end in ("low", "high"))
                edge = 4 * (points.height == 1)  # or a single point's band has no width
                axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=edge)
            if x.dtype.is_integer():
                axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
        if all(line.points["y"].is_between(0, 1).all() for line in lines):  # shares
            axes.set_ylim(top=min(axes.get_ylim()[1], 1.01))
        axes.set(xlabel=x_label, ylabel=y_label)
        if len(lines) > 1:
            axes.legend(frameon=False)
        text = io.StringIO()
        figure.savefig(text, format="svg", transparent=inline, metadata=_NO_METADATA)
    svg = text.getvalue()
    return svg[svg.index("<svg") :].replace(_INK, "currentColor") if inline else svg


_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
