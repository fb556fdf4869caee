"""Rebuild the knowledge base, end the round, and copy the facts to PostgreSQL."""

import os
from typing import Any

from foodkb.errors import FoodkbError
from foodkb.steps import stages
from foodkb.steps.editions import find_edition
from foodkb.steps.rounds import Round, current_round, finish_round, tag_name, tagged_rounds
from foodkb.steps.training import is_trained
from foodkb.tables import LABELS, PROMOTED
from foodkb.wording import counted
from foodkb.workspace.repository import Workspace
from foodkb.workspace.tree import Commit

DATABASE_URL = "FOODKB_DATABASE_URL"


def publish(workspace: Workspace) -> dict[str, Any]:
    """For a task without facts, it measures the model and ends the round."""
    has_facts = workspace.task.has_facts
    with workspace.locked():
        stages.settled(workspace)
        with workspace.change("Publish the facts" if has_facts else "Measure the model") as change:
            stages.rebuild(change, "evaluate", *["facts"] * has_facts)
        head = workspace.head()
        now, tag, note = current_round(head), None, ""
        if ending := _ending(workspace, head, now):
            if is_trained(head):
                tag = finish_round(workspace, ending)
                note = f" This version is tagged {tag}."
            else:
                note = f" Round {ending} is tagged once `foodkb train` has seen its labels."
        ended = {"round": ending if tag else now.number, "tag": tag}
        if not has_facts:
            return ended | {"facts": 0, "summary": f"The measures are up to date.{note}"}
        edition = find_edition(workspace)
    counts, changes = head.json("metrics/facts.json"), edition.changes()
    counts |= {name: changes.filter(change=name).height for name in ("gained", "lost")}
    summary = (
        f"Published {counted(counts['facts'], 'fact')}: {counts['annotated']:,} annotated and "
        f"{counts['predicted']:,} predicted, with {counts['gained']:,} gained and "
        f"{counts['lost']:,} lost since {edition.start}.{note}"
    )
    if url := os.environ.get(DATABASE_URL):
        copy_to_database(workspace, url)
        summary += " PostgreSQL holds them too."
    return {**counts, **ended, "database": bool(url), "summary": summary}


def copy_to_database(workspace: Workspace, url: str) -> None:
    """It copies whether or not anything changed, so that a retry or a new database is filled."""
    from foodkb.knowledge import postgres

    try:
        with postgres.transaction(url) as cursor:
            head = workspace.head()  # once it is our turn, so that an older version never wins
            postgres.replace_facts(cursor, head, max(tagged_rounds(head), default=0))
    except FoodkbError as error:
        raise FoodkbError(
            f"The facts are in the workspace, but the database at {DATABASE_URL} is as it was "
            f"({error}): mend that and publish again."
        ) from None


def _ending(workspace: Workspace, head: Commit, now: Round) -> int | None:
    """The round that this version would end. New labels or a new model make one without a batch."""
    if now.phase != "idle":
        return now.number if now.phase == "learning" else None
    if not now.number:
        return 1 if head.count(LABELS) else None
    last = workspace.at(tag_name(now.number))
    changed = any(head.digest(path) != last.digest(path) for path in (LABELS.path, PROMOTED))
    return now.number + 1 if changed else None
