"""What the loop keeps in a model's folder, beside the task's own files."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

import polars as pl
from pydantic import BaseModel, ValidationError

from foodkb.errors import FoodkbError
from foodkb.ids import content_id
from foodkb.params import ModelParams, Params
from foodkb.tables import ITEM_KEYS
from foodkb.task import Scorer, Task

_CARD, _RECORD, _TRAINED_ON = "model.json", "training.json", "trained_on.parquet"


@dataclass(frozen=True)
class Training:
    """How a model came to be, or why there is none."""

    inputs: str = ""
    model_id: str | None = None
    skipped: str | None = None
    labels: int = 0
    figures: dict[str, Any] = field(default_factory=dict)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _RECORD).write_text(json.dumps(asdict(self), indent=2) + "\n")


class ModelCard(BaseModel):
    """Says how to use the weights beside it. Each task adds what its models need."""

    format: Literal[1] = 1
    model: ModelParams  # with the base pinned: a commit, or an absolute path

    def save(self, folder: Path) -> None:
        (folder / _CARD).write_text(self.model_dump_json(indent=2) + "\n")

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return cls.model_validate_json((folder / _CARD).read_bytes())
        except (OSError, ValidationError) as error:
            raise damaged(folder / _CARD) from error


def read_training(files: Mapping[str, Path]) -> Training:
    return Training(**json.loads(files[_RECORD].read_bytes()))


def trained_on(files: Mapping[str, Path]) -> pl.DataFrame:
    """The keys of the items that the model learnt from."""
    if _TRAINED_ON not in files:
        return pl.DataFrame(schema=ITEM_KEYS)
    return pl.read_parquet(files[_TRAINED_ON].read_bytes())


def inputs_id(train: pl.DataFrame, val: pl.DataFrame, params: Params) -> str:
    """Changes exactly when training would have something new to go on."""
    labels = (rows.select("item_id", "label", "detail").write_csv() for rows in (train, val))
    return content_id(*labels, params.model_dump_json(include={"seed", "model", "training"}))


def train_candidate(
    task: Task, train: pl.DataFrame, val: pl.DataFrame, params: Params, out: Path
) -> Training:
    """Fill the empty folder `out` with a model, or with the reason why none can be trained."""
    inputs = inputs_id(train, val, params)
    missing = [label for label in task.needed_labels if label not in train["label"]]
    if missing:
        training = Training(
            inputs, skipped=f"there is no {' or '.join(missing)} training label yet"
        )
    else:
        figures = task.models().train(train, val, params, out)
        train.select(*ITEM_KEYS).write_parquet(out / _TRAINED_ON)
        digests = (_digest(file) for file in sorted(out.rglob("*")) if file.is_file())
        training = Training(inputs, content_id(*digests), labels=train.height, figures=figures)
    training.save(out)
    return training


def scored(items: pl.DataFrame, scorer: Scorer) -> pl.DataFrame:
    return items.with_columns(scorer(items))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def damaged(file: Path) -> FoodkbError:
    return FoodkbError(
        f"The model's {file.name} is missing, damaged or from another version of foodkb: run "
        "`dvc pull` in the workspace, or train again."
    )
