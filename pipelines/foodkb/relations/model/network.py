"""DeBERTa-v3's forward pass over packed groups, on transformers' own weights."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from foodkb.errors import FoodkbError
from foodkb.learning.hardware import Hardware
from foodkb.relations.model.base import Base
from foodkb.relations.model.packing import Batch, Block

WORDS = "deberta.embeddings.word_embeddings.weight"
LAYER = "deberta.encoder.layer."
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
    def __init__(
        self, base: Base, hardware: Hardware, tuned: Mapping[str, Tensor] | None = None
    ) -> None:
        config = json.loads((base.folder / "config.json").read_bytes())
        labels = {name.lower(): int(i) for i, name in config.get("id2label", {}).items()}
        if "entailment" not in labels or any(config.get(k) != v for k, v in ARCHITECTURE.items()):
            raise FoodkbError(
                f"{base.name} is not a DeBERTa-v3 entailment model: name one as model.base in "
                "params.yaml, such as cross-encoder/nli-deberta-v3-base."
            )
        self.hardware = hardware
        self.layers: int = config["num_hidden_layers"]
        self._heads: int = config["num_attention_heads"]
        self._epsilon: float = config["layer_norm_eps"]
        self._entailment = labels["entailment"]
        self._buckets = _buckets(config["position_buckets"], config["max_position_embeddings"])
        self._buckets = self._buckets.to(hardware.device)
        self._projected: dict[int, tuple[Tensor, Tensor]] = {}
        self.dropout = 0.0
        # The file is mapped, not read: only the words that occur are ever paged in.
        stored = {**load_file(base.folder / "model.safetensors"), **(tuned or {})}
        self.weights = {
            name: weight.to(hardware.device, weight.dtype if name == WORDS else torch.float32)
            for name, weight in stored.items()
            if weight.is_floating_point()
        }

    def thaw(self) -> dict[str, Tensor]:
        """Make the layers and the classifier trainable, and return their weights."""
        thawed = {
            name: weight.clone().requires_grad_()
            for name, weight in self.weights.items()
            if name.startswith((LAYER, "pooler.", "classifier."))
        }
        self.weights.update(thawed)
        self._projected.clear()
        return thawed

    def __call__(self, batch: Batch) -> Tensor:
        """Each relation's log-odds of entailment against the other classes."""
        with self.hardware.autocast():
            words = functional.embedding(batch.ids, self.weights[WORDS]).float()
            states = self._drop(self._norm("deberta.embeddings.LayerNorm", words))
            views = [self._view(block, heads_only=False) for block in batch.blocks]
            for layer in range(self.layers - 1):
                states = self._layer(layer, states, batch, views)
            # Only the [CLS] rows of the last layer are ever read.
            views = [self._view(block, heads_only=True) for block in batch.blocks]
            states = self._layer(self.layers - 1, states, batch, views)
        pooled = functional.gelu(self._linear("pooler.dense", states.float()))
        logits = self._linear("classifier", self._drop(pooled))
        at = self._entailment
        return logits[:, at] - torch.cat([logits[:, :at], logits[:, at + 1 :]], 1).logsumexp(1)

    def _view(self, block: Block, heads_only: bool) -> View:
        positions, owners = block.positions, block.owners
        if heads_only:
            positions, owners = positions.gather(1, block.heads), owners.gather(1, block.heads)
        distances = positions[:, :, None] - block.positions[:, None, :] + block.reach
        keys = block.owners[:, None, :]
        mask = torch.where((keys == 0) | (keys == owners[:, :, None]), 0.0, -math.inf)
        return View(block, distances[:, None].expand(-1, self._heads, -1, -1), mask[:, None])

    def _layer(self, layer: int, states: Tensor, batch: Batch, views: list[View]) -> Tensor:
        name, last = f"{LAYER}{layer}.", layer == self.layers - 1
        key = self._linear(name + "attention.self.key_proj", states)
        value = self._linear(name + "attention.self.value_proj", states)
        query = self._linear(name + "attention.self.query_proj", states)
        reach = max(block.reach for block in batch.blocks)
        by_distance = self._position_projections(layer, reach)
        tokens = torch.cat([view.block.tokens.ravel() for view in views])
        sizes = [view.block.tokens.numel() for view in views]
        pieces = [each.index_select(0, tokens).split(sizes) for each in (query, key, value)]
        context = torch.cat(
            [
                self._attend(view, q, k, v, by_distance, last)
                for view, q, k, v in zip(views, *pieces, strict=True)
            ]
        ).index_select(0, batch.head_slots if last else batch.token_slots)
        if last:
            states = states.index_select(0, batch.heads)
        states = self._add(name + "attention.output", context, states)
        inner = functional.gelu(self._linear(name + "intermediate.dense", states))
        return self._add(name + "output", inner, states)

    def _attend(
        self,
        view: View,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        by_distance: tuple[Tensor, Tensor],
        last: bool,
    ) -> Tensor:
        block = view.block
        query, key, value = (
            each.view(*block.tokens.shape, self._heads, -1).transpose(1, 2)
            for each in (query, key, value)
        )
        if last:
            query = query.take_along_dim(block.heads[:, None, :, None], 2)
        middle = by_distance[0].shape[2] // 2
        position_query, position_key = (
            each[:, :, middle - block.reach : middle + block.reach + 1] for each in by_distance
        )
        scores = query @ key.mT
        scores += (query @ position_key).gather(3, view.distances)
        scores += (key @ position_query).mT.gather(2, view.distances)
        scores = view.mask.add(scores, alpha=(3 * query.shape[3]) ** -0.5)
        return (scores.softmax(3) @ value).transpose(1, 2).flatten(2).flatten(0, 1)

    def _position_projections(self, layer: int, reach: int) -> tuple[Tensor, Tensor]:
        """The queries and keys of the distances -reach to reach, as [head, width, distance]."""
        learning = torch.is_grad_enabled()
        if learning:
            self._projected.pop(layer, None)
        elif layer in self._projected and self._projected[layer][0].shape[2] > 2 * reach:
            return self._projected[layer]
        middle = len(self._buckets) // 2
        table = self.weights["deberta.encoder.rel_embeddings.weight"]
        rows = table[self._buckets[middle - reach : middle + reach + 1]]
        rows = self._norm("deberta.encoder.LayerNorm", rows)
        query, key = (
            self._linear(f"{LAYER}{layer}.attention.self.{kind}_proj", rows)
            .view(len(rows), self._heads, -1)
            .permute(1, 2, 0)
            for kind in ("query", "key")
        )
        if not learning:
            self._projected[layer] = query, key
        return query, key

    def _add(self, name: str, update: Tensor, states: Tensor) -> Tensor:
        update = self._drop(self._linear(name + ".dense", update))
        return self._norm(name + ".LayerNorm", update + states)

    def _linear(self, name: str, states: Tensor) -> Tensor:
        weight, bias = self.weights[name + ".weight"], self.weights[name + ".bias"]
        return functional.linear(states, weight, bias)

    def _norm(self, name: str, states: Tensor) -> Tensor:
        weight, bias = self.weights[name + ".weight"], self.weights[name + ".bias"]
        return functional.layer_norm(states, weight.shape, weight, bias, self._epsilon)

    def _drop(self, states: Tensor) -> Tensor:
        return functional.dropout(states, self.dropout, torch.is_grad_enabled())


def _buckets(buckets: int, longest: int) -> Tensor:
    """The position table's row for each distance: exact when near, logarithmic when far."""
    distance, near = torch.arange(-longest, longest + 1), buckets // 2
    far = torch.log(distance.abs().clamp(min=near) / near) / math.log((longest - 1) / near)
    far = (torch.ceil(far * (near - 1)).long() + near) * distance.sign()
    return (torch.where(distance.abs() <= near, distance, far) + buckets).clamp(0, 2 * buckets - 1)
