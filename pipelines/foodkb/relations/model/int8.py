"""A frozen linear map in 8-bit integers, at two or three times fp32's speed on an x86 processor."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor

# Without VNNI the processor adds two products in 16 bits, which 8-bit weights could overflow.
_WEIGHT_STEPS = 127 if torch.cpu._is_vnni_supported() else 63


class Int8Linear:
    """Each token has a scale of its own, so its result does not depend on its batch."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self._scales = weight.abs().amax(1).clamp(min=1e-12) / _WEIGHT_STEPS
        whole = (weight / self._scales[:, None]).round()
        self._packed = torch.ops.onednn.qlinear_prepack(whole.to(torch.int8).contiguous(), None)
        self._zeros = torch.zeros(len(weight), dtype=torch.int64)
        self._weight, self._bias, self._sums = weight, bias, whole.sum(1) * self._scales

    def __call__(self, states: Tensor) -> Tensor:
        if not states.requires_grad:
            return self.map(states)
        result: Tensor = _Through.apply(states, self)  # type: ignore[no-untyped-call]
        return result

    def map(self, states: Tensor) -> Tensor:
        low, high = states.amin(1, keepdim=True), states.amax(1, keepdim=True)
        step = (high - low).clamp(min=1e-20) / 255
        whole = states.mul(1 / step).add_(0.5 - low / step).to(torch.uint8)
        result: Tensor = torch.ops.onednn.qlinear_pointwise(
            *(whole, 1.0, 0, self._packed, self._scales, self._zeros, None),
            *(1.0, 0, torch.float32, "none", [], ""),
        )
        return torch.addcmul(self._bias, result, step, out=result).addcmul_(low, self._sums)

    @cached_property
    def transposed(self) -> "Int8Linear":
        return Int8Linear(self._weight.T, torch.zeros(self._weight.shape[1]))


class _Through(torch.autograd.Function):
    """The gradient ignores the rounding, and goes back in 8 bits too."""

    @staticmethod
    def forward(context: Any, states: Tensor, linear: Int8Linear) -> Tensor:
        context.linear = linear
        return linear.map(states)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return context.linear.transposed.map(gradients[0].contiguous()), None
