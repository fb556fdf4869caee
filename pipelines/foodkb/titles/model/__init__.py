"""The models that tag research objects: the paper's CRF, and a transformer."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from foodkb.errors import FoodkbError
from foodkb.learning.grid import keep_best
from foodkb.learning.metrics import judged
from foodkb.learning.model_folder import ModelCard
from foodkb.params import Params, Setting
from foodkb.progress import track
from foodkb.task import Scorer
from foodkb.titles.metrics import SPANS
from foodkb.titles.model import crf
from foodkb.titles.model.features import frequent_words
from foodkb.titles.model.units import Tagging, as_scores, is_chinese
from foodkb.titles.schema import Span, spans_of

CHUNK = 1024
# F1 is highest when a span is marked from about half of F1 itself, so these lie below 0.5.
THRESHOLDS = (0.35, 0.3, 0.4, 0.25, 0.45, 0.2, 0.5, 0.15)


class Card(ModelCard):
    threshold: float = THRESHOLDS[0]


def train(train: pl.DataFrame, val: pl.DataFrame, params: Params, out: Path) -> dict[str, Any]:
    model, train = params.model, judged(train)
    if model.method == "tagger":
        return keep_best(params.training.grid(), partial(_try, train, val, params), "val_f1", out)
    if model.method != "crf":
        raise FoodkbError("Titles have no such model: set model.method to tagger or crf.")
    out.mkdir(parents=True, exist_ok=True)
    crf.Crf(model.window, frequent_words(train["title"])).fit(labelled(train), out)
    Card(model=model).save(out)
    return {}


def load(folder: Path) -> Scorer:
    card = Card.read(folder)
    if card.model.method == "crf":
        return partial(_in_chunks, crf.read(folder))
    from foodkb.titles.model import tagger  # torch and transformers take seconds to import

    candidates = tagger.read(folder, card.model)
    return partial(_in_chunks, lambda titles: _choose(candidates(titles), card.threshold))


def pretrained(params: Params) -> None:
    """No base model knows what a research object is, so the first batch is random."""


def labelled(titles: pl.DataFrame) -> list[tuple[str, list[Span]]]:
    return [(title, spans_of(detail)) for title, detail in titles.select("title", "detail").rows()]


def _try(
    train: pl.DataFrame, val: pl.DataFrame, params: Params, setting: Setting, folder: Path
) -> dict[str, Any]:
    from foodkb.titles.model import tagger

    model = params.model
    if model.chinese_base and is_chinese(train["title"].to_list()):
        model = model.model_copy(update={"base": model.chinese_base, "revision": None})
    model, losses = tagger.fit(labelled(train), model, setting, params.seed, folder)
    candidates = tagger.read(folder, model)(val["title"].to_list())
    f1 = {
        threshold: SPANS.point(val.with_columns(as_scores(_choose(candidates, threshold))))["f1"]
        for threshold in (THRESHOLDS if params.training.calibrate else THRESHOLDS[:1])
    }
    best = max(f1, key=lambda threshold: f1[threshold] or 0)
    Card(model=model, threshold=best).save(folder)
    return {"steps": len(losses), "threshold": best, "val_f1": f1[best]}


def _choose(titles: Iterable[list[tuple[float, Span]]], threshold: float) -> Iterable[Tagging]:
    """The likeliest spans that reach the threshold and do not overlap."""
    for candidates in titles:
        spans: list[Span] = []
        for chance, (start, end) in sorted(candidates, reverse=True):
            if chance >= threshold and all(end <= a or b <= start for a, b in spans):
                spans.append((start, end))
        yield Tagging(spans, min((abs(2 * chance - 1) for chance, _ in candidates), default=1))


def _in_chunks(
    tag: Callable[[Sequence[str]], Iterable[Tagging]], items: pl.DataFrame
) -> pl.DataFrame:
    starts = track(range(0, items.height, CHUNK), "Scoring")
    return as_scores(t for at in starts for t in tag(items["title"][at : at + CHUNK].to_list()))
