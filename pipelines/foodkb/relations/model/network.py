"""DeBERTa-v3's forward pass over packed groups, on transformers' own weights, all frozen."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from foodkb.errors import FoodkbError
from foodkb.learning.base_models import Base
from foodkb.learning.hardware import Hardware
from foodkb.relations.model.adapters import Adapters
from foodkb.relations.model.int8 import Int8Linear
from foodkb.relations.model.packing import Batch, Block

WORDS = "deberta.embeddings.word_embeddings.weight"
LAYER = "deberta.encoder.layer."
DROPOUT = 0.1
ARCHITECTURE = {
    "model_type": "deberta-v2",
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "type_vocab_size": 0,
    "norm_rel_ebd": "layer_norm",
    "hidden_act": "gelu",
}


@dataclass(frozen=True)
class View:
    """What a block's queries see, the same in every layer."""

    block: Block
    distances: Tensor  # [group, head, query, key]: indices into the block's reach
    mask: Tensor  # [group, 1, query, key]: 0 or -inf


class Network:
    def __init__(self, base: Base, hardware: Hardware) -> None:
        config = json.loads((base.folder / "config.json").read_bytes())
        labels = {name.lower(): int(i) for i, name in config.get("id2label", {}).items()}
        if "entailment" not in labels or any(config.get(k) != v for k, v in ARCHITECTURE.items()):
            raise FoodkbError(
                f"{base.name} is not a DeBERTa-v3 entailment model: name one as model.base in "
                "params.yaml, such as cross-encoder/nli-deberta-v3-base."
            )
        self.hardware = hardware
        self.layers: int = config["num_hidden_layers"]
        self.middle = self.layers // 2
        self._heads: int = config["num_attention_heads"]
        self._epsilon: float = config["layer_norm_eps"]
        self._entailment = labels["entailment"]
        self._buckets = _buckets(config["position_buckets"], config["max_position_embeddings"])
        self._buckets = self._buckets.to(hardware.device)
        self._projected: dict[int, tuple[Tensor, Tensor]] = {}
        self._quick: dict[str, Callable[[Tensor], Tensor]] = {}
        # The file is mapped, not read: only the words that occur are ever paged in.
        self.weights = {
            name: weight.to(hardware.device, weight.dtype if name == WORDS else torch.float32)
            for name, weight in load_file(base.folder / "model.safetensors").items()
            if weight.is_floating_point()
        }

    def adaptable(self, first: int) -> dict[str, torch.Size]:
        """The shape of each linear map from this layer on."""
        wanted = ("pooler.", *(f"{LAYER}{layer}." for layer in range(first, self.layers)))
        return {
            name.removesuffix(".weight"): weight.shape
            for name, weight in self.weights.items()
            if name.startswith(wanted) and weight.ndim == 2
        }

    @torch.no_grad()
    def read(self, batch: Batch) -> Tensor:
        """All that relations need of sentences: [layer, key or value, token, width]."""
        with self.hardware.autocast():
            states, views, kept = self._embed(batch), self._views(batch, False), []
            for layer in range(self.layers):
                key, value = self._keys_and_values(layer, states, None)
                kept += [key.half(), value.half()]
                if layer < self.layers - 1:
                    states = self._layer(layer, states, key, value, batch, views, None)
        return torch.unflatten(torch.stack(kept), 0, (self.layers, 2))

    @torch.no_grad()
    def lower_half(self, batch: Batch) -> Tensor:
        with self.hardware.autocast():
            states, views = self._embed(batch), self._views(batch, False)
            for layer in range(self.middle):
                key, value = self._keys_and_values(layer, states, None)
                states = self._layer(layer, states, key, value, batch, views, None)
        return states.half()

    def __call__(self, batch: Batch, adapters: Adapters | None, lower: Tensor | None) -> Tensor:
        """Each [CLS]'s log-odds of entailment, from the start or from the `lower` half's result."""
        with self.hardware.autocast():
            states = _drop(self._embed(batch)) if lower is None else lower
            views = self._views(batch, False)
            for layer in range(0 if lower is None else self.middle, self.layers):
                if layer == self.layers - 1:  # only the [CLS] rows of the last layer are read
                    views = self._views(batch, True)
                key, value = self._keys_and_values(layer, states, adapters)
                states = self._layer(layer, states, key, value, batch, views, adapters)
        pooled = functional.gelu(self._linear("pooler.dense", states.float(), adapters))
        logits, at = self._exact("classifier", _drop(pooled)), self._entailment
        others = torch.cat([logits[:, :at], logits[:, at + 1 :]], 1)
        return torch.sub(logits[:, at], others.logsumexp(1))

    def _embed(self, batch: Batch) -> Tensor:
        words = functional.embedding(batch.ids, self.weights[WORDS]).float()
        return self._norm("deberta.embeddings.LayerNorm", words)

    def _views(self, batch: Batch, heads_only: bool) -> list[View]:
        views = []
        for block in batch.blocks:
            own = block.tokens.shape[1]
            positions, owners = block.positions[:, -own:], block.owners[:, -own:]
            if heads_only:
                positions, owners = positions.gather(1, block.heads), owners.gather(1, block.heads)
            distances = positions[:, :, None] - block.positions[:, None, :] + block.reach
            keys = block.owners[:, None, :]
            mask = torch.where((keys == 0) | (keys == owners[:, :, None]), 0.0, -math.inf)
            distances = distances[:, None].expand(-1, self._heads, -1, -1)
            views.append(View(block, distances, mask[:, None]))
        return views

    def _keys_and_values(
        self, layer: int, states: Tensor, adapters: Adapters | None
    ) -> tuple[Tensor, Tensor]:
        name = f"{LAYER}{layer}.attention.self."
        key = self._linear(name + "key_proj", states, adapters)
        return key, self._linear(name + "value_proj", states, adapters)

    def _layer(
        self,
        layer: int,
        states: Tensor,
        key: Tensor,
        value: Tensor,
        batch: Batch,
        views: list[View],
        adapters: Adapters | None,
    ) -> Tensor:
        def add(name: str, update: Tensor, states: Tensor) -> Tensor:
            update = _drop(self._linear(name + ".dense", update, adapters))
            return self._norm(name + ".LayerNorm", update + states)

        name, last = f"{LAYER}{layer}.", layer == self.layers - 1
        query = self._linear(name + "attention.self.query_proj", states, adapters)
        sizes = [view.block.tokens.numel() for view in views]
        padded = sum(sizes) > len(states)
        if padded:
            tokens = torch.cat([view.block.tokens.ravel() for view in views])
            query, key, value = (each.index_select(0, tokens) for each in (query, key, value))
        pieces = zip(views, query.split(sizes), key.split(sizes), value.split(sizes), strict=True)
        context = torch.cat([self._attend(layer, *piece) for piece in pieces])
        if last:
            context, states = context[batch.head_slots], states[batch.heads]
        elif padded:
            context = context[batch.token_slots]
        states = add(name + "attention.output", context, states)
        inner = functional.gelu(self._linear(name + "intermediate.dense", states, adapters))
        return add(name + "output", inner, states)

    def _attend(self, layer: int, view: View, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        block = view.block
        query, key, value = (each.unflatten(0, block.tokens.shape) for each in (query, key, value))
        if block.sentences is not None:
            keys, values = block.sentences[layer].to(key.dtype)
            key, value = torch.cat([keys, key], 1), torch.cat([values, value], 1)
        if layer == self.layers - 1:
            query = query.take_along_dim(block.heads[:, :, None], 1)
        query, key, value = (
            each.unflatten(2, (self._heads, -1)).transpose(1, 2) for each in (query, key, value)
        )
        position_query, position_key = self._by_distance(layer, block.reach)
        scores = query @ key.mT
        scores += (query @ position_key).gather(3, view.distances)
        scores += (key @ position_query).mT.gather(2, view.distances)
        scores = view.mask.add(scores, alpha=(3 * query.shape[3]) ** -0.5)
        return (scores.softmax(3) @ value).transpose(1, 2).flatten(2).flatten(0, 1)

    def _by_distance(self, layer: int, reach: int) -> tuple[Tensor, Tensor]:
        """The queries and keys of the distances -reach to reach, as [head, width, distance]."""
        if layer not in self._projected:
            table = self.weights["deberta.encoder.rel_embeddings.weight"]
            rows = self._norm("deberta.encoder.LayerNorm", table)
            query, key = (
                self._exact(f"{LAYER}{layer}.attention.self.{kind}_proj", rows)[self._buckets]
                .unflatten(1, (self._heads, -1))
                .permute(1, 2, 0)
                for kind in ("query", "key")
            )
            self._projected[layer] = query, key
        query, key = self._projected[layer]
        near = slice(query.shape[2] // 2 - reach, query.shape[2] // 2 + reach + 1)
        return query[:, :, near], key[:, :, near]

    def _linear(self, name: str, states: Tensor, adapters: Adapters | None) -> Tensor:
        if self.hardware.precision == "int8" and name.startswith(LAYER):
            if name not in self._quick:
                self._quick[name] = Int8Linear(*self._weight_and_bias(name))
            result = self._quick[name](states)
        else:
            result = self._exact(name, states)
        return adapters.adjust(name, states, result) if adapters else result

    def _exact(self, name: str, states: Tensor) -> Tensor:
        return functional.linear(states, *self._weight_and_bias(name))

    def _norm(self, name: str, states: Tensor) -> Tensor:
        weight, bias = self._weight_and_bias(name)
        return functional.layer_norm(states, weight.shape, weight, bias, self._epsilon)

    def _weight_and_bias(self, name: str) -> tuple[Tensor, Tensor]:
        return self.weights[name + ".weight"], self.weights[name + ".bias"]


def _drop(states: Tensor) -> Tensor:
    return functional.dropout(states, DROPOUT, torch.is_grad_enabled())


def _buckets(buckets: int, longest: int) -> Tensor:
    """The position table's row for each distance: exact when near, logarithmic when far."""
    distance, near = torch.arange(-longest, longest + 1), buckets // 2
    far = torch.log(distance.abs().clamp(min=near) / near) / math.log((longest - 1) / near)
    far = (torch.ceil(far * (near - 1)).long() + near) * distance.sign()
    return (torch.where(distance.abs() <= near, distance, far) + buckets).clamp(0, 2 * buckets - 1)
