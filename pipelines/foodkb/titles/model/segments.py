"""A semi-Markov CRF: every set of spans that do not overlap has a probability."""

import torch
from torch import Tensor, nn

WIDEST = 24  # units in a span
_PAIRED = 64
_NEVER = -1e4


class SpanHead(nn.Module):
    """Scores a span by its first unit, its last, all that it holds, and its length."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Linear(width, _PAIRED + 2)
        self.last = nn.Linear(width, _PAIRED + 1)
        self.by_length = nn.Parameter(torch.full((WIDEST,), -2.0))

    def forward(self, firsts: Tensor, lasts: Tensor, counts: Tensor) -> Tensor:
        """From each unit's first and last token, [title, unit, width], to [title, end, length]."""
        opening, closing = self.first(firsts), self.last(lasts)
        inside = opening[..., 1].cumsum(1)
        begins = opening[..., 0] - inside + opening[..., 1]
        scores = closing[..., 1:] @ opening[..., 2:].mT / _PAIRED**0.5  # [title, end, start]
        scores = scores + (closing[..., 0] + inside)[:, :, None] + begins[:, None, :]
        ends = torch.arange(firsts.shape[1], device=firsts.device)[:, None]
        starts = ends - torch.arange(WIDEST, device=firsts.device)
        spans: Tensor = scores.take_along_dim(starts.clamp(min=0)[None], 2) + self.by_length
        return spans.masked_fill((starts < 0) | (ends >= counts[:, None, None]), _NEVER)


def log_partition(scores: Tensor) -> Tensor:
    """For each title, over all its sets of spans. A unit outside every span scores 0."""
    before = scores.new_zeros(len(scores), WIDEST)  # at the last WIDEST cuts, the nearest first
    for ending in scores.unbind(1):
        here = torch.cat([before[:, :1], before + ending], 1).logsumexp(1, keepdim=True)
        before = torch.cat([here, before[:, :-1]], 1)
    return before[:, 0]


def probabilities(scores: Tensor) -> Tensor:
    """Of each span being marked."""
    with torch.enable_grad():
        scores = scores.detach().requires_grad_()
        return torch.autograd.grad(log_partition(scores).sum(), scores)[0]
