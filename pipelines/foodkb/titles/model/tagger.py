"""A transformer with a span head, trained on the shared loop."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel

from foodkb.learning import training
from foodkb.learning.encoders import open_encoder
from foodkb.learning.hardware import find_hardware
from foodkb.learning.model_folder import damaged
from foodkb.params import ModelParams, Setting
from foodkb.titles.model.segments import SpanHead, log_partition, probabilities
from foodkb.titles.model.units import covered, units
from foodkb.titles.schema import Span

WEIGHTS = "weights.safetensors"
HEAD_RATE = 10  # times the learning rate: the head starts from nothing
_LEAST = 0.05  # a span less likely than this is no candidate

#: A title's possible spans, each with its probability.
Candidates = list[tuple[float, Span]]


@dataclass(frozen=True)
class _Encoded:
    places: list[Span]
    ids: Tensor
    edges: Tensor  # [unit, its first token or its last]


class Tagger(nn.Module):
    def __init__(self, model: ModelParams) -> None:
        super().__init__()
        self.pinned, self.tokenizer, self.encoder = open_encoder(model, AutoModel)
        self.head = SpanHead(self.encoder.config.hidden_size)
        self.hardware = find_hardware()
        self.to(self.hardware.device)

    def tuned(self) -> dict[str, Tensor]:
        """The head, and the upper two thirds of the layers."""
        layers = self.encoder.config.num_hidden_layers
        upper = [f".{number}." for number in range(layers // 3, layers)]
        return {
            name: weight
            for name, weight in self.named_parameters()
            if name.startswith("head.") or any(layer in name for layer in upper)
        }

    def encode(self, title: str) -> _Encoded:
        longest = getattr(self.encoder.config, "max_position_embeddings", 512) - 2
        tokens = self.tokenizer(
            title,
            return_offsets_mapping=True,
            truncation=True,
            max_length=longest,
            split_special_tokens=True,
        )
        ends = np.array([end for _, end in tokens["offset_mapping"][:-1]])
        places = units(title)
        edges = np.searchsorted(ends, np.array(places) + np.array([1, 0]))
        return _Encoded(places, torch.tensor(tokens["input_ids"]), torch.tensor(edges))

    def batches(self, titles: Sequence[_Encoded]) -> Iterator[tuple[list[int], Tensor]]:
        """Titles of like length together, with their spans' scores."""
        put, rows = self.hardware.put, sorted(range(len(titles)), key=lambda n: len(titles[n].ids))
        for run in training.runs(rows, lambda n: len(titles[n].ids), self.hardware.batch_tokens):
            ids = put(pad_sequence([titles[n].ids for n in run], True, -1))
            edges = put(pad_sequence([titles[n].edges for n in run], True))
            with self.hardware.autocast():
                states = self.encoder(ids.clamp(min=0), (ids >= 0).long())[0].float()
            ends = (states.take_along_dim(edges[..., side, None], 1) for side in (0, 1))
            yield run, self.head(*ends, put(torch.tensor([len(titles[n].places) for n in run])))


def fit(
    labelled: Sequence[tuple[str, list[Span]]],
    model: ModelParams,
    setting: Setting,
    seed: int,
    out: Path,
) -> tuple[ModelParams, list[float]]:
    def losses(step: list[int]) -> Iterator[Tensor]:
        for rows, scores in tagger.batches([encoded[n] for n in step]):
            wanted = torch.zeros(scores.shape)
            for place, n in enumerate(step[row] for row in rows):
                for run in covered(encoded[n].places, labelled[n][1]):
                    wanted[place, run[-1], len(run) - 1 : len(run)] = 1  # none if it is too wide
            marked = (scores * tagger.hardware.put(wanted)).sum()
            yield (log_partition(scores).sum() - marked) / len(step)

    with training.seeded(seed):
        tagger = Tagger(model).train().requires_grad_(False)
        tuned = {name: weight.requires_grad_() for name, weight in tagger.tuned().items()}
        rates = [setting.learning_rate * (HEAD_RATE if n.startswith("head.") else 1) for n in tuned]
        encoded = [tagger.encode(title) for title, _ in labelled]
        history = training.fit(
            list(zip(tuned.values(), rates, strict=True)),
            training.steps_by_length([len(each.ids) for each in encoded], setting, seed),
            losses,
            tagger.hardware,
        )
    save_file({name: w.detach().half().cpu() for name, w in tuned.items()}, out / WEIGHTS)
    return tagger.pinned, history


def read(folder: Path, model: ModelParams) -> Callable[[Sequence[str]], list[Candidates]]:
    tagger = Tagger(model).eval()
    try:
        tagger.load_state_dict(load_file(folder / WEIGHTS), strict=False)
    except (OSError, SafetensorError) as error:
        raise damaged(folder / WEIGHTS) from error

    @torch.no_grad()
    def candidates(titles: Sequence[str]) -> list[Candidates]:
        encoded = [tagger.encode(title) for title in titles]
        found: list[Any] = [[] for _ in titles]
        for rows, scores in tagger.batches(encoded):
            chances = probabilities(scores).cpu().numpy()
            for place, last, extra in np.argwhere(chances >= _LEAST):
                places = encoded[rows[place]].places
                span = places[last - extra][0], places[last][1]
                found[rows[place]].append((float(chances[place, last, extra]), span))
        return found

    return candidates
