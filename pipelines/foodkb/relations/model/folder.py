"""A trained model's folder: safetensors, and a card that says how to use them."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from foodkb.errors import FoodkbError
from foodkb.params import ModelParams
from foodkb.relations.model.calibration import Calibration

CARD = "model.json"


class Card(BaseModel):
    format: Literal[1] = 1
    model: ModelParams  # with the base pinned: a commit, or an absolute path
    calibration: Calibration = Calibration()

    def save(self, folder: Path) -> None:
        (folder / CARD).write_text(self.model_dump_json(indent=2) + "\n")


def read_card(folder: Path) -> Card:
    try:
        return Card.model_validate_json((folder / CARD).read_bytes())
    except (OSError, ValidationError) as error:
        raise damaged(folder / CARD) from error


def damaged(file: Path) -> FoodkbError:
    return FoodkbError(
        f"The model's {file.name} is missing, damaged or from another version of foodkb: run "
        "`dvc pull` in the workspace, or train again."
    )
