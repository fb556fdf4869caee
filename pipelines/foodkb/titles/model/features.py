"""The paper's features of each unit of a title."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import rjieba

from foodkb.titles.model.units import HAN, units

FREQUENT_WORDS = 50
_CAPITAL_NUMERALS = "零〇一二三四五六七八九十百千万亿壹贰叁肆伍陆柒捌玖拾佰仟"
_FARTHEST = 6  # from a frequent word, in units


@dataclass(frozen=True)
class Word:
    text: str
    part_of_speech: str
    units: range


def words(title: str) -> list[Word]:
    """jieba segments and tags Chinese. For other words the ending stands in for a tag."""
    places = units(title)
    if not HAN.search(title):
        texts = (title[start:end].lower() for start, end in places)
        return [Word(text, text[-3:], range(at, at + 1)) for at, text in enumerate(texts)]
    found, end, at = [], 0, 0
    for text, tag in rjieba.tag(title):
        end, first = end + len(text), at
        while at < len(places) and places[at][0] < end:
            at += 1
        if at > first:
            found.append(Word(text.lower(), tag, range(first, at)))
    return found


def frequent_words(titles: Iterable[str]) -> list[str]:
    counts = Counter(word.text for title in titles for word in words(title) if word.text.isalpha())
    return [text for text, _ in counts.most_common(FREQUENT_WORDS)]


def features(title: str, window: int, frequent: Sequence[str]) -> Iterator[list[str]]:
    texts, segmented = [title[start:end] for start, end in units(title)], words(title)
    padded = [*"^" * window, *(text.lower() for text in texts), *"$" * window]
    kinds = ["^", *map(_kind, texts), "$"]
    in_word = [f"{w.part_of_speech}/{_place(at, w.units)}" for w in segmented for at in w.units]
    in_word = ["^", *in_word, "$"]
    landmarks = [word for word in segmented if word.text in frequent]
    for at in range(len(texts)):
        near = padded[at : at + 2 * window + 1]
        yield [
            "bias",
            f"position={10 * at // len(texts)}",
            f"last={title[-4:]}",
            *(f"kind{n}={kinds[at + n]}" for n in range(3)),
            *(f"word{n}={in_word[at + n]}" for n in range(3)),
            *(f"unigram{n}={text}" for n, text in enumerate(near)),
            *(f"bigram{n}={near[n]} {near[n + 1]}" for n in range(2 * window)),
            *(
                f"frequent={word.text} {word.units.start - at}"
                for word in landmarks
                if abs(word.units.start - at) <= _FARTHEST
            ),
        ]


def _kind(text: str) -> str:
    if HAN.match(text):
        return "numeral" if text in _CAPITAL_NUMERALS else "chinese"
    if text.isalpha():
        return "upper" if text.isupper() else "capital" if text[0].isupper() else "lower"
    return "digits" if text.isdigit() else "mixed" if text.isalnum() else "punctuation"


def _place(at: int, word: range) -> str:
    return "whole" if len(word) == 1 else {word[0]: "begin", word[-1]: "end"}.get(at, "middle")
