"""Train a candidate, evaluate it and promote it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from foodkb.errors import FoodkbError
from foodkb.learning.model_folder import (
    Training,
    inputs_id,
    read_training,
    train_candidate,
    trained_on,
)
from foodkb.learning.promotion import judge
from foodkb.learning.splits import apart_from
from foodkb.steps import stages
from foodkb.steps.rounds import current_round
from foodkb.steps.scores import (
    held_out_scores,
    load_promoted,
    promoted_id,
    scored,
    scores_of,
    store_scores,
)
from foodkb.tables import CANDIDATE, PROMOTED, PROMOTIONS, TEST, TRAIN, VAL
from foodkb.workspace.folder import Folder
from foodkb.workspace.repository import Workspace
from foodkb.workspace.tree import Commit, Tree

_NOTHING = {"trained": False, "promoted": False}


def is_trained(tree: Tree) -> bool:
    """Whether training has had its turn at today's labels and settings."""
    candidate = read_training(tree.files(CANDIDATE))
    judged = candidate.skipped or candidate.model_id in tree.read(PROMOTIONS)["model_id"]
    return bool(judged) and candidate.inputs == _inputs(tree)


def train(workspace: Workspace, *, when_due: bool = False) -> dict[str, Any]:
    head = workspace.settled()
    if when_due and current_round(head).has_batch_out:
        return _NOTHING | {"summary": "A batch is open: training waits until it closes."}
    if is_trained(head):
        return _idle(read_training(head.files(CANDIDATE)))
    with _candidate(head) as (folder, candidate):
        if candidate.model_id and candidate.model_id not in head.read(PROMOTIONS)["model_id"]:
            return _promote(workspace, head, folder, candidate)
        with workspace.change("Record a training run that gave no new model") as change:
            _record_candidate(change, folder, candidate)
        return _idle(candidate)


def _idle(candidate: Training) -> dict[str, Any]:
    reason = candidate.skipped or "the labels and settings give no new model"
    return _NOTHING | {"reason": reason, "summary": f"Training was skipped: {reason}."}


def _inputs(tree: Tree) -> str:
    return inputs_id(tree.read(TRAIN), tree.read(VAL), tree.params)


@contextmanager
def _candidate(head: Commit) -> Iterator[tuple[Path, Training]]:
    """Today's candidate: the one that `dvc repro` left, or else a new one, trained unlocked."""
    stored = read_training(head.files(CANDIDATE))
    if stored.inputs == _inputs(head):
        with head.folder(CANDIDATE) as folder:
            yield folder, stored
    else:
        with TemporaryDirectory(prefix="foodkb-") as out:
            rows = head.read(TRAIN), head.read(VAL)
            yield Path(out), train_candidate(head.task, *rows, head.params, Path(out))


def _record_candidate(change: Folder, folder: Path, candidate: Training) -> None:
    # If labels came in meanwhile, the stage stays stale and the next run trains again.
    if candidate.inputs == _inputs(change):
        change.put_folder(CANDIDATE, folder)
        change.stages.append("train")


def _promote(
    workspace: Workspace, head: Commit, folder: Path, candidate: Training
) -> dict[str, Any]:
    model_id, incumbent_id = str(candidate.model_id), promoted_id(head)
    scorer = head.task.models().load(folder)
    val = scored(head.read(VAL), scorer)
    new_scores = {model_id: val}
    if incumbent_id:
        new_scores[incumbent_id] = old = _incumbent_scores(head, incumbent_id)
        val = val.join(
            old.select("item_id", incumbent="score"),
            on="item_id",
            how="left",
            maintain_order="left",
        )
    verdict = judge(val, head.params.seed)
    if verdict.promoted:
        new_scores[model_id] = pl.concat([new_scores[model_id], scored(head.read(TEST), scorer)])

    verb = "Promote" if verdict.promoted else "Turn down"
    with workspace.change(f"{verb} model {model_id}") as change:
        if promoted_id(change) != incumbent_id:
            raise FoodkbError("Another step promoted a model meanwhile: run `foodkb train` again.")
        _record_candidate(change, folder, candidate)
        if verdict.promoted:
            change.put_folder(PROMOTED, folder)
        for owner, rows in new_scores.items():
            store_scores(change, owner, rows)
        now = current_round(workspace.head())
        record = asdict(verdict) | {
            "model_id": model_id,
            "incumbent_id": incumbent_id,
            "labels": candidate.labels,
            "round": now.number + (now.phase == "idle"),
        }
        change.append(PROMOTIONS, pl.DataFrame([record | {"at": datetime.now(UTC)}]))
        stages.rebuild(change, "evaluate")
    outcome = "promoted it" if verdict.promoted else "did not promote it"
    figure = "" if verdict.metric is None else f" (validation AUCPR {verdict.metric:.3f})"
    summary = f"Trained on {candidate.labels:,} labels{figure} and {outcome}: {verdict.reason}."
    return {"trained": True, **record, "summary": summary}


def _incumbent_scores(head: Commit, model_id: str) -> pl.DataFrame:
    fair = apart_from(head.read(VAL), trained_on(head.files(PROMOTED)))
    new = fair.join(scores_of(head, model_id), on="item_id", how="anti", maintain_order="left")
    stored = held_out_scores(head, VAL)
    return pl.concat([stored, scored(new, load_promoted(head))]) if new.height else stored
