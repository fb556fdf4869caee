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
GROUP_TOKENS = 256  # of relations at once: attention costs their square


@dataclass(frozen=True)
class Group:
    """Tokens that go through the network together: a text, or some relations of one sentence."""

    ids: Ints
    positions: Ints
    owners: Ints  # 0 for a text's tokens, n for the nth relation's. No relation sees another.
    heads: Ints  # where each [CLS] lies
    rows: Ints  # which pair each [CLS] stands for
    sentence: tuple[int, ...] = ()  # the tokens that relations see besides their own

    def __len__(self) -> int:
        return len(self.ids)


def text(ids: Sequence[int], row: int = 0) -> Group:
    """Tokens that all see each other, from [CLS] to [SEP]."""
    places = np.arange(len(ids))
    return Group(np.array(ids), places, np.zeros_like(places), places[:1], np.array([row]))


class Vocabulary:
    def __init__(self, file: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(file))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self.cls, self.sep = self._tokenizer.encode("").ids
        added = self._tokenizer.get_added_tokens_decoder()
        self._control = [i for i, token in added.items() if token.special]
        self._unknown = self._tokenizer.token_to_id("[UNK]") or 0

    def split(self, words: str) -> tuple[Ints, Ints]:
        """The tokens and their character spans. A "[SEP]" in the text is an unknown word."""
        encoded = self._tokenizer.encode(words, add_special_tokens=False)
        ids = np.array(encoded.ids, np.int64)
        ids[np.isin(ids, self._control)] = self._unknown
        return ids, np.array(encoded.offsets, np.int64).reshape(-1, 2)


@lru_cache(maxsize=2)
def read_vocabulary(file: Path) -> Vocabulary:
    return Vocabulary(file)


def one_pass(pairs: pl.DataFrame, vocabulary: Vocabulary) -> list[Group]:
    """The relations, grouped by the sentence that they read."""
    by_sentence: dict[str, list[tuple[int, Pair]]] = {}
    for row, pair in enumerate(read_pairs(pairs)):
        by_sentence.setdefault(pair["sentence"], []).append((row, pair))
    groups = []
    for sentence, members in by_sentence.items():
        ids, offsets = vocabulary.split(sentence)
        by_window: dict[tuple[int, ...], list[tuple[int, Ints]]] = {}
        for row, pair in members:
            kept = ids[window(offsets, closest_mentions(pair).values())]
            seen = (vocabulary.cls, *kept.tolist(), vocabulary.sep)
            by_window.setdefault(seen, []).append((row, _relation(pair, vocabulary)))
        for seen, relations in by_window.items():
            for run in runs(relations, lambda relation: len(relation[1]), GROUP_TOKENS):
                groups.append(_group(seen, run, vocabulary))
    return groups


def marked(pairs: pl.DataFrame, vocabulary: Vocabulary) -> list[Group]:
    """Each pair alone under ordinary attention, with its mentions marked in the sentence."""
    groups = []
    for row, pair in enumerate(read_pairs(pairs)):
        marked_up, mentions = mark(pair)
        sentence, offsets = vocabulary.split(marked_up)
        cls, sep = vocabulary.cls, vocabulary.sep
        kept = sentence[window(offsets, mentions)]
        groups.append(text([cls, *kept, sep, *_relation(pair, vocabulary), sep], row))
    return groups


def _relation(pair: Pair, vocabulary: Vocabulary) -> Ints:
    food, part, chemical = ((pair[role] or "")[:NAME_CHARACTERS] for role in ROLES)
    subject = f"The {part} of {food}" if part else food
    return vocabulary.split(f"{subject} contains {chemical}.")[0][:RELATION_TOKENS]


def _group(
    sentence: tuple[int, ...], relations: Sequence[tuple[int, Ints]], vocabulary: Vocabulary
) -> Group:
    """Each relation has the positions that it would have alone behind the sentence."""
    ids = [np.concatenate([[vocabulary.cls], own, [vocabulary.sep]]) for _, own in relations]
    lengths = np.array([len(own) for own in ids])
    return Group(
        ids=np.concatenate(ids),
        positions=np.concatenate(
            [[0, *range(len(sentence), len(sentence) + n - 1)] for n in lengths]
        ),
        owners=np.repeat(np.arange(len(ids)) + 1, lengths),
        heads=np.cumsum(lengths) - lengths,
        rows=np.array([row for row, _ in relations]),
        sentence=sentence,
    )
