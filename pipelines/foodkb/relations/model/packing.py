"""Groups as tensors. Tokens lie end to end, so padding costs the linear layers nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from foodkb.learning.hardware import Hardware
from foodkb.relations.model.encoding import Group
from foodkb.relations.model.mentions import Ints


@dataclass(frozen=True)
class Block:
    """Groups whose attention is computed together, each padded to the longest."""

    tokens: Tensor  # [group, token]: indices into the packed tokens
    heads: Tensor  # [group, relation]: indices into the group's tokens
    # [group, key]: the keys are the sentence's tokens, if any, and then the group's own
    positions: Tensor
    owners: Tensor  # -1 for padding
    sentences: Tensor | None  # [layer, key or value, group, token, width]
    reach: int  # the greatest distance between two positions


@dataclass(frozen=True)
class Batch:
    ids: Tensor
    heads: Tensor  # each relation's [CLS] among the packed tokens
    blocks: Sequence[Block]
    # Where the packed tokens and the heads lie in the blocks' padded output
    token_slots: Tensor
    head_slots: Tensor
    rows: Ints


def pack(groups: Sequence[Group], hardware: Hardware, sentences: Sequence[Tensor] = ()) -> Batch:
    """A GPU gets one block, to save launches. A CPU gets one a group, to save padding.

    `sentences` has the keys and values of each group's sentence, as `Network.read` gives them.
    """

    def put(array: Ints) -> Tensor:
        return hardware.put(torch.from_numpy(array))

    starts = np.cumsum([0, *map(len, groups)])[:-1]
    width = len(groups) if hardware.is_gpu else 1
    blocks, real_tokens, real_heads = [], [], []
    for first in range(0, len(groups), width):
        members = groups[first : first + width]
        tokens = _pad([starts[first + i] + np.arange(len(g)) for i, g in enumerate(members)])
        heads = _pad([group.heads for group in members])
        positions = _pad([group.positions for group in members]).clip(0)
        owners = _pad([group.owners for group in members])
        read = None
        if sentences:
            places = _pad([np.arange(len(group.sentence)) for group in members])
            positions = np.hstack([places.clip(0), positions])
            owners = np.hstack([places.clip(max=0), owners])
            read = _stack(sentences[first : first + width], places.shape[1])
        blocks.append(
            Block(
                put(tokens.clip(0)),
                put(heads.clip(0)),
                put(positions),
                put(owners),
                read,
                int(positions.max()),
            )
        )
        real_tokens.append(tokens.ravel() >= 0)
        real_heads.append(heads.ravel() >= 0)
    return Batch(
        ids=put(np.concatenate([group.ids for group in groups])),
        heads=put(np.concatenate([s + g.heads for s, g in zip(starts, groups, strict=True)])),
        blocks=blocks,
        token_slots=put(np.flatnonzero(np.concatenate(real_tokens))),
        head_slots=put(np.flatnonzero(np.concatenate(real_heads))),
        rows=np.concatenate([group.rows for group in groups]),
    )


def _stack(sentences: Sequence[Tensor], longest: int) -> Tensor:
    if len(sentences) == 1:  # with no copy
        return sentences[0][:, :, None]
    return torch.stack([pad(each, (0, 0, 0, longest - each.shape[2])) for each in sentences], 2)


def _pad(rows: Sequence[Ints]) -> Ints:
    padded = np.full((len(rows), max(map(len, rows))), -1)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return padded
