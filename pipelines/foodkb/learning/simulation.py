"""Rounds replayed on known labels, with the selection, training and promotion of a live loop."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from foodkb.ids import content_id
from foodkb.learning.drawing import cold_start_sample, draw_batch
from foodkb.learning.model_folder import inputs_id, scored, train_candidate
from foodkb.learning.promotion import judge
from foodkb.outfiles import write_table
from foodkb.params import Params
from foodkb.tables import ITEM_KEYS, SCORE_COLUMNS
from foodkb.task import Task

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """A round: its batch, and the held-out splits as the model then promoted scores them."""

    batch: pl.DataFrame
    val: pl.DataFrame
    test: pl.DataFrame


@dataclass(frozen=True)
class Simulation:
    task: Task
    pool: pl.DataFrame
    val: pl.DataFrame
    test: pl.DataFrame
    # Each model's scores are kept here under its inputs, so a second run repeats no training.
    kept: Path

    def rounds(self, params: Params, most: int) -> Iterator[Outcome]:
        full = params.splits.model_copy(update={"val_size": 0, "test_size": 0})
        params = params.model_copy(update={"splits": full})
        sent = self.pool.clear().with_columns(split=pl.lit("train"))
        scores, promoted = self._cold_start(params), None
        for number in range(1, most + 1):
            offered = self.pool.select(*ITEM_KEYS).join(scores, on="item_id", how="left")
            drawn = draw_batch(offered, sent, params, number, cold=promoted is None)
            if drawn.is_empty():
                return
            batch = self.pool.join(drawn.select("item_id", "split"), on="item_id")
            sent = pl.concat([sent, batch]).sort("item_id")
            candidate = self._trained(sent.drop("split"), params)
            val = self.val.join(candidate, on="item_id")
            if candidate.height and judge(self.task.metrics, val, promoted, params.seed).promoted:
                scores, promoted = candidate, val
            yield Outcome(
                batch, *(rows.join(scores, on="item_id") for rows in (self.val, self.test))
            )

    def _cold_start(self, params: Params) -> pl.DataFrame:
        sample = cold_start_sample(self.pool, params.batch.cold_start_sample, params.seed)
        if params.batch.strategy == "random" or sample.is_empty():
            return _NO_SCORES

        def score() -> pl.DataFrame:
            scorer = self.task.models().pretrained(params)
            return scored(sample, scorer) if scorer else _NO_SCORES

        return self._once(score, params.model.model_dump_json(), *sample["item_id"].sort())

    def _trained(self, train: pl.DataFrame, params: Params) -> pl.DataFrame:
        rest = pl.concat([self.pool.join(train, on="item_id", how="anti"), self.val, self.test])

        def score() -> pl.DataFrame:
            log.info("Training on %s labels with seed %s.", f"{train.height:,}", params.seed)
            with TemporaryDirectory(prefix="foodkb-") as out:
                if train_candidate(self.task, train, self.val, params, Path(out)).skipped:
                    return _NO_SCORES
                return scored(rest, self.task.models().load(Path(out)))

        return self._once(score, inputs_id(train, self.val, params), *rest["item_id"].sort())

    def _once(self, score: Callable[[], pl.DataFrame], *inputs: str) -> pl.DataFrame:
        file = self.kept / f"{content_id(*inputs)}.parquet"
        if not file.exists():
            self.kept.mkdir(parents=True, exist_ok=True)
            write_table(score().select("item_id", *SCORE_COLUMNS), file)
        return pl.read_parquet(file.read_bytes())


_NO_SCORES = pl.DataFrame(schema={"item_id": pl.String, **SCORE_COLUMNS})
