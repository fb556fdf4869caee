"""Replay active learning on the workspace's own labels. Nothing here changes the workspace."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import polars as pl

from foodkb.annotation.consensus import ANNOTATORS
from foodkb.errors import FoodkbError
from foodkb.learning.binary import BINARY
from foodkb.learning.comparison import CONTROL, figures, verdicts
from foodkb.learning.drawing import with_choices
from foodkb.learning.simulation import Simulation
from foodkb.report.simulation import verdict_table, write_curves, write_results
from foodkb.tables import TEST, TRAIN, VAL
from foodkb.workspace.folder import Folder
from foodkb.workspace.repository import Workspace


def simulate(
    workspace: Workspace,
    out: Path,
    strategies: Sequence[str] = (),
    seeds: int = 3,
    rounds: int = 10,
    size: int | None = None,
    target_f1: float | None = None,
) -> dict[str, Any]:
    """The training labels are the pool, hidden until a strategy draws them."""
    head, params = workspace.head(), Folder(workspace.root).params  # with edits not yet committed
    names = dict.fromkeys([*(strategies or [params.batch.strategy]), CONTROL])
    arms = {name: with_choices(params, size, name) for name in names}
    pool, val, test = (head.read(table) for table in (TRAIN, VAL, TEST))
    if pool.is_empty() or (val.is_empty() and test.is_empty()):
        raise FoodkbError(
            "A simulation needs training labels and a held-out split: run `foodkb import labels` "
            "for each, with `--split val` or `--split test` for the second."
        )
    metrics, rows, last = head.task.metrics, [], []
    simulation = Simulation(head.task, pool, val, test, out / "scores")
    for seed, name in product(range(params.seed, params.seed + seeds), arms):
        outcomes = list(simulation.rounds(arms[name].model_copy(update={"seed": seed}), rounds))
        run = {"strategy": name, "seed": seed}
        rows += [run | figure for figure in figures(outcomes, metrics, ANNOTATORS)]
        measured = outcomes[-1].test if test.height else outcomes[-1].val
        last.append(measured.with_columns(strategy=pl.lit(name)))

    runs, split = pl.DataFrame(rows, infer_schema_length=None), "test" if test.height else "val"
    result = verdicts(runs, target_f1)
    write_results(out, runs, result, metrics.names, split)
    if metrics is BINARY and (scores := pl.concat(last)).height:
        write_curves(out, scores)
    summary = "\n".join([*verdict_table(result), f"\nThe tables and plots are in {out}."])
    return {**result, "split": split, "rounds": rows, "out": str(out), "summary": summary}
