"""Between Label Studio's annotations and the workspace's answers."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any

import polars as pl

from foodkb.annotation.consensus import latest
from foodkb.ids import content_id
from foodkb.tables import ANSWERS
from foodkb.task import Screen

Json = dict[str, Any]

# The rest of an annotation names its author.
_KEPT = (
    "id",
    "task",
    "project",
    "result",
    "was_cancelled",
    "created_at",
    "updated_at",
    "lead_time",
)
_CARRIED = "carried"


@cache
def pseudonym(email: str, workspace_id: str) -> str:
    """The same in a rebuilt Label Studio, and slow to test guessed addresses against."""
    address, salt = email.strip().lower().encode(), workspace_id.encode()
    return "annotator-" + hashlib.scrypt(address, salt=salt, n=2**14, r=8, p=1, dklen=4).hex()


def tasks_for(
    items: pl.DataFrame, answers: pl.DataFrame, users: Mapping[int, str], screen: Screen
) -> list[Json]:
    """Label Studio tasks. An earlier answer comes along, so that its author is not asked again.

    `users` gives each Label Studio user's pseudonym.
    """
    user_of = {name: user for user, name in users.items()}
    carried: dict[str, list[Json]] = {}
    earlier = latest(answers).filter(pl.col("annotator").is_in(list(user_of)))
    for item_id, annotator, choice in earlier.select("item_id", "annotator", "choice").rows():
        result = [{**region, "id": _CARRIED} for region in screen.write(choice)]
        annotation = {"completed_by": user_of[annotator], "result": result}
        carried.setdefault(item_id, []).append(annotation)
    return [
        {
            "data": {**screen.show(item), "item_id": item["item_id"]},
            "annotations": carried.get(item["item_id"], []),
        }
        for item in items.iter_rows(named=True)
    ]


def answers_in(
    tasks: Sequence[Json], number: int, users: Mapping[int, str], screen: Screen
) -> pl.DataFrame:
    """Every annotation of these tasks as an answer, whether or not it counts."""
    rows = [
        _answer(annotation, task["data"].get("item_id"), users, screen) | {"round": number}
        for task in tasks
        for annotation in sorted(task["annotations"], key=lambda each: int(each["id"]))
        if not _is_carried(annotation)
    ]
    return pl.DataFrame(rows, schema=ANSWERS.schema())


def _is_carried(annotation: Json) -> bool:
    # The labelling screen sets lead_time, so an answer that its author has changed is not a copy.
    marked = any(region.get("id") == _CARRIED for region in annotation["result"] or ())
    return marked and annotation["lead_time"] is None


def _answer(annotation: Json, item_id: str, users: Mapping[int, str], screen: Screen) -> Json:
    author, result = annotation["completed_by"], annotation["result"]
    if annotation["updated_by"] not in (None, author):
        status = "edited"
    elif annotation["was_cancelled"]:
        status = "cancelled"
    elif not result:
        status = "empty"
    else:
        status = "given" if author in users and screen.read(result) else "invalid"
    annotator = users.get(author, "unknown")
    changed_at = annotation["updated_at"]
    return {
        "answer_id": content_id(item_id, annotator, changed_at, status),
        "item_id": item_id,
        "annotator": annotator,
        "status": status,
        "choice": screen.read(result) if status == "given" else None,
        "answered_at": datetime.fromisoformat(changed_at),
        "seconds": annotation["lead_time"],
        "raw": json.dumps({key: annotation.get(key) for key in _KEPT}, sort_keys=True),
    }
