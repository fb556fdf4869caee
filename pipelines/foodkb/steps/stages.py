"""The stages of dvc.yaml. Each reads and writes the files on disk, and none takes the lock."""

from collections import Counter
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from foodkb.annotation.agreement import alpha
from foodkb.annotation.consensus import consensus
from foodkb.ids import content_id
from foodkb.learning import model_folder
from foodkb.learning.splits import HELD_OUT, apart_from, assigned
from foodkb.progress import track
from foodkb.steps.evaluation import evaluate
from foodkb.steps.facts import facts
from foodkb.tables import (
    ANSWERS,
    BATCHES,
    CANDIDATE,
    CHOICES,
    ITEMS,
    LABELS,
    SPLITS,
    TRAIN,
    VAL,
)
from foodkb.task import Task
from foodkb.workspace.folder import Folder
from foodkb.workspace.repository import Workspace
from foodkb.workspace.tree import Commit, scan_files


def items(folder: Folder) -> None:
    """One part for each part of the source, and a last one for items that only a batch holds."""
    task = folder.task
    lists = [folder.read(table) for table in task.lists]
    recipe = content_id(version("foodkb"), *(rows.write_json() for rows in lists))
    existing = folder.files(ITEMS.path)
    names: list[str] = []

    def unseen(rows: pl.DataFrame) -> pl.DataFrame:
        if not names:
            return rows
        earlier = scan_files([folder.root / ITEMS.path / name for name in names]).select("item_id")
        return rows.join(earlier.collect(), on="item_id", how="anti", maintain_order="left")

    for source, file in track(folder.files(task.source.path).items(), "Building items"):
        recipe = content_id(recipe, source)  # a part depends on those before it
        name = f"{source.partition('-')[0]}-{recipe[:12]}.parquet"
        if name not in existing:
            built, dropped = task.build_items(scan_files([file]).collect(), *lists)
            folder.put_part(ITEMS, name, unseen(built), dropped)
        names.append(name)
    dropped = sum((Counter(folder.part_note(ITEMS, name)) for name in names), Counter())

    batched = unseen(folder.read(BATCHES).unique("item_id", keep="first", maintain_order=True))
    names.append(f"batched-{content_id(*batched['item_id'])[:12]}.parquet")
    folder.put_part(ITEMS, names[-1], batched)
    folder.keep_parts(ITEMS, names)
    counts = {"hits": folder.count(task.source), "items": folder.count(ITEMS)}
    folder.put_json("metrics/items.json", counts | {"dropped": dict(sorted(dropped.items()))})


def labels(folder: Folder) -> None:
    answers, batches = folder.read(ANSWERS), folder.read(BATCHES)
    rule = folder.params.labels.consensus
    sent = assigned(batches.with_columns(pl.col("round").min().over("item_id")))
    sent = consensus(sent, answers, rule).sort("item_id")
    folder.replace(LABELS, sent)

    labelled = sent.filter(pl.col("label").is_in(CHOICES))
    splits = {table: labelled.filter(split=table.name) for table in SPLITS}
    offered = splits[TRAIN].height
    splits[TRAIN] = apart_from(splits[TRAIN], sent.filter(HELD_OUT))
    for table, rows in splits.items():
        folder.replace(table, rows)

    by_label, by_status = Counter(sent["label"]), Counter(answers["status"])
    folder.put_json(
        "metrics/labels.json",
        {
            "labels": {label: by_label[label] for label in (*CHOICES, "conflict", "pending")},
            "consensus": rule,
            "answers": dict(sorted(by_status.items())),
            "unanswered": sent.join(answers, on="item_id", how="anti").height,
            "agreement": {"alpha": alpha(answers)},
            "splits": {table.name: rows.height for table, rows in splits.items()},
            "left_out_of_training": offered - splits[TRAIN].height,
        },
    )


def train(folder: Folder) -> None:
    with TemporaryDirectory(prefix="foodkb-") as out:
        rows = folder.read(TRAIN), folder.read(VAL)
        model_folder.train_candidate(folder.task, *rows, folder.params, Path(out))
        folder.put_folder(CANDIDATE, Path(out))


STAGES: dict[str, Callable[[Folder], None]] = {
    stage.__name__: stage for stage in (items, labels, train, evaluate, facts)
}


def of_task(task: Task) -> list[str]:
    return [name for name in STAGES if name != "facts" or task.has_facts]


def rebuild(change: Folder, *names: str) -> None:
    """Run stages within a transaction, which then records them as `dvc repro` would."""
    for name in names:
        STAGES[name](change)
        change.stages.append(name)


def settled(workspace: Workspace) -> Commit:
    """The last commit, once the user's edits are in it and the labels follow their rule."""
    head = workspace.settled()
    if head.json("metrics/labels.json")["consensus"] != head.params.labels.consensus:
        with workspace.change("Rebuild the labels under another rule") as change:
            rebuild(change, "labels")
    return workspace.head()
