"""The paper's experiments: the search for a band, iteration with it, and cross-validation."""

import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

from foodkb.params import Params
from foodkb.progress import track
from foodkb.titles.metrics import SPANS
from foodkb.titles.model import baselines, crf, labelled
from foodkb.titles.model.features import frequent_words
from foodkb.titles.model.units import Tagging, as_scores
from foodkb.titles.schema import Span

FIRST_SHARE = 0.2  # of the pool is labelled at the start
BANDS = [number / 10 for number in range(1, 11)]
FOLDS = 5

Labelled = list[tuple[str, list[Span]]]
Rows = Sequence[int]


@dataclass(frozen=True)
class Study:
    model: crf.Crf
    pool: Labelled  # in random order
    val: pl.DataFrame
    test: pl.DataFrame

    @classmethod
    def of(
        cls, pool: pl.DataFrame, val: pl.DataFrame, test: pl.DataFrame, params: Params
    ) -> "Study":
        shuffled = pool[np.random.default_rng(params.seed).permutation(pool.height)]
        model = crf.Crf(params.model.window, frequent_words(shuffled["title"]))
        model.remember([*pool["title"], *val["title"], *test["title"]])
        return cls(model, labelled(shuffled), val, test)

    @property
    def first(self) -> list[int]:
        return list(range(max(1, round(FIRST_SHARE * len(self.pool)))))

    def bands(self) -> pl.DataFrame:
        """For each band: the `added` titles, the `gain` in validation F1, and their ratio `r`."""
        (start,) = self._fit([self.first])
        rest = range(len(self.first), len(self.pool))
        gaps = self._gaps(start, rest)
        added = [np.compress(gaps <= band, rest).tolist() for band in BANDS]
        fitted = self._fit([self.first + rows for rows in added])
        before, *after = (self._measure(weights, self.val)["f1"] for weights in (start, *fitted))
        rows = pl.DataFrame({"band": BANDS, "added": list(map(len, added)), "f1": after})
        gain = pl.col("f1") - before
        return rows.with_columns(
            gain=gain, r=pl.when(pl.col("added") > 0).then(gain / pl.col("added"))
        )

    def iterate(self, band: float, rounds: int) -> Iterator[dict[str, Any]]:
        """Each round meets a fresh share of the pool, and labels its titles within the band.

        The control labels as many of the same share at random, and the HMM gets the CRF's labels.
        """
        chosen, control = self.first, self.first
        shares = np.array_split(np.arange(len(self.first), len(self.pool)), rounds)
        for number in range(rounds + 1):
            active, random = self._fit([chosen, control])
            by_hmm = baselines.hmm([self.pool[row] for row in chosen])
            for name, figures in {
                "CRF, active": self._measure(active, self.test),
                "CRF, random": self._measure(random, self.test),
                "HMM": _measure_spans(by_hmm, self.test),
                "rules": _measure_spans(baselines.by_rules, self.test),
            }.items():
                yield {"method": name, "round": number, "labels": len(chosen), **figures}
            if number < rounds:
                new = np.compress(
                    self._gaps(active, shares[number].tolist()) <= band, shares[number]
                )
                chosen, control = [*chosen, *new], [*control, *shares[number][: len(new)]]

    def cross_validate(self, pool: pl.DataFrame) -> pl.DataFrame:
        """Five folds of the titles that are labelled at the start."""
        folds = [self.first[fold::FOLDS] for fold in range(FOLDS)]
        fitted = self._fit([sorted(set(self.first) - set(fold)) for fold in folds])
        held_out = (pool.filter(pl.col("title").is_in([self.pool[n][0] for n in f])) for f in folds)
        return pl.DataFrame(map(self._measure, fitted, held_out))

    def _fit(self, selections: Sequence[Rows]) -> list[bytes]:
        """Each distinct selection once, the largest first, on all cores."""
        distinct = sorted({tuple(rows) for rows in selections}, key=len, reverse=True)
        # A forked worker inherits the features, which cannot be sent to it.
        workers = min(len(distinct), os.cpu_count() or 1)
        with multiprocessing.get_context("fork").Pool(workers, _adopt, [self]) as pool:
            fits = track(pool.imap(_fit_rows, distinct), "Fitting", len(distinct))
            fitted = dict(zip(distinct, fits, strict=True))
        return [fitted[tuple(rows)] for rows in selections]

    def _gaps(self, weights: bytes, rows: Rows) -> Any:
        tag = self.model.tagger(weights)
        return np.array([tag(self.pool[row][0]).gap for row in rows])

    def _measure(self, weights: bytes, titles: pl.DataFrame) -> dict[str, Any]:
        return _measure(self.model.tagger(weights), titles)


def _measure(tag: Callable[[str], Tagging], titles: pl.DataFrame) -> dict[str, Any]:
    return SPANS.point(titles.with_columns(as_scores(map(tag, titles["title"]))))


def _measure_spans(tag: Callable[[str], list[Span]], titles: pl.DataFrame) -> dict[str, Any]:
    return _measure(lambda title: Tagging(tag(title), 1), titles)


_adopted: list[Study] = []
_adopt = partial(list.append, _adopted)


def _fit_rows(rows: Rows) -> bytes:
    (study,) = _adopted
    with TemporaryDirectory(prefix="foodkb-") as folder:
        study.model.fit((study.pool[row] for row in rows), Path(folder))
        return Path(folder, crf.WEIGHTS).read_bytes()
