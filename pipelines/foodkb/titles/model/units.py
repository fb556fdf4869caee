"""A title as the units that are tagged: characters in Chinese, and words in spaced scripts."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from foodkb.tables import SCORE_COLUMNS
from foodkb.titles.schema import Span, as_detail

_HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_UNSPACED = _HAN + "\u3040-\u30ff"
_UNIT = re.compile(rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f])+|\S")
HAN = re.compile(f"[{_HAN}]")


@dataclass(frozen=True)
class Tagging:
    spans: list[Span]
    gap: float  # between the two likeliest readings, where the title's is smallest


def units(title: str) -> list[Span]:
    return [found.span() for found in _UNIT.finditer(title)]


def is_chinese(titles: Sequence[str]) -> bool:
    return 2 * sum(bool(HAN.search(title)) for title in titles) > len(titles)


def covered(places: Sequence[Span], spans: Iterable[Span]) -> list[range]:
    """The units that each span touches. Of spans that overlap, the first is kept."""
    kept: list[range] = []
    for start, end in sorted(spans):
        inside = [at for at, (first, last) in enumerate(places) if first < end and last > start]
        if inside and (not kept or kept[-1].stop <= inside[0]):
            kept.append(range(inside[0], inside[-1] + 1))
    return kept


def to_tags(title: str, spans: Iterable[Span]) -> list[str]:
    """B begins a span, I goes on with it, E ends it, S is a span of one unit, O is outside."""
    places = units(title)
    tags = ["O"] * len(places)
    for run in covered(places, spans):
        tags[run.start : run.stop] = "S" if len(run) == 1 else f"B{'I' * (len(run) - 2)}E"
    return tags


def from_tags(title: str, tags: Iterable[str]) -> list[Span]:
    places, runs = units(title), re.finditer("S|[BI]I*E?|E", "".join(tags))
    return [(places[run.start()][0], places[run.end() - 1][1]) for run in runs]


def as_scores(taggings: Iterable[Tagging]) -> pl.DataFrame:
    """The score is 0.5 for a toss-up and 1 for certainty, so `uncertainty` ranks by the gap."""
    rows = [((1 + min(each.gap, 1)) / 2, as_detail(each.spans)) for each in taggings]
    return pl.DataFrame(rows, dict(SCORE_COLUMNS), orient="row")
