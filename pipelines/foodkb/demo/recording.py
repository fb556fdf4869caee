"""What a demo replays: a file of hits, and the answers that were once given to their items."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from foodkb.annotation.consensus import ANNOTATORS, latest
from foodkb.errors import FoodkbError
from foodkb.literature import lexicon
from foodkb.literature.hit_files import read_hits
from foodkb.literature.hits import Hit
from foodkb.literature.tables import FOODS, HITS, PARTS
from foodkb.steps import sources
from foodkb.task import Task
from foodkb.workspace.repository import Workspace

SAMPLE = Path(__file__).with_name("sample")


@dataclass(frozen=True)
class Recording:
    hits: Sequence[Hit]
    file: Path  # of the answers
    items: pl.DataFrame  # those with enough answers to be finished
    answers: pl.DataFrame
    is_sample: bool


def read_recording(task: Task, hits: Path | None, answers: Path | None) -> Recording:
    """The two files, or the bundled sample when neither is named."""
    harvests = task.source is HITS
    if hits and not harvests:
        raise FoodkbError("Titles have no hits: give --answers alone, which holds the titles too.")
    if harvests and (hits is None) != (answers is None):
        raise FoodkbError("Give both --hits and --answers, or neither for the bundled sample.")
    file = answers or SAMPLE / ("answers.tsv" if harvests else "titles.jsonl")
    recorded = task.read_labels(file)
    given = recorded.answers.filter(status="given")
    # An item with a single answer would hold its batch open until the deadline.
    answered = latest(given).filter(pl.len().over("item_id") >= ANNOTATORS)
    items = recorded.items.join(answered, on="item_id", how="semi")
    if items.is_empty():
        raise FoodkbError(
            f"No item in {answers} has answers from {ANNOTATORS} annotators: "
            "give a Label Studio export, with a row an answer and an annotator column."
        )
    served = read_hits(hits or SAMPLE / "hits.json") if harvests else []
    return Recording(served, file, items, given, answers is None)


def widen_lists(workspace: Workspace, items: pl.DataFrame) -> None:
    """Add to the starter lists each food and part that the recorded items name."""
    head = workspace.head()
    foods = items.select("food_id", name="food").join(head.read(FOODS), on="food_id", how="anti")
    listed, recorded = head.read(PARTS), items["part"].drop_nulls().unique()
    # The longest name wins, so "seed coat" would hide a recorded "seed".
    hides = pl.col("part").str.split(" ").list.set_intersection(recorded.implode()).list.len() > 0
    kept = listed.filter(pl.col("part").is_in(recorded.implode()) | ~hides)
    parts = pl.concat([kept, pl.DataFrame({"part": recorded, "word": recorded})]).unique()
    with TemporaryDirectory() as folder:
        more = Path(folder) / "more.tsv"
        if foods.height:
            foods.sort(pl.all()).unique("food_id", keep="first").write_csv(more, separator="\t")
            sources.import_foods(workspace, [more], add=True)
        if set(parts["part"]) != set(listed["part"]):
            # Plurals are added on import, so giving them too would make plurals of plurals.
            plurals = [lexicon.plural(word) for word in parts["word"]]
            words = parts.filter(~pl.col("word").is_in(plurals)).select("part", synonyms="word")
            words.sort(pl.all()).write_csv(more, separator="\t")
            sources.import_parts(workspace, [more])
