"""params.yaml as checked, typed values, and the presets that change it."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product, starmap
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, ValidationError

from foodkb.errors import FoodkbError
from foodkb.shipped import SHIPPED


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class HarvestParams(Section):
    sources: list[Literal["litsense", "pubtator3"]] = Field(min_length=1)
    queries_per_run: int = Field(ge=1)
    rest_days: float = Field(ge=0, le=36_500)


class BatchParams(Section):
    size: int = Field(ge=1)
    strategy: Literal["uncertainty", "mix", "likely", "stratified", "random"]
    grouped: bool
    band: float = Field(default=1, gt=0, le=1)  # only items this near to a toss-up are selected
    per_sentence: int = Field(ge=1)
    deadline_hours: float = Field(gt=0, le=87_600)
    cold_start_sample: int = Field(ge=0)


class LabelParams(Section):
    consensus: Literal["majority", "strict"]


class SplitParams(Section):
    val_size: int = Field(ge=0)
    test_size: int = Field(ge=0)
    batch_share: float = Field(ge=0, le=1)
    paper_share: float = Field(ge=0, lt=0.5)


class BaseParams(Section):
    base: str = Field(min_length=1)
    revision: str | None


class ModelParams(BaseParams):
    method: Literal["marked", "one-pass", "plain", "tagger", "crf"]
    first_pass: BaseParams | None = None
    chinese_base: str | None = None  # tagger: in place of `base` when most titles are Chinese
    window: int = Field(default=2, ge=1, le=12)  # crf: the units on each side that it sees


@dataclass(frozen=True)
class Setting:
    """One point of the training grid."""

    epochs: int
    batch_size: int
    learning_rate: float


T = TypeVar("T")
OneOrMore = Annotated[
    list[T], Field(min_length=1), BeforeValidator(lambda v: v if isinstance(v, list) else [v])
]


class TrainingParams(Section):
    epochs: OneOrMore[PositiveInt]
    batch_size: OneOrMore[PositiveInt]
    learning_rate: OneOrMore[Annotated[float, Field(gt=0, lt=1)]]
    skips_as_negatives: bool
    calibrate: bool

    def grid(self) -> list[Setting]:
        return list(starmap(Setting, product(self.epochs, self.batch_size, self.learning_rate)))


class FactParams(Section):
    min_precision: float = Field(gt=0, lt=1)


class Params(Section):
    seed: int = Field(ge=0)
    harvest: HarvestParams
    batch: BatchParams
    labels: LabelParams
    splits: SplitParams
    model: ModelParams
    training: TrainingParams
    facts: FactParams


def parse_params(content: bytes | str) -> Params:
    try:
        return Params.model_validate(yaml.safe_load(content))
    except yaml.YAMLError as error:
        raise FoodkbError(f"params.yaml is not YAML: {' '.join(str(error).split())}.") from error
    except ValidationError as error:
        faults = "; ".join(
            f"{'.'.join(map(str, fault['loc'])) or 'the file'}: {fault['msg'].lower()}"
            for fault in error.errors()
        )
        raise FoodkbError(f"Correct params.yaml ({faults}).") from error


def preset_text(
    name: str, overrides: Mapping[str, Any] | None = None, task: str = "relations"
) -> str:
    """The shipped params.yaml, comments and all, with a preset and then the overrides applied."""
    from ruamel.yaml import YAML

    presets = yaml.safe_load(Path(__file__).with_name("presets.yaml").read_bytes())[task]
    if name not in presets:
        raise FoodkbError(f"There is no preset {name!r}: choose one of {', '.join(presets)}.")
    editor, text = YAML(), io.StringIO()
    document = editor.load(SHIPPED / "params.yaml")
    for changes in (presets["default"], presets[name], overrides or {}):
        _merge(document, changes)
    editor.dump(document, text)
    return text.getvalue()


def _merge(document: dict[str, Any], changes: Mapping[str, Any]) -> None:
    for key, value in changes.items():
        if isinstance(value, Mapping) and document.get(key):
            _merge(document[key], value)
        else:
            document[key] = value
