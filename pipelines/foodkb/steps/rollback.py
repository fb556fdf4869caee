"""Make an earlier model live again, and keep it so until the operator releases it."""

from datetime import UTC, datetime
from typing import Any

import polars as pl

from foodkb.errors import FoodkbError
from foodkb.steps import stages
from foodkb.steps.rounds import current_round
from foodkb.steps.scores import promoted_id
from foodkb.tables import PROMOTED, PROMOTIONS
from foodkb.workspace.folder import Folder
from foodkb.workspace.git import git
from foodkb.workspace.repository import Workspace
from foodkb.workspace.tree import Commit, Tree


def is_held(tree: Tree) -> bool:
    return bool(tree.read(PROMOTIONS)["held"].last())


def judged_ids(tree: Tree) -> set[str]:
    """A candidate that only a hold kept out gets its turn after the release."""
    records = tree.read(PROMOTIONS)
    return set(records.filter(~pl.col("held") | is_held(tree))["model_id"])


def choices(head: Commit) -> dict[str, Any]:
    """The models that were ever live, the latest first."""
    live, held, metric = promoted_id(head), is_held(head), head.task.metrics.main.upper()
    models = _ever_live(head).select("model_id", "round", "labels", "metric").to_dicts()
    for model in models:
        model["text"] = (
            f"{model['model_id'][:8]}: round {model['round']}, {model['labels']:,} labels"
            + (f", {metric} {model['metric']:.3f}" if model["metric"] is not None else "")
        )
    now = f"{live[:8]} is live{' and held' * held}." if live else "No model has been promoted yet."
    summary = "\n".join([*(model["text"] for model in models), now])
    return {"models": models, "live": live, "held": held, "now": now, "summary": summary}


def roll_back(workspace: Workspace, to: str) -> dict[str, Any]:
    with workspace.locked():
        head = stages.settled(workspace)
        record = _named(head, to)
        model_id = record["model_id"][0]
        if model_id != promoted_id(head) or not is_held(head):
            with (
                _version_with(workspace, model_id).folder(PROMOTED) as files,
                workspace.change(f"Roll back to model {model_id}") as change,
            ):
                change.put_folder(PROMOTED, files)
                _note(change, head, record, "the operator rolled back to it", held=True)
                stages.rebuild(change, "evaluate")
    summary = (
        f"Model {model_id} of round {record['round'][0]} is live, and stays so until it is "
        "released. The facts follow at the next `score` and `publish`."
    )
    return {"model_id": model_id, "held": True, "summary": summary}


def release(workspace: Workspace) -> dict[str, Any]:
    with workspace.locked():
        head = stages.settled(workspace)
        if is_held(head):
            with workspace.change("Release the rollback") as change:
                record = _ever_live(head).filter(model_id=promoted_id(head))
                _note(change, head, record, "the operator released it", held=False)
                stages.rebuild(change, "evaluate")
    summary = "No model is held: the next one goes live unless it is worse."
    return {"model_id": promoted_id(head), "held": False, "summary": summary}


def _ever_live(tree: Tree) -> pl.DataFrame:
    promoted = tree.read(PROMOTIONS).filter("promoted")
    return promoted.unique("model_id", keep="first", maintain_order=True).reverse()


def _named(head: Commit, name: str) -> pl.DataFrame:
    """The record of a round's last new model, or of the model whose id begins so."""
    models, name = _ever_live(head), name.strip().lower().removeprefix("round-")
    if name.isdecimal() and len(name) < 6:
        found = models.filter(round=int(name)).head(1)
    else:
        found = models.filter(pl.col("model_id").str.starts_with(name))
    if found.height != 1:
        raise FoodkbError(
            f"{name!r} names no one model that was live: `foodkb rollback` lists them."
        )
    return found


def _version_with(workspace: Workspace, model_id: str) -> Commit:
    """Found by its message, so that no other model has to be fetched from the remote."""
    message = f"--grep=^Promote model {model_id}$"
    found = git(workspace.root, "log", "-1", "--format=%H", message).strip()
    if not found:
        raise FoodkbError(
            f"The commit that promoted model {model_id} is not in this copy's history: "
            "run `git fetch --unshallow`."
        )
    return workspace.at(found)


def _note(change: Folder, head: Commit, record: pl.DataFrame, reason: str, *, held: bool) -> None:
    now = {
        "round": current_round(head).in_progress,
        "at": datetime.now(UTC),
        "reason": reason,
        "held": held,
        "incumbent_id": promoted_id(head),
        "incumbent_metric": None,
    }
    change.append(PROMOTIONS, record.with_columns(**{k: pl.lit(v) for k, v in now.items()}))
