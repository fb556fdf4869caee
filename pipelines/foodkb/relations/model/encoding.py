"""Pairs as tokens: a sentence once, with its relations behind it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import polars as pl
from tokenizers import Tokenizer

from foodkb.learning.training import runs
from foodkb.relations.model.mentions import (
    ROLES,
    Ints,
    Pair,
    closest_mentions,
    mark,
    read_pairs,
    window,
)

NAME_CHARACTERS = 120
RELATION_TOKENS = 96
GROUP_TOKENS = 256  # of relations behind one copy of a sentence: attention costs their square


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


def one_pass(pairs: pl.DataFrame, vocabulary: Vocabulary) -> list[Group]:
    """Groups in which the sentence does not see the relations."""
    by_sentence: dict[str, list[tuple[int, Pair]]] = {}
    for row, pair in enumerate(read_pairs(pairs)):
        by_sentence.setdefault(pair["sentence"], []).append((row, pair))
    groups = []
    for sentence, members in by_sentence.items():
        ids, offsets = vocabulary.split(sentence)
        by_window: dict[bytes, list[tuple[int, Ints]]] = {}
        for row, pair in members:
            kept = ids[window(offsets, closest_mentions(pair).values())]
            by_window.setdefault(kept.tobytes(), []).append((row, _relation(pair, vocabulary)))
        for kept_ids, relations in by_window.items():
            for run in runs(relations, lambda relation: len(relation[1]), GROUP_TOKENS):
                groups.append(_group(np.frombuffer(kept_ids, np.int64), run, vocabulary))
    return groups


def marked(pairs: pl.DataFrame, vocabulary: Vocabulary) -> list[Group]:
    """Each pair alone under ordinary attention, with its mentions marked in the sentence."""
    groups = []
    for row, pair in enumerate(read_pairs(pairs)):
        text, mentions = mark(pair)
        sentence, offsets = vocabulary.split(text)
        cls, sep = [vocabulary.cls], [vocabulary.sep]
        kept = sentence[window(offsets, mentions)]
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
