"""The answers in a user's file, whatever its items are."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

import polars as pl

from foodkb.ids import content_id
from foodkb.tables import ANSWERS
from foodkb.task import Judgement, LabelFile
from foodkb.userfiles import Headers, Row, UserTable, keyword, row_error

TIME_COLUMNS = ("answered_at", "updated_at", "created_at")  # the first that is filled counts
#: A column that is true of an answer that never counts -> its status.
UNCOUNTED = {"was_edited": "edited", "was_cancelled": "cancelled"}
ANSWER_HEADERS: Headers = {
    "label": ("answer", "choice"),
    "annotator": (),
    "seconds": ("lead_time",),
    **dict.fromkeys((*TIME_COLUMNS, *UNCOUNTED), ()),
}
#: Stands as the annotator of labels that came without one.
FINISHED = "import:finished"
_WHAT_MAKES_AN_ANSWER = ("annotator", "status", "choice", "detail", "answered_at")
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)*")

#: What a row says, or None where it is left blank.
Judge = Callable[[Row], Judgement | None]


def label_file(table: UserTable, items: pl.DataFrame, judge: Judge | None) -> LabelFile:
    """`items` has each row's item. Without a judge, the rows give no answers."""
    header = _distinct(table.header)
    rows = pl.DataFrame(
        [row.cells for row in table.rows], dict.fromkeys(header, pl.String), orient="row"
    )
    answers = _answers(table, items["item_id"].to_list(), judge) if judge else []
    return LabelFile(
        items=items.unique("item_id", keep="first", maintain_order=True),
        # The last of equal answers stays: in a file without times, row order tells the latest.
        answers=pl.DataFrame(answers, ANSWERS.schema()).unique(
            "answer_id", keep="last", maintain_order=True
        ),
        rows=rows.with_columns(items["item_id"]),
    )


def _answers(table: UserTable, item_ids: Sequence[str], judge: Judge) -> list[dict[str, Any]]:
    header, read = _distinct(table.header), _given if "annotator" in table.positions else _finished
    judgements = table.parse(lambda row: read(row, judge))
    answers = [
        {
            **judgement,
            "answer_id": content_id(item_id, *map(judgement.get, _WHAT_MAKES_AN_ANSWER)),
            "item_id": item_id,
            "raw": json.dumps(dict(zip(header, map(_without_emails, row.cells), strict=True))),
        }
        for row, item_id, judgement in zip(table.rows, item_ids, judgements, strict=True)
        if judgement
    ]
    if read is _finished:
        _refuse_contradictions(table, answers)
    return answers


def _finished(row: Row, judge: Judge) -> dict[str, Any]:
    if not (said := judge(row)):
        raise ValueError("the label is empty")
    return {"annotator": FINISHED, "status": "finished", "choice": said[0], "detail": said[1]}


def _given(row: Row, judge: Judge) -> dict[str, Any]:
    uncounted = [name for column, name in UNCOUNTED.items() if keyword(row[column]) == "true"]
    said = None if uncounted else judge(row)
    if not said and not row["annotator"]:
        return {}  # a task that nobody touched
    choice, detail = said or (None, None)
    return {
        "annotator": _pseudonym(row.required("annotator")),
        "status": next(iter(uncounted), "given" if said else "empty"),
        "choice": choice,
        "detail": detail,
        "answered_at": next(map(_time, filter(None, map(row.optional, TIME_COLUMNS))), None),
        "seconds": _seconds(row["seconds"]) if row.optional("seconds") else None,
    }


def _pseudonym(annotator: str) -> str:
    name = re.sub(r"^(\d+)\.0+$", r"\1", annotator).casefold()  # a spreadsheet's 10.0 is user 10
    return "import:" + (content_id(name) if "@" in name else name)


def _without_emails(cell: str) -> str:
    return _EMAIL.sub("[email]", cell) if "@" in cell else cell


def _time(text: str) -> datetime:
    try:
        time = datetime.fromisoformat(text)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ValueError(f"the time {text[:40]!r} must read like 2024-03-01T09:30:00Z") from None


def _seconds(text: str) -> float:
    try:
        seconds = float(text.replace(",", "."))
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise ValueError(f"the time taken, {text[:40]!r}, must be a number of seconds")
    return seconds


def _refuse_contradictions(table: UserTable, answers: Sequence[dict[str, Any]]) -> None:
    lines, choices = defaultdict(list), defaultdict(set)
    for row, answer in zip(table.rows, answers, strict=True):
        lines[answer["item_id"]].append(row.line)
        choices[answer["item_id"]].add((answer["choice"], answer["detail"]))
    if at_fault := [line for item in lines if len(choices[item]) > 1 for line in lines[item]]:
        cause = "one item has different labels, so keep one or add an annotator column"
        raise row_error(table.path, {cause: at_fault})


def _distinct(header: Sequence[str]) -> list[str]:
    """The header with its blank and repeated names told apart by their position."""
    return [
        name if name and name not in header[:at] else f"{name or 'column'}_{at + 1}"
        for at, name in enumerate(header)
    ]
