"""The relation model's accuracy: python -m benchmarks.accuracy paper|rounds|atlas... [--preset P]

paper   every label of the paper's pool, three seeds, and the first model again in fp32
rounds  the first two rounds of 100 by uncertainty, three seeds
atlas   the follow-up study's pool, one seed
"""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import polars as pl

from benchmarks.published import labels, preset, trained, with_validation
from foodkb.learning.comparison import by_round, figures
from foodkb.learning.model_folder import scored
from foodkb.learning.simulation import Simulation
from foodkb.learning.splits import apart_from
from foodkb.relations.task import TASK

SEEDS = range(3)


def paper_splits() -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    names = ("train_pool", "val", "test")
    pool, val, test = (labels(TASK, f"relations/paper/{name}.tsv") for name in names)
    return apart_from(pool, pl.concat([val, test])), val, test


def paper(name: str) -> None:
    train, val, test = paper_splits()
    rows = []
    for seed in SEEDS:
        with trained(TASK, train, val, preset(TASK, name, seed=seed)) as folder:
            results = [scored(split, TASK.models().load(folder)) for split in (val, test)]
            for split, result in zip(("val", "test"), results, strict=True):
                rows.append({"split": split, "seed": seed, **TASK.metrics.point(result)})
                print(rows[-1], flush=True)
            if seed == SEEDS[0]:
                _against_fp32(folder, results[0])
    print(f"{train.height} labels:", pl.DataFrame(rows).drop("seed").group_by("split").mean())


def _against_fp32(folder: Path, val: pl.DataFrame) -> None:
    with patch.dict(os.environ, FOODKB_PRECISION="fp32"):
        exact = scored(val, TASK.models().load(folder))
    gap, flips = (
        (val["score"] - exact["score"]).abs(),
        (val["score"] >= 0.5) != (exact["score"] >= 0.5),
    )
    print(f"In fp32 scores differ by {gap.mean():.4f}, and {flips.sum()} decisions of {len(gap)}.")
    print(TASK.metrics.point(exact))


def rounds(name: str) -> None:
    with TemporaryDirectory() as kept:
        simulation = Simulation(TASK, *paper_splits(), Path(kept))
        runs = pl.DataFrame(
            {"strategy": "uncertainty", "seed": seed, **row}
            for seed in SEEDS
            for row in figures(simulation.rounds(preset(TASK, name, seed=seed), 2), TASK.metrics, 2)
        )
    print(by_round(runs, "f1"), by_round(runs, "val_f1"))


def atlas(name: str) -> None:
    reported = labels(TASK, "relations/atlas/val.tsv")
    pool = apart_from(labels(TASK, "relations/atlas/train_pool.tsv"), reported)
    train, val = with_validation(TASK, pool)
    with trained(TASK, train, val, preset(TASK, name)) as folder:
        result = TASK.metrics.measure(scored(reported, TASK.models().load(folder)), 0)
    print(f"{train.height} labels, and {val.height} to calibrate:", result)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="+", choices=["paper", "rounds", "atlas"])
    parser.add_argument("--preset", default="default")
    arguments = parser.parse_args()
    with pl.Config(tbl_cols=-1, tbl_width_chars=140, float_precision=3):
        for part in arguments.parts:
            globals()[part](arguments.preset)
