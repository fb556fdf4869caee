"""Pairs as tokens: a sentence once, with its relations behind it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from tokenizers import Tokenizer

from foodkb.learning.training import runs

ROLES = ("food", "part", "chemical")
MARKS = {"food": "@", "part": "*", "chemical": "#"}
COLUMNS = ("sentence", *ROLES, *(f"{role}_spans" for role in ROLES))

SENTENCE_TOKENS = 256
NAME_CHARACTERS = 120
RELATION_TOKENS = 96
GROUP_TOKENS = 256  # of relations behind one copy of a sentence: attention costs their square

Pair = dict[str, Any]
Span = tuple[int, int]
Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Group:
    """A sentence and some of its relations. No relation sees another."""

    ids: Ints
    positions: Ints
    owners: Ints  # 0 for the sentence's tokens, n for those of the nth relation
    heads: Ints  # where each relation's [CLS] lies
    rows: Ints  # which pair each relation is

    def __len__(self) -> int:
        return len(self.ids)


class Vocabulary:
    def __init__(self, file: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(file))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self.cls, self.sep = self._tokenizer.encode("").ids
        added = self._tokenizer.get_added_tokens_decoder()
        self._control = [i for i, token in added.items() if token.special]
        self._unknown = self._tokenizer.token_to_id("[UNK]") or 0

    def split(self, text: str) -> tuple[Ints, Ints]:
        """The tokens and their character spans. A "[SEP]" in the text is an unknown word."""
        encoded = self._tokenizer.encode(text, add_special_tokens=False)
        ids = np.array(encoded.ids, np.int64)
        ids[np.isin(ids, self._control)] = self._unknown
        return ids, np.array(encoded.offsets, np.int64).reshape(-1, 2)


@lru_cache(maxsize=2)
def read_vocabulary(file: Path) -> Vocabulary:
    return Vocabulary(file)


def one_pass(pairs: pl.DataFrame, vocabulary: Vocabulary, most: int | None = None) -> list[Group]:
    """Groups of at most `most` relations, in which the sentence does not see the relations."""
    by_sentence: dict[str, list[tuple[int, Pair]]] = {}
    for row, pair in enumerate(pairs.select(COLUMNS).iter_rows(named=True)):
        by_sentence.setdefault(pair["sentence"], []).append((row, pair))
    groups = []
    for sentence, members in by_sentence.items():
        ids, offsets = vocabulary.split(sentence)
        by_window: dict[bytes, list[tuple[int, Ints]]] = {}
        for row, pair in members:
            kept = ids[_window(offsets, _closest_mentions(pair).values())]
            by_window.setdefault(kept.tobytes(), []).append((row, _relation(pair, vocabulary)))
        for window, relations in by_window.items():
            for run in runs(relations, lambda relation: len(relation[1]), GROUP_TOKENS):
                for few in runs(run, lambda _: 1, most or len(run)):
                    groups.append(_group(np.frombuffer(window, np.int64), few, vocabulary))
    return groups


def marked(pairs: pl.DataFrame, vocabulary: Vocabulary) -> list[Group]:
    """Each pair alone under ordinary attention, with its mentions marked in the sentence."""
    groups = []
    for row, pair in enumerate(pairs.select(COLUMNS).iter_rows(named=True)):
        text, mentions = _mark(pair)
        sentence, offsets = vocabulary.split(text)
        cls, sep = [vocabulary.cls], [vocabulary.sep]
        kept = sentence[_window(offsets, mentions)]
        ids = np.concatenate([cls, kept, sep, _relation(pair, vocabulary), sep])
        groups.append(
            Group(ids, np.arange(len(ids)), np.zeros_like(ids), np.array([0]), np.array([row]))
        )
    return groups


def _relation(pair: Pair, vocabulary: Vocabulary) -> Ints:
    food, part, chemical = ((pair[role] or "")[:NAME_CHARACTERS] for role in ROLES)
    subject = f"The {part} of {food}" if part else food
    return vocabulary.split(f"{subject} contains {chemical}.")[0][:RELATION_TOKENS]


def _group(sentence: Ints, relations: Sequence[tuple[int, Ints]], vocabulary: Vocabulary) -> Group:
    cls, sep = [vocabulary.cls], [vocabulary.sep]
    start = len(sentence) + 2
    ids = [np.concatenate([cls, sentence, sep])]
    positions = [np.arange(start)]
    for _, relation in relations:
        ids.append(np.concatenate([cls, relation, sep]))
        positions.append(np.concatenate([[0], start + np.arange(len(relation) + 1)]))
    lengths = [len(piece) for piece in ids]
    return Group(
        ids=np.concatenate(ids),
        positions=np.concatenate(positions),
        owners=np.repeat(np.arange(len(ids)), lengths),
        heads=np.cumsum(lengths)[:-1],
        rows=np.array([row for row, _ in relations]),
    )


def _closest_mentions(pair: Pair) -> dict[str, Span]:
    """One mention of each role that has any: those that lie closest together."""
    spans = {
        role: [(span["start"], span["end"]) for span in pair[f"{role}_spans"]]
        for role in ROLES
        if pair[f"{role}_spans"]
    }

    def around(anchor: Span) -> dict[str, Span]:
        return {
            role: min(mentions, key=lambda span: abs(span[0] - anchor[0]))
            for role, mentions in spans.items()
        }

    return min(
        (around(anchor) for mentions in spans.values() for anchor in mentions),
        key=lambda chosen: max(chosen.values())[1] - min(chosen.values())[0],
        default={},
    )


def _window(offsets: Ints, mentions: Iterable[Span]) -> Ints:
    """Which tokens to keep: all, or of a very long sentence those nearest to the mentions."""
    if len(offsets) <= SENTENCE_TOKENS:
        return np.arange(len(offsets))
    starts = [start for start, _ in mentions] or [0]
    distance = np.abs(offsets[:, :1] - np.array(starts)).min(axis=1)
    return np.sort(np.argsort(distance, kind="stable")[:SENTENCE_TOKENS])


def _mark(pair: Pair) -> tuple[str, list[Span]]:
    """The sentence with marks around the mentions, and where those now lie."""
    sentence, text, done, moved = pair["sentence"], "", 0, []
    for role, (start, end) in sorted(_closest_mentions(pair).items(), key=lambda item: item[1]):
        if start >= done:  # a part inside a food's name stays unmarked
            text += sentence[done:start]
            mention = f"{MARKS[role]} {sentence[start:end]} {MARKS[role]}"
            moved.append((len(text), len(text) + len(mention)))
            text, done = text + mention, end
    return text + sentence[done:], moved
