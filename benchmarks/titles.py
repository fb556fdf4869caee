"""The title taggers' accuracy: python -m benchmarks.titles en|zh [--preset P] [--active]

It trains on nine tenths of the pool, with the rest as validation. With --active it selects by
uncertainty instead, in three rounds, until training and validation are a quarter of the pool.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.published import labels, preset, trained, with_validation
from foodkb.learning.comparison import figures
from foodkb.learning.model_folder import scored
from foodkb.learning.simulation import Simulation
from foodkb.titles.task import TASK

ROUNDS, ACTIVE_VALIDATION = 3, 60


def main(language: str, name: str, active: bool) -> None:
    pool, test = (labels(TASK, f"titles/{language}/{split}.jsonl") for split in ("pool", "test"))
    train, val = with_validation(TASK, pool)
    if active:
        params = preset(
            TASK, name, batch={"size": (pool.height // 4 - ACTIVE_VALIDATION) // ROUNDS}
        )
        with TemporaryDirectory() as kept:
            simulation = Simulation(TASK, train, val.head(ACTIVE_VALIDATION), test, Path(kept))
            for row in figures(simulation.rounds(params, ROUNDS), TASK.metrics, 2):
                print(row, flush=True)
        return
    began = time.process_time()
    with trained(TASK, train, val, preset(TASK, name)) as folder:
        print(f"{train.height} titles in {time.process_time() - began:.0f} s of processor time")
        scorer = TASK.models().load(folder)
        print("val", TASK.metrics.point(scored(val, scorer)))
        print("test", TASK.metrics.measure(scored(test, scorer), 0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("language", choices=["en", "zh"])
    parser.add_argument("--preset", default="default")
    parser.add_argument("--active", action="store_true")
    arguments = parser.parse_args()
    main(arguments.language, arguments.preset, arguments.active)
