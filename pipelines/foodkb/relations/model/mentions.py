"""Where a pair's food, part and chemical stand in its sentence."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

ROLES = ("food", "part", "chemical")
MARKS = {"food": "@", "part": "*", "chemical": "#"}
SENTENCE_TOKENS = 256

Pair = dict[str, Any]
Span = tuple[int, int]
Ints = NDArray[np.int64]


def read_pairs(pairs: pl.DataFrame) -> Iterator[Pair]:
    return pairs.select("sentence", *ROLES, *(f"{r}_spans" for r in ROLES)).iter_rows(named=True)


def spans(pair: Pair, role: str) -> list[Span]:
    return [(span["start"], span["end"]) for span in pair[f"{role}_spans"] or ()]


def closest_mentions(pair: Pair) -> dict[str, Span]:
    """One mention of each role that has any: those that lie closest together."""
    found = {role: mentions for role in ROLES if (mentions := spans(pair, role))}

    def around(anchor: Span) -> dict[str, Span]:
        return {
            role: min(mentions, key=lambda span: abs(span[0] - anchor[0]))
            for role, mentions in found.items()
        }

    return min(
        (around(anchor) for mentions in found.values() for anchor in mentions),
        key=lambda chosen: max(chosen.values())[1] - min(chosen.values())[0],
        default={},
    )


def window(offsets: Ints, mentions: Iterable[Span]) -> Ints:
    """Which tokens to keep: all, or of a very long sentence those nearest to the mentions."""
    if len(offsets) <= SENTENCE_TOKENS:
        return np.arange(len(offsets))
    starts = [start for start, _ in mentions] or [0]
    distance = np.abs(offsets[:, :1] - np.array(starts)).min(axis=1)
    return np.sort(np.argsort(distance, kind="stable")[:SENTENCE_TOKENS])


def mark(pair: Pair) -> tuple[str, list[Span]]:
    """The sentence with marks around the closest mentions, and where those now lie."""
    sentence, text, done, moved = pair["sentence"], "", 0, []
    for role, (start, end) in sorted(closest_mentions(pair).items(), key=lambda item: item[1]):
        if start >= done:  # a part inside a food's name stays unmarked
            text += sentence[done:start]
            mention = f"{MARKS[role]} {sentence[start:end]} {MARKS[role]}"
            moved.append((len(text), len(text) + len(mention)))
            text, done = text + mention, end
    return text + sentence[done:], moved
