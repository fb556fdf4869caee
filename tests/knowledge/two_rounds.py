"""A workspace with two published rounds, whose second has a model's scores."""

from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from foodkb.learning.model_folder import Training
from foodkb.steps import stages
from foodkb.steps.rounds import finish_round
from foodkb.tables import ANSWERS, BATCHES, PROMOTED, PROMOTIONS, SCORES
from foodkb.workspace.repository import Workspace
from tests.samples import label_file, labelled, pair

#: A name that a spreadsheet, Markdown, HTML, COPY or an SQL array would each take for its own.
AWKWARD = "=1+\"a\" | <b>[x](y)</b> {\\N}, '𝛽'"
LATIN = {"food": "Allium sativum", "chemical": "ALLICIN", "sentence": "Allium sativum has ALLICIN."}
PREDICTED = pair(7, chemical=AWKWARD, sentence=f"The potato has\n\\.\n{AWKWARD}")


def add_labels(change, folder, rows, split, detail=None):
    file = change.task.read_labels(label_file(folder / "labels.csv", rows))
    sent = file.items.with_columns(split=pl.lit(split), reason=pl.lit("import"))
    change.append(BATCHES, sent.with_columns(round=None, model_id=None, score=None))
    change.append(ANSWERS, file.answers.with_columns(detail=pl.lit(detail, pl.String)))
    return file.items


def run(workspace: Workspace, folder: Path) -> Workspace:
    """Round 1 has facts 0 and 2. Round 2 loses 0, and gains 7 from the model and 20 held out."""
    with workspace.change("Round 1") as change:
        rows = [pair(0, "positive"), pair(2, "positive"), pair(2, "positive", pmid=1, **LATIN)]
        add_labels(change, folder, rows, "train")
        stages.rebuild(change, "items", "labels", "facts")
    finish_round(workspace, 1)

    with workspace.change("Round 2") as change:
        add_labels(change, folder, [pair(0, "skip")], "train", detail="food")
        on_rejected_food = pair(0, chemical_id="D999999")
        more = pair(2, pmid=2, sentence="Some garlic has chemical2.")
        unjudged = add_labels(change, folder, [PREDICTED, more, on_rejected_food], "train")
        val = add_labels(change, folder, labelled(range(100, 140)), "val")
        score = pl.when(pl.col("sentence").str.contains("contains no")).then(0.25).otherwise(0.75)
        scores = pl.concat([unjudged, val]).with_columns(
            score=score, predicted=None, model_id=pl.lit("m2")
        )
        change.append(SCORES, scores)
        Training(model_id="m2", labels=3).save(folder / "model")
        change.put_folder(PROMOTED, folder / "model")
        promotion = {"round": 2, "at": datetime.now(UTC), "model_id": "m2", "promoted": True}
        promotion |= {"reason": "it is the first", "labels": 3}
        change.append(PROMOTIONS, pl.DataFrame([promotion], PROMOTIONS.schema()))
        stages.rebuild(change, "items", "labels", "evaluate", "facts")
    finish_round(workspace, 2)
    return workspace
