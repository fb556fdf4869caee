"""The paper's model: a linear-chain CRF."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pycrfsuite

from foodkb.learning.model_folder import damaged
from foodkb.titles.model.features import features
from foodkb.titles.model.units import Tagging, from_tags, to_tags
from foodkb.titles.schema import Span

WEIGHTS, FEATURES = "weights.crfsuite", "features.json"
# The paper's regularisation, and a limit that bounds the time of a fit.
_SETTINGS = {"c1": 0.0, "c2": 1.0, "max_iterations": 60}


@dataclass(frozen=True)
class Crf:
    window: int
    frequent: Sequence[str]
    _known: dict[str, Any] = field(default_factory=dict)

    def remember(self, titles: Iterable[str]) -> None:
        """Compute these titles' features once, for all later fits."""
        self._known.update({title: self._features(title) for title in titles})

    def fit(self, labelled: Iterable[tuple[str, list[Span]]], out: Path) -> None:
        trainer = pycrfsuite.Trainer("lbfgs", _SETTINGS, verbose=False)
        for title, spans in labelled:
            trainer.append(self._features(title), to_tags(title, spans))
        trainer.train(str(out / WEIGHTS))
        (out / FEATURES).write_text(json.dumps({"window": self.window, "frequent": self.frequent}))

    def tagger(self, weights: bytes) -> Callable[[str], Tagging]:
        tagger = pycrfsuite.Tagger()
        tagger.open_inmemory(weights)
        known_tags = tagger.labels()

        def tag(title: str, _in_use: bytes = weights) -> Tagging:  # crfsuite does not copy them
            tags, gap = tagger.tag(self._features(title)), 1.0
            for at in range(len(tags)):
                *_, second, first = sorted([0.0, *(tagger.marginal(t, at) for t in known_tags)])
                gap = min(gap, first - second)
            return Tagging(from_tags(title, tags), gap)

        return tag

    def _features(self, title: str) -> Any:
        known = self._known.get(title)
        return known or pycrfsuite.ItemSequence(features(title, self.window, self.frequent))


def read(folder: Path) -> Callable[[Sequence[str]], Iterable[Tagging]]:
    try:
        crf = Crf(**json.loads((folder / FEATURES).read_bytes()))
        tag = crf.tagger((folder / WEIGHTS).read_bytes())
    except (OSError, ValueError) as error:
        raise damaged(folder / WEIGHTS) from error
    return lambda titles: map(tag, titles)
