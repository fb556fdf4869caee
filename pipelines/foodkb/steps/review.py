"""Conflicts go to one review project. No round waits for it."""

from collections.abc import Sequence

import polars as pl

from foodkb.annotation.answers import review_tasks
from foodkb.annotation.studio import REVIEW, Json, Studio, item_ids
from foodkb.tables import ANSWERS, BATCHES, LABELS
from foodkb.workspace.repository import Workspace


def review_conflicts(workspace: Workspace, studio: Studio, listed: Sequence[Json]) -> str | None:
    """Offer each conflict to one reviewer at a time, and return the link while there are any.

    `listed` is the review project's tasks, whose answers have been captured.
    """
    head, screen = workspace.head(), workspace.task.screen
    reviewed = head.params.labels.consensus != "strict"
    conflicts = head.read(LABELS).filter(pl.lit(reviewed), label="conflict")["item_id"]
    unsettled = set(conflicts)
    studio.offer(listed, unsettled)
    studio.withdraw(listed, unsettled)
    if not unsettled:
        return None
    if lacking := unsettled - item_ids(listed):
        items = head.scan(BATCHES).filter(pl.col("item_id").is_in(lacking)).collect()
        items = items.unique("item_id").sort("sentence_id", "relation_id", "item_id")
        with workspace.locked():  # or two steps could both send
            project = studio.projects().get(REVIEW) or studio.create_project(REVIEW, screen)
            studio.send(project, review_tasks(items, head.read(ANSWERS), screen))
    return studio.link(studio.projects()[REVIEW])
