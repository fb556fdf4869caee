"""What a job is given, and what it does. Its result is a folder."""

import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import polars as pl

from foodkb.learning.model_folder import read_training, scored, train_candidate
from foodkb.params import parse_params
from foodkb.tables import SCORE_COLUMNS
from foodkb.task import Scorer, load_task

Kind = Literal["train", "score"]


@dataclass(frozen=True)
class Job:
    kind: Kind
    task: str
    params: str  # the text of params.yaml
    tables: Mapping[str, pl.DataFrame]
    models: Mapping[str, Mapping[str, Path]]  # each model's files, by name


#: Gives a job's result for as long as the block lasts.
Runner = Callable[[Job], AbstractContextManager[Path]]


@contextmanager
def run_here(job: Job) -> Iterator[Path]:
    with TemporaryDirectory(prefix="foodkb-") as out:
        {"train": _train, "score": _score}[job.kind](job, Path(out))
        yield Path(out)


def has_scores(result: Path, table: str) -> bool:
    return (result / f"{table}.parquet").exists()


def scores_in(result: Path, table: str) -> pl.DataFrame:
    """The `item_id` and the scores of each row in one of the job's tables."""
    return pl.read_parquet((result / f"{table}.parquet").read_bytes())


def _train(job: Job, out: Path) -> None:
    """Train `candidate` unless it is given, and score all that its promotion rests on."""
    task, tables, folder = load_task(job.task), job.tables, out / "candidate"
    if "candidate" in job.models:
        training = read_training(job.models["candidate"])
        _copy(job.models["candidate"], folder)
    else:
        folder.mkdir()
        params = parse_params(job.params)
        training = train_candidate(task, tables["train"], tables["val"], params, folder)
    if training.model_id:
        _write_scores(job, task.models().load(folder), out, "val", "test")
        if "promoted" in job.models:
            _write_scores(job, _load(job, "promoted"), out, "new_to_promoted")


def _score(job: Job, out: Path) -> None:
    """Score `items` with the promoted model, or else with the pretrained one if it can."""
    if "promoted" in job.models:
        _write_scores(job, _load(job, "promoted"), out, "items")
    elif scorer := load_task(job.task).models().pretrained(parse_params(job.params)):
        _write_scores(job, scorer, out, "items")


def _write_scores(job: Job, scorer: Scorer, out: Path, *tables: str) -> None:
    for name in tables:
        scores = scored(job.tables[name], scorer).select("item_id", *SCORE_COLUMNS)
        scores.write_parquet(out / f"{name}.parquet")


def _load(job: Job, model: str) -> Scorer:
    with TemporaryDirectory(prefix="foodkb-") as folder:
        _copy(job.models[model], Path(folder))
        return load_task(job.task).models().load(Path(folder))


def _copy(files: Mapping[str, Path], folder: Path) -> None:
    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)
