"""A frozen linear map in 8-bit integers, at twice fp32's speed on an x86 processor."""

import torch
from torch import Tensor

# Without VNNI the processor adds two products in 16 bits, which 8-bit weights could overflow.
_WEIGHT_STEPS = 127 if torch.cpu._is_vnni_supported() else 63


class Int8Linear:
    """Each token has a scale of its own, so its result does not depend on its batch."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self._scales = weight.abs().amax(1).clamp(min=1e-12) / _WEIGHT_STEPS
        whole = (weight / self._scales[:, None]).round()
        self._packed = torch.ops.onednn.qlinear_prepack(whole.to(torch.int8), None)
        self._zeros = torch.zeros(len(weight), dtype=torch.int64)
        self._sums, self._bias = whole.sum(1) * self._scales, bias

    def __call__(self, states: Tensor) -> Tensor:
        low, high = states.amin(1, keepdim=True), states.amax(1, keepdim=True)
        step = (high - low).clamp(min=1e-12) / 255
        whole = torch.addcdiv(0.5 - low / step, states, step).to(torch.uint8)
        result: Tensor = torch.ops.onednn.qlinear_pointwise(
            *(whole, 1.0, 0, self._packed, self._scales, self._zeros, None),
            *(1.0, 0, torch.float32, "none", [], ""),
        )
        return result.mul_(step).addcmul_(low, self._sums).add_(self._bias)
