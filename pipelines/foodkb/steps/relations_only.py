"""Refusing a step about foods in a workspace for another task."""

from foodkb.errors import FoodkbError
from foodkb.workspace.repository import Workspace
from foodkb.workspace.tree import MANIFEST, Commit


def relations_head(workspace: Workspace) -> Commit:
    head = workspace.head()
    # By name, as loading the task would add to the time of every search.
    if (task := head.json(MANIFEST)["task"]) != "relations":
        raise FoodkbError(
            f"This workspace is for {task}, and has no foods, hits or facts: "
            "make one for relations with `foodkb init DIR`."
        )
    return head
