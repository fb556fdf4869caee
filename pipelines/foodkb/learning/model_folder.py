"""What the loop keeps in a model's folder, beside the task's own files."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from foodkb.ids import content_id
from foodkb.params import Params
from foodkb.tables import ITEM_KEYS
from foodkb.task import Task

_RECORD, _TRAINED_ON = "training.json", "trained_on.parquet"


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


def read_training(files: Mapping[str, Path]) -> Training:
    return Training(**json.loads(files[_RECORD].read_bytes()))


def trained_on(files: Mapping[str, Path]) -> pl.DataFrame:
    """The keys of the items that the model learnt from."""
    if _TRAINED_ON not in files:
        return pl.DataFrame(schema=ITEM_KEYS)
    return pl.read_parquet(files[_TRAINED_ON].read_bytes())


def inputs_id(train: pl.DataFrame, val: pl.DataFrame, params: Params) -> str:
    """Changes exactly when training would have something new to go on."""
    labels = (rows.select("item_id", "label").write_csv() for rows in (train, val))
    return content_id(*labels, params.model_dump_json(include={"seed", "model", "training"}))


def train_candidate(
    task: Task, train: pl.DataFrame, val: pl.DataFrame, params: Params, out: Path
) -> Training:
    """Fill the empty folder `out` with a model, or with the reason why none can be trained."""
    inputs = inputs_id(train, val, params)
    missing = [label for label in ("positive", "negative") if label not in train["label"]]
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


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
