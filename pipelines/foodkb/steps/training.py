"""Train a candidate, evaluate it and promote it."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from foodkb.errors import FoodkbError
from foodkb.jobs.work import Job, has_scores, scores_in
from foodkb.learning.model_folder import Training, inputs_id, read_training, trained_on
from foodkb.learning.promotion import judge
from foodkb.learning.splits import apart_from
from foodkb.steps import stages
from foodkb.steps.pods import starting_point
from foodkb.steps.rollback import is_held, judged_ids
from foodkb.steps.rounds import current_round
from foodkb.steps.scores import held_out_scores, promoted_id, scores_of, store_scores
from foodkb.tables import CANDIDATE, PROMOTED, PROMOTIONS, TEST, TRAIN, VAL
from foodkb.workspace.folder import Folder
from foodkb.workspace.repository import Workspace
from foodkb.workspace.tree import Commit, Tree

_NOTHING = {"trained": False, "promoted": False}


def is_trained(tree: Tree) -> bool:
    """Whether training has had its turn at today's labels and settings."""
    candidate = read_training(tree.files(CANDIDATE))
    judged = candidate.skipped or candidate.model_id in judged_ids(tree)
    return bool(judged) and candidate.inputs == _inputs(tree)


def jobs(head: Commit, *, when_due: bool = False) -> Iterator[Job]:
    """The one job that gives today's candidate and its scores, if training has work to do."""
    if not (when_due and current_round(head).has_batch_out) and not is_trained(head):
        yield _job(head)


def train(
    workspace: Workspace, *, when_due: bool = False, sent_from: str | None = None
) -> dict[str, Any]:
    stages.settled(workspace)
    head, run = starting_point(workspace, sent_from)
    if when_due and current_round(head).has_batch_out:
        return _NOTHING | {"summary": "A batch is open: training waits until it closes."}
    for version in (head, workspace.head()):
        if is_trained(version):
            return _idle(read_training(version.files(CANDIDATE)))
    with run(_job(head)) as result, workspace.locked():
        candidate = read_training(Folder(result).files("candidate"))
        if candidate.model_id and _needs_verdict(workspace.head(), candidate.model_id):
            return _promote(workspace, head, result, candidate)
        with workspace.change("Record a training run that gave no new model") as change:
            _record_candidate(change, result / "candidate", candidate)
        return _idle(candidate)


def _needs_verdict(tree: Tree, model_id: str) -> bool:
    """An older model comes again when labels or settings are changed back."""
    latest = (promoted_id(tree), tree.read(PROMOTIONS)["model_id"].last())
    return model_id not in judged_ids(tree) or model_id not in latest


def _idle(candidate: Training) -> dict[str, Any]:
    reason = candidate.skipped or "the labels and settings give no new model"
    return _NOTHING | {"reason": reason, "summary": f"Training was skipped: {reason}."}


def _inputs(tree: Tree) -> str:
    return inputs_id(tree.read(TRAIN), tree.read(VAL), tree.params)


def _job(head: Commit) -> Job:
    tables = {split.name: head.read(split) for split in (TRAIN, VAL, TEST)}
    models = {}
    if read_training(head.files(CANDIDATE)).inputs == _inputs(head):  # left by `dvc repro`
        models["candidate"] = head.files(CANDIDATE)
    if incumbent_id := promoted_id(head):
        fair = apart_from(tables["val"], trained_on(head.files(PROMOTED)))
        known = scores_of(head, incumbent_id)
        new = fair.join(known, on="item_id", how="anti", maintain_order="left")
        if new.height:
            tables["new_to_promoted"], models["promoted"] = new, head.files(PROMOTED)
    return Job("train", head.task.name, head.text("params.yaml"), tables, models)


def _record_candidate(change: Folder, folder: Path, candidate: Training) -> None:
    # If labels came in meanwhile, the stage stays stale and the next run trains again.
    if candidate.inputs == _inputs(change):
        change.put_folder(CANDIDATE, folder)
        change.stages.append("train")


def _promote(
    workspace: Workspace, head: Commit, result: Path, candidate: Training
) -> dict[str, Any]:
    model_id, incumbent_id = str(candidate.model_id), promoted_id(head)
    folder, own = result / "candidate", scores_in(result, "val")
    new_scores = {model_id: own}
    val, old = head.read(VAL), None
    if incumbent_id:
        old = held_out_scores(head, VAL)
        if has_scores(result, "new_to_promoted"):
            new_scores[incumbent_id] = new = scores_in(result, "new_to_promoted")
            old = pl.concat([old, val.join(new, on="item_id")])
    ours = val.join(own, on="item_id", maintain_order="left")
    verdict = judge(head.task.metrics, ours, old, head.params.seed)
    if held := is_held(workspace.head()):
        verdict = replace(verdict, promoted=False, reason="a rollback holds the live model")
    if verdict.promoted:
        new_scores[model_id] = pl.concat([own, scores_in(result, "test")])

    verb = "Promote" if verdict.promoted else "Turn down"
    with workspace.change(f"{verb} model {model_id}") as change:
        if promoted_id(change) != incumbent_id:
            raise FoodkbError("Another step promoted a model meanwhile: run `foodkb train` again.")
        _record_candidate(change, folder, candidate)
        if verdict.promoted:
            change.put_folder(PROMOTED, folder)
        for owner, rows in new_scores.items():
            store_scores(change, owner, rows)
        record = asdict(verdict) | {
            "model_id": model_id,
            "incumbent_id": incumbent_id,
            "labels": candidate.labels,
            "round": current_round(workspace.head()).in_progress,
            "held": held,
        }
        change.append(PROMOTIONS, pl.DataFrame([record | {"at": datetime.now(UTC)}]))
        stages.rebuild(change, "evaluate")
    outcome = "promoted it" if verdict.promoted else "did not promote it"
    name = head.task.metrics.main.upper()
    figure = "" if verdict.metric is None else f" (validation {name} {verdict.metric:.3f})"
    summary = f"Trained on {candidate.labels:,} labels{figure} and {outcome}: {verdict.reason}."
    return {"trained": True, **record, "summary": summary}
