"""Where a model runs, and at what precision."""

import os
import platform
from dataclasses import dataclass

import torch

from foodkb.errors import FoodkbError

PRECISIONS = ("auto", "fp32", "bf16", "int8")


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: str  # int8 is for frozen weights only: the others stay fp32

    @property
    def is_gpu(self) -> bool:
        return self.device.type == "cuda"

    @property
    def batch_tokens(self) -> int:
        """How many tokens go through a network at once: enough to fill a GPU, or a CPU's cache."""
        return 16384 if self.is_gpu else 768

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.precision == "bf16")

    def put(self, tensor: torch.Tensor) -> torch.Tensor:
        """Copy to the device without waiting for the work that is queued on it."""
        return tensor.pin_memory().to(self.device, non_blocking=True) if self.is_gpu else tensor


def find_hardware() -> Hardware:
    """CUDA when there is one, at its quickest sound precision unless FOODKB_PRECISION names one."""
    precision = os.environ.get("FOODKB_PRECISION") or "auto"
    if precision not in PRECISIONS:
        raise FoodkbError(
            f"FOODKB_PRECISION is {precision!r}: set it to one of {', '.join(PRECISIONS)}."
        )
    # oneDNN keeps a kernel and its buffers for every shape it meets, and packed shapes all differ.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "32")
    if torch.cuda.is_available():
        device, native = "cuda", torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        device, native = "cpu", torch.cpu._is_avx512_bf16_supported()
    has_int8 = device == "cpu" and platform.machine() == "x86_64"
    if precision == "auto":
        precision = "bf16" if native else "int8" if has_int8 else "fp32"
    elif precision == "int8" and not has_int8:
        raise FoodkbError("int8 runs only on an x86 processor: unset FOODKB_PRECISION.")
    return Hardware(torch.device(device), precision)
