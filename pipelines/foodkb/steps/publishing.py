"""Rebuild the knowledge base, and end the round."""

from typing import Any

from foodkb.steps import stages
from foodkb.steps.rounds import Round, current_round, finish_round, tag_name
from foodkb.steps.training import is_trained
from foodkb.tables import LABELS, PROMOTED
from foodkb.workspace.repository import Workspace
from foodkb.workspace.tree import Commit


def publish(workspace: Workspace) -> dict[str, Any]:
    with workspace.locked():
        with workspace.change("Publish the facts") as change:
            stages.rebuild(change, "evaluate", "facts")
        head = workspace.head()
        now, counts, tag = current_round(head), head.json("metrics/facts.json"), None
        summary = (
            f"Published {counts['facts']:,} facts: {counts['annotated']:,} annotated and "
            f"{counts['predicted']:,} predicted."
        )
        if ending := _ending(workspace, head, now):
            if is_trained(head):
                tag = finish_round(workspace, ending)
                summary += f" This version is tagged {tag}."
            else:
                summary += f" Round {ending} is tagged once `foodkb train` has seen its labels."
    return {**counts, "round": ending if tag else now.number, "tag": tag, "summary": summary}


def _ending(workspace: Workspace, head: Commit, now: Round) -> int | None:
    """The round that this version would end. New labels or a new model make one without a batch."""
    if now.phase != "idle":
        return now.number if now.phase == "learning" else None
    if not now.number:
        return 1 if head.count(LABELS) else None
    last = workspace.at(tag_name(now.number))
    changed = any(head.digest(path) != last.digest(path) for path in (LABELS.path, PROMOTED))
    return now.number + 1 if changed else None
