"""A workspace full of made-up hits, with a tiny model and made-up scores."""

import json
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.scale_hits import FOOD_LIST, PART_LIST, made_up_hits
from foodkb.knowledge.threshold import publishing_threshold
from foodkb.steps import sources, training
from foodkb.steps.create import create_workspace
from foodkb.steps.label_import import import_labels
from foodkb.steps.scores import held_out_scores, promoted_id, store_scores
from foodkb.tables import ITEMS, VAL
from foodkb.workspace.repository import Workspace
from tests import samples, tiny_model

#: Of the pairs with a consensus in the paper's first round. All of them become evidence here.
POSITIVE_SHARE = 499 / 1488


def empty_workspace(root: Path, data: Path) -> Workspace:
    """With FooDB's foods and the paper's parts."""
    base = root.resolve() / ".foodkb/tiny-model"
    overrides = {
        "harvest": {"sources": ["litsense"]},
        "model": {"base": str(base), "first_pass": None},
        "training": {"epochs": 12, "learning_rate": 1e-2},
    }
    workspace = create_workspace(root, overrides=overrides)
    base.mkdir(exist_ok=True)
    tiny_model.build(base)
    sources.import_foods(workspace, [data / FOOD_LIST])
    sources.import_parts(workspace, [data / PART_LIST])
    return workspace


def write_hits(path: Path, data: Path, seed: int, sentences: int, pairs: int = 0) -> Path:
    """At least that many sentences and that many pairs."""
    hits = []
    for hit, its_pairs in made_up_hits(data, seed):
        hits.append(hit)
        pairs -= its_pairs
        if len(hits) >= sentences and pairs <= 0:
            break
    path.write_text(json.dumps(hits))
    return path


def train_tiny_model(workspace: Workspace, scratch: Path) -> None:
    for split, numbers in (("train", range(64)), ("val", range(100, 400))):
        file = samples.label_file(scratch / "labels.csv", samples.labelled(numbers))
        import_labels(workspace, [file], split)
    training.train(workspace)


def make_up_scores(workspace: Workspace) -> None:
    """Give each unscored item a random score, of which the real share passes the threshold."""
    head = workspace.head()
    threshold = publishing_threshold(held_out_scores(head, VAL), head.params.facts.min_precision)
    assert threshold is not None, "the tiny model did not learn its labels"
    items = head.scan(ITEMS).select("item_id").collect()
    drawn = np.random.default_rng(0).random(items.height)
    scores = np.interp(drawn, [0, 1 - POSITIVE_SHARE, 1], [0, threshold, 1])
    with workspace.change("Make up scores") as change:
        rows = items.with_columns(score=pl.Series(scores), predicted=None)
        store_scores(change, str(promoted_id(head)), rows)
