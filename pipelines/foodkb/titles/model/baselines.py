"""The two taggers that the paper measures its CRF against."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby, pairwise

import numpy as np

from foodkb.titles.model.features import words
from foodkb.titles.model.units import from_tags, to_tags, units
from foodkb.titles.schema import Span

_TAGS = "OBIES"
_VOCABULARY = 10_000  # units that share the chance of being new
_FUNCTION_TAGS = {"p", "c", "u", "uj", "ul", "f", "r"}  # jieba's prepositions, conjunctions...
_FUNCTION_WORDS = """a an the of in on at to for from by with within and or as into between among
under during after before through using via its their is are versus"""
_COMMON_WORDS = """study studies effect effects influence impact role analysis evaluation assessment
review comparison new novel some note notes approach use application
研究 分析 探讨 浅谈 浅析 初探 试论 应用 影响 作用 观察 比较 进展 思考 方法 问题 及其"""
# A subtitle that names a case, a genre or a number in a series.
_ASIDE = re.compile(r"(——|--)以.*为例.*|[:.] (an? (case|review|systematic)|part \w+)\b.*", re.I)


def by_rules(title: str) -> list[Span]:
    """Drop what a pattern matches, and cut the rest at function words and common words."""
    places, cuts = units(title), {*_FUNCTION_WORDS.split(), *_COMMON_WORDS.split()}
    aside = _ASIDE.search(title)
    end = aside.start() if aside else len(title)
    kept = [False] * len(places)
    for word in words(title):
        is_cut = word.text in cuts or (
            word.part_of_speech in _FUNCTION_TAGS and not word.text.isascii()
        )
        for at in word.units:
            kept[at] = (
                not is_cut and places[at][0] < end and (word.text.isalnum() or word.text == "-")
            )
    runs = (list(run) for keep, run in groupby(range(len(places)), kept.__getitem__) if keep)
    return [(places[run[0]][0], places[run[-1]][1]) for run in runs]


def hmm(labelled: Sequence[tuple[str, list[Span]]]) -> Callable[[str], list[Span]]:
    """A first-order hidden Markov model, fitted by counting and decoded by Viterbi."""
    moves = np.full((len(_TAGS), len(_TAGS)), 0.01)
    seen: Counter[tuple[str, str]] = Counter()
    for title, spans in labelled:
        tags = to_tags(title, spans)
        seen.update(zip(_texts(title), tags, strict=True))
        for before, after in pairwise(["O", *tags, "O"]):
            moves[_TAGS.index(before), _TAGS.index(after)] += 1
    totals = moves.sum(1)
    # How often a tag's units were seen only once says how likely it is to give a new one.
    novel = np.array([1 + sum(n == 1 for (_, t), n in seen.items() if t == tag) for tag in _TAGS])
    log_moves = np.log(moves / totals[:, None])

    def tag(title: str) -> list[Span]:
        best, came_from = np.log(np.eye(len(_TAGS))[0] + 1e-12), []
        for text in _texts(title):
            counts = np.array([seen[text, tag] for tag in _TAGS]) + novel / _VOCABULARY
            paths = best[:, None] + log_moves
            came_from.append(paths.argmax(0))
            best = paths.max(0) + np.log(counts / (totals + novel))
        path = [int((best + log_moves[:, 0]).argmax())]
        for step in reversed(came_from[1:]):
            path.append(step[path[-1]])
        return from_tags(title, (_TAGS[state] for state in reversed(path)))

    return tag


def _texts(title: str) -> list[str]:
    return [title[start:end].lower() for start, end in units(title)]
