"""Ask the sources the most promising queries, and commit what comes in chunks."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Any

import polars as pl

from foodkb.errors import FoodkbError
from foodkb.literature.hits import hit_table
from foodkb.literature.queries import due_queries, possible_queries, within_budget
from foodkb.literature.sources import Reply, connect
from foodkb.literature.tables import FOODS, QUERIES
from foodkb.progress import track
from foodkb.steps.relations_only import relations_head
from foodkb.steps.sources import add_hits, gain, pool_counts
from foodkb.tables import ITEMS
from foodkb.wording import counted
from foodkb.workspace.folder import Folder
from foodkb.workspace.repository import Workspace
from foodkb.workspace.tree import Commit, scan_files

#: After each commit the rest of the budget is planned afresh.
QUERIES_PER_COMMIT = 100
_COUNTED = ("queries", "failed", "hits", "new_hits", "new_sentences", "new_items")


def harvest(workspace: Workspace, budget: int | None = None) -> dict[str, Any]:
    if budget is not None and budget < 1:
        raise FoodkbError(f"A budget of {budget} queries asks nothing: give 1 or more.")
    params, began = workspace.settled().params.harvest, datetime.now(UTC)
    relations_head(workspace)
    left, totals = budget or params.queries_per_run, Counter[str]()
    with connect(params.sources) as asker:
        while asker.alive:
            due = _due(workspace.head(), asker.alive, params.rest_days)
            not_yet_asked = due.filter((pl.col("last_asked") < began).fill_null(True))
            chunk = within_budget(not_yet_asked, min(left, QUERIES_PER_COMMIT)).to_dicts()
            if not chunk:
                break
            replies = [asker.ask(q) for q in track(chunk, "Asking") if q["source"] in asker.alive]
            totals.update(_commit(workspace, replies))
            left -= len(replies)
    if outages := asker.outages():
        raise FoodkbError(
            f"{'; '.join(outages)}: the hits of "
            f"{counted(totals['queries'], 'answered query', 'answered queries')} are kept, "
            "so harvest again later for the rest."
        )
    counts = {name: totals[name] for name in _COUNTED} | {"due": due.height}
    counts |= pool_counts(workspace)
    return {**counts, "summary": _summary(counts, params.rest_days)}


def _due(head: Commit, sources: Collection[str], rest_days: float) -> pl.DataFrame:
    asked = head.read(QUERIES)
    possible = possible_queries(head.read(FOODS), head.scan(ITEMS), asked, sources)
    return due_queries(possible, asked, rest_days, datetime.now(UTC))


def _commit(workspace: Workspace, replies: Sequence[Reply]) -> dict[str, int]:
    hits = pl.concat(
        hit_table(r.found.hits, r.question["source"], r.question["query"]).with_columns(reply=at)
        for at, r in enumerate(replies)
    )
    with workspace.change(f"Harvest {counted(len(replies), 'query', 'queries')}") as change:
        new, new_items = add_hits(change, hits)
        new_hits, new_sentences = Counter(new["reply"]), Counter(_fruitful(change, new)["reply"])
        asked = [
            {
                **reply.question,
                "asked_at": reply.asked_at,
                "pages": reply.found.pages,
                "hits": len(reply.found.hits),
                "new_hits": new_hits[at],
                "new_sentences": new_sentences[at],
                "error": reply.error,
            }
            for at, reply in enumerate(replies)
        ]
        change.append(QUERIES, pl.DataFrame(asked, QUERIES.schema()))
    failed = sum(reply.error is not None for reply in replies)
    return {
        "queries": len(replies) - failed,
        "failed": failed,
        "hits": hits.height,
        "new_hits": new.height,
        "new_sentences": new_sentences.total(),
        "new_items": new_items,
    }


def _fruitful(change: Folder, hits: pl.DataFrame) -> pl.DataFrame:
    """One hit for each sentence in the items that this change added."""
    if ITEMS not in change.new_files:
        return hits.clear()
    added = scan_files(change.new_files[ITEMS]).select("paper_id", text="sentence").collect()
    distinct = hits.unique(["pmid", "text"], keep="first")
    papers = distinct.with_columns(paper_id=pl.format("PMID:{}", "pmid"))
    return papers.join(added, on=["paper_id", "text"], how="semi")


def _summary(counts: dict[str, Any], rest_days: float) -> str:
    if not counts["queries"]:
        return f"No query is due: each was asked within the last {rest_days:g} days."
    failed = f" ({counts['failed']:,} failed this time)" if counts["failed"] else ""
    rest = f"; {counts['due']:,} still due{failed}" if counts["due"] else ""
    return f"{counted(counts['queries'], 'query', 'queries')} brought {gain(counts)}{rest}."
