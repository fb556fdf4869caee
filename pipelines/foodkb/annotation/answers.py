"""Between Label Studio's annotations and the workspace's answers."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache

import polars as pl

from foodkb.annotation.consensus import latest
from foodkb.annotation.studio import REVIEW, Json
from foodkb.ids import content_id
from foodkb.tables import ANSWERS
from foodkb.task import Judgement, Screen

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
_ONE_SAVE = timedelta(milliseconds=10)  # no second request is served this soon


@cache
def pseudonym(email: str, workspace_id: str) -> str:
    """The same in a rebuilt Label Studio, and slow to test guessed addresses against."""
    address, salt = email.strip().lower().encode(), workspace_id.encode()
    return "annotator-" + hashlib.scrypt(address, salt=salt, n=2**14, r=8, p=1, dklen=4).hex()


def round_tasks(
    items: pl.DataFrame, answers: pl.DataFrame, users: Mapping[int, str], screen: Screen
) -> list[Json]:
    """Label Studio tasks. An earlier answer comes along, so that its author is not asked again.

    `users` gives each Label Studio user's pseudonym.
    """
    user_of = {name: user for user, name in users.items()}
    carried: dict[str, list[Json]] = {}
    earlier = latest(answers).filter(pl.col("annotator").is_in(list(user_of)))
    for answer in earlier.join(items, on="item_id", how="semi").iter_rows(named=True):
        regions = screen.write(answer["choice"], answer["detail"])
        result = [{**region, "id": f"{_CARRIED}{n}"} for n, region in enumerate(regions)]
        annotation = {"completed_by": user_of[answer["annotator"]], "result": result}
        carried.setdefault(answer["item_id"], []).append(annotation)
    return [
        _task(item, (), screen) | {"annotations": carried.get(item["item_id"], [])}
        for item in items.iter_rows(named=True)
    ]


def review_tasks(items: pl.DataFrame, answers: pl.DataFrame, screen: Screen) -> list[Json]:
    """Tasks that show the earlier answers, in an order that says nothing of who gave them."""
    earlier: dict[str, list[Judgement]] = {}
    votes = latest(answers).join(items, on="item_id", how="semi").sort("choice", "detail")
    for item_id, choice, detail in votes.select("item_id", "choice", "detail").rows():
        earlier.setdefault(item_id, []).append((choice, detail))
    return [_task(item, earlier[item["item_id"]], screen) for item in items.iter_rows(named=True)]


def _task(item: Json, earlier: Sequence[Judgement], screen: Screen) -> Json:
    version = screen.guideline_version
    guide = f'<div class="guideline"><b>Guideline {version}.</b> {screen.guideline}</div>'
    own = {"item_id": item["item_id"], "guideline": version, "guide": guide}
    return {"data": screen.show(item, earlier) | own}


def answers_in(
    tasks: Sequence[Json], number: int, users: Mapping[int, str], screen: Screen
) -> pl.DataFrame:
    """Every annotation of these tasks as an answer, whether or not it counts."""
    place = {"round": None if number == REVIEW else number, "review": number == REVIEW}
    rows = [
        _answer(annotation, task["data"], users, screen) | place
        for task in tasks
        for annotation in sorted(task["annotations"], key=lambda each: int(each["id"]))
        if not _is_carried(annotation)
    ]
    return pl.DataFrame(rows, schema=ANSWERS.schema())


def _is_carried(annotation: Json) -> bool:
    # The labelling screen sets lead_time, so an answer that its author has changed is not a copy.
    marked = any(
        str(region.get("id")).startswith(_CARRIED) for region in annotation["result"] or ()
    )
    return marked and annotation["lead_time"] is None


def _answer(annotation: Json, shown: Json, users: Mapping[int, str], screen: Screen) -> Json:
    author, result = annotation["completed_by"], annotation["result"]
    item_id, judgement = shown.get("item_id"), result and screen.read(result, shown)
    made_at, changed_at = annotation["created_at"], annotation["updated_at"]
    # Entering an answer in someone's name, by the API, sets updated_by just as an edit does.
    was_changed = datetime.fromisoformat(changed_at) - datetime.fromisoformat(made_at) > _ONE_SAVE
    if was_changed and annotation["updated_by"] not in (None, author):
        status = "edited"
    elif annotation["was_cancelled"]:
        status = "cancelled"
    elif not result:
        status = "empty"
    else:
        status = "given" if author in users and judgement else "invalid"
    annotator = users.get(author, "unknown")
    choice, detail = judgement if judgement and status == "given" else (None, None)
    return {
        "answer_id": content_id(item_id, annotator, changed_at, status),
        "item_id": item_id,
        "annotator": annotator,
        "status": status,
        "choice": choice,
        "detail": detail,
        "guideline": shown.get("guideline"),
        "answered_at": datetime.fromisoformat(changed_at),
        "seconds": annotation["lead_time"],
        "raw": json.dumps({key: annotation.get(key) for key in _KEPT}, sort_keys=True),
    }
