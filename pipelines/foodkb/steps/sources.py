"""Add the user's own lists of foods and parts, and files of hits."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from foodkb.errors import FoodkbError
from foodkb.literature import lexicon
from foodkb.literature.hit_files import read_hits
from foodkb.literature.hits import hit_table
from foodkb.literature.tables import FOODS, HITS, PARTS
from foodkb.progress import track
from foodkb.steps import stages
from foodkb.steps.relations_only import relations_head
from foodkb.tables import ITEMS, Table
from foodkb.wording import counted
from foodkb.workspace.folder import Folder
from foodkb.workspace.repository import Workspace

# A part is paired in memory at once, so this bounds the memory of any import.
HITS_PER_PART = 50_000


def import_foods(
    workspace: Workspace, paths: Sequence[Path], *, add: bool = False
) -> dict[str, Any]:
    listed = lexicon.read_all_foods(paths)
    foods = listed.drop_nulls("food_id")
    without_taxon = listed.height - foods.height
    with workspace.locked():
        if add:
            foods = (
                pl.concat([relations_head(workspace).read(FOODS), foods]).unique().sort(pl.all())
            )
        pool = _replace_list(workspace, FOODS, foods)
    taxa = foods["food_id"].n_unique()
    left_out = f", leaving out {without_taxon:,} without a taxon" if without_taxon else ""
    return {
        "foods": foods.height,
        "taxa": taxa,
        "without_taxon": without_taxon,
        **pool,
        "summary": f"The list now has {counted(foods.height, 'food')} of "
        f"{counted(taxa, 'taxon', 'taxa')}{left_out}. "
        f"The pool has {counted(pool['items'], 'item')}.",
    }


def import_parts(workspace: Workspace, paths: Sequence[Path]) -> dict[str, Any]:
    words = lexicon.read_parts(paths)
    pool = _replace_list(workspace, PARTS, words)
    parts = words["part"].n_unique()
    return {
        "parts": parts,
        **pool,
        "summary": f"The list now has {counted(parts, 'part')}. "
        f"The pool has {counted(pool['items'], 'item')}.",
    }


def import_hits(workspace: Workspace, paths: Sequence[Path]) -> dict[str, Any]:
    hits = pl.concat(hit_table(read_hits(path), "import") for path in track(paths, "Reading"))
    if hits.is_empty():
        raise FoodkbError(f"There are no hits in {', '.join(map(str, paths))}: check the files.")
    workspace.settled()
    relations_head(workspace)
    with workspace.change("Import hits") as change:
        new_hits, new_items = add_hits(change, hits)
    counts = {"hits": hits.height, "new_hits": new_hits.height, "new_items": new_items}
    counts |= pool_counts(workspace)
    return {**counts, "summary": f"Read {gain(counts)}."}


def add_hits(change: Folder, hits: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """Store the hits that are new. Returns them, and how many items they added."""
    stored = change.scan(HITS).select("hit_id").collect()
    distinct = hits.unique("hit_id", keep="first", maintain_order=True)
    new = distinct.join(stored, on="hit_id", how="anti", maintain_order="left")
    before = change.count(ITEMS)
    if new.height:
        for part in new.iter_slices(HITS_PER_PART):
            change.append(HITS, part)
        stages.rebuild(change, "items", "labels")
    return new, change.count(ITEMS) - before


def pool_counts(workspace: Workspace) -> dict[str, Any]:
    """The number of items, and what all hits so far have lost by reason."""
    figures = workspace.head().json("metrics/items.json")
    return {"items": figures["items"], "dropped": figures["dropped"]}


def gain(counts: Mapping[str, Any]) -> str:
    return (
        f"{counted(counts['hits'], 'hit')} ({counts['new_hits']:,} new), which gave "
        f"{counted(counts['new_items'], 'new item')} ({counts['items']:,} in all)"
    )


def _replace_list(workspace: Workspace, table: Table, rows: pl.DataFrame) -> dict[str, Any]:
    workspace.settled()
    relations_head(workspace)
    with workspace.change(f"Replace the list of {table.name}") as change:
        change.replace(table, rows)
        stages.rebuild(change, "items", "labels")
    return pool_counts(workspace)
