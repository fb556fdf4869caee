"""Low-rank adapters: all that training changes, and all that a stored model holds."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from foodkb.learning.model_folder import damaged

RANK = 16
DOWN_RATE = 0.3  # of the learning rate: the other half starts from zero and has further to go
FILE = "adapters.safetensors"


@dataclass(frozen=True)
class Adapters:
    weights: Mapping[str, Tensor]

    @classmethod
    def new(cls, shapes: Mapping[str, torch.Size], device: torch.device) -> "Adapters":
        """For linear maps of these shapes. Until they are trained they change nothing."""
        weights = {}
        for name, (outputs, inputs) in sorted(shapes.items()):
            weights[f"{name}.down"] = torch.randn(inputs, RANK) * inputs**-0.5
            weights[f"{name}.up"] = torch.zeros(RANK, outputs)
        return cls({name: w.to(device).requires_grad_() for name, w in weights.items()})

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "Adapters":
        try:
            stored = load_file(folder / FILE)
        except (OSError, SafetensorError) as error:
            raise damaged(folder / FILE) from error
        return cls({name: w.to(device, torch.float32) for name, w in stored.items()})

    def save(self, folder: Path) -> None:
        save_file(
            {name: w.detach().half().cpu() for name, w in self.weights.items()}, folder / FILE
        )

    def at_rate(self, rate: float) -> list[tuple[Tensor, float]]:
        return [
            (w, rate * (DOWN_RATE if n.endswith("down") else 1)) for n, w in self.weights.items()
        ]

    def adjust(self, name: str, states: Tensor, result: Tensor) -> Tensor:
        """`result` is the named linear map of `states`."""
        return result.addmm(states @ self.weights[f"{name}.down"], self.weights[f"{name}.up"])
