"""Where items come from: the lists of foods and parts, files of hits, and the harvest."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from foodkb.errors import FoodkbError
from foodkb.literature import lexicon
from foodkb.literature.hits import hit_table, read_hits
from foodkb.literature.litsense import LitSense, QueryError
from foodkb.literature.queries import Reply, ask, due_queries
from foodkb.literature.tables import FOODS, HITS, PARTS, QUERIES
from foodkb.progress import track
from foodkb.steps import stages
from foodkb.tables import ITEMS, Table
from foodkb.workspace.folder import Folder
from foodkb.workspace.repository import Workspace

QUERIES_PER_COMMIT = 100


def import_foods(workspace: Workspace, paths: Sequence[Path]) -> dict[str, Any]:
    listed = lexicon.read_all_foods(paths)
    foods = listed.drop_nulls("food_id")
    pool = _replace_list(workspace, FOODS, foods)
    taxa, without_taxon = foods["food_id"].n_unique(), listed.height - foods.height
    left_out = f", leaving out {without_taxon:,} without a taxon" if without_taxon else ""
    return {
        "foods": foods.height,
        "taxa": taxa,
        "without_taxon": without_taxon,
        **pool,
        "summary": f"The list now has {foods.height:,} foods of {taxa:,} taxa{left_out}, "
        f"and there are {pool['items']:,} items.",
    }


def import_parts(workspace: Workspace, paths: Sequence[Path]) -> dict[str, Any]:
    words = lexicon.read_parts(paths)
    pool = _replace_list(workspace, PARTS, words)
    parts = words["part"].n_unique()
    return {
        "parts": parts,
        **pool,
        "summary": f"The list now has {parts:,} parts, and there are {pool['items']:,} items.",
    }


def import_hits(workspace: Workspace, paths: Sequence[Path]) -> dict[str, Any]:
    hits = pl.concat(hit_table(read_hits(path), "import") for path in paths)
    if hits.is_empty():
        raise FoodkbError(f"There are no hits in {', '.join(map(str, paths))}: check the files.")
    workspace.settled()
    with workspace.change("Import hits") as change:
        new_hits, new_items = _add_hits(change, hits)
    counts = {"hits": hits.height, "new_hits": new_hits.height, "new_items": new_items}
    counts |= _pool(workspace)
    return {**counts, "summary": f"Read {_gain(counts)}."}


def harvest(workspace: Workspace, budget: int | None = None) -> dict[str, Any]:
    """Ask the queries that are due, at most `budget` of them, and commit what comes in chunks."""
    if budget is not None and budget < 1:
        raise FoodkbError(f"A budget of {budget} queries asks nothing: give 1 or more.")
    head = workspace.settled()
    params = head.params.harvest
    due = due_queries(head.read(FOODS), head.read(QUERIES), params.rest_days, datetime.now(UTC))
    queries = due[: budget or params.queries_per_run]

    counts: dict[str, Any] = dict.fromkeys(
        ("queries", "failed", "hits", "new_hits", "new_items"), 0
    )
    chunk: list[Reply] = []

    def commit_chunk() -> None:
        for name, count in _commit_replies(workspace, chunk).items():
            counts[name] += count
        chunk.clear()

    with LitSense() as source:
        try:
            for reply in track(ask(source, queries), "Asking LitSense", len(queries)):
                chunk.append(reply)
                if len(chunk) == QUERIES_PER_COMMIT:
                    commit_chunk()
        except QueryError as error:
            commit_chunk()
            raise FoodkbError(
                f"LitSense at {source.url} gave {error} for {reply.query!r}: what the "
                f"{counts['queries']:,} answered queries brought is kept, so harvest again later "
                "for the rest."
            ) from error
    commit_chunk()

    counts |= {"due": len(due) - counts["queries"], **_pool(workspace)}
    return {**counts, "summary": _harvest_summary(counts, params.rest_days)}


def _replace_list(workspace: Workspace, table: Table, rows: pl.DataFrame) -> dict[str, Any]:
    workspace.settled()
    with workspace.change(f"Replace the list of {table.name}") as change:
        change.replace(table, rows)
        stages.rebuild(change, "items", "labels")
    return _pool(workspace)


def _add_hits(change: Folder, hits: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """Store the hits that are new. Returns them, and how many items they added."""
    stored = change.scan(HITS).select("hit_id").collect()
    distinct = hits.unique("hit_id", keep="first", maintain_order=True)
    new = distinct.join(stored, on="hit_id", how="anti", maintain_order="left")
    before = change.count(ITEMS)
    if new.height:
        change.append(HITS, new)
        stages.rebuild(change, "items", "labels")
    return new, change.count(ITEMS) - before


def _commit_replies(workspace: Workspace, replies: Sequence[Reply]) -> dict[str, int]:
    if not replies:
        return {}
    hits = pl.concat(hit_table(reply.hits, "litsense", reply.query) for reply in replies)
    with workspace.change(f"Harvest {len(replies)} queries") as change:
        new, new_items = _add_hits(change, hits)
        asked = [
            (r.query, r.asked_at, len(r.hits), (new["query"] == r.query).sum(), r.error)
            for r in replies
        ]
        change.append(QUERIES, pl.DataFrame(asked, QUERIES.schema(), orient="row"))
    failed = sum(reply.error is not None for reply in replies)
    return {
        "queries": len(replies) - failed,
        "failed": failed,
        "hits": hits.height,
        "new_hits": new.height,
        "new_items": new_items,
    }


def _pool(workspace: Workspace) -> dict[str, Any]:
    """The number of items, and what all hits so far have lost by reason."""
    figures = workspace.head().json("metrics/items.json")
    return {"items": figures["items"], "dropped": figures["dropped"]}


def _gain(counts: dict[str, Any]) -> str:
    return (
        f"{counts['hits']:,} hits, of which {counts['new_hits']:,} were new and gave "
        f"{counts['new_items']:,} new items ({counts['items']:,} in all)"
    )


def _harvest_summary(counts: dict[str, Any], rest_days: float) -> str:
    if not counts["queries"]:
        return f"No query is due: each was asked within the last {rest_days:g} days."
    failed = f" ({counts['failed']:,} of which failed this time)" if counts["failed"] else ""
    rest = f"; {counts['due']:,} queries are still due{failed}" if counts["due"] else ""
    return f"{counts['queries']:,} queries brought {_gain(counts)}{rest}."
