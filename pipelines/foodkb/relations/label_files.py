"""A user's file of labelled pairs, or of annotators' answers, as items and answers."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from foodkb.errors import FoodkbError
from foodkb.ids import content_id
from foodkb.relations.schema import PAIR_COLUMNS, with_ids
from foodkb.relations.stated import PAIR_HEADERS, stated_pairs
from foodkb.relations.studio_export import answer_rows
from foodkb.tables import ANSWERS, CHOICES
from foodkb.task import LabelFile
from foodkb.userfiles import Headers, Row, UserTable, keyword, read_table, row_error

TIME_COLUMNS = ("answered_at", "updated_at", "created_at")  # the first that is filled counts
#: A column that is true of an answer that never counts -> its status.
UNCOUNTED = {"was_edited": "edited", "was_cancelled": "cancelled"}
ANSWER_HEADERS: Headers = {
    "label": ("answer", "choice"),
    "annotator": (),
    "seconds": ("lead_time",),
    **dict.fromkeys((*TIME_COLUMNS, *UNCOUNTED), ()),
}
CHOICE_BY_KEYWORD = {
    **{choice: choice for choice in CHOICES},
    "entails": "positive",
    "doesnotentail": "negative",
}
#: Stands as the annotator of labels that came without one.
FINISHED = "import:finished"
_WHAT_MAKES_AN_ANSWER = ("annotator", "status", "choice", "answered_at")
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)*")


def read_labels(path: Path) -> LabelFile:
    table = read_table(path, {**PAIR_HEADERS, **ANSWER_HEADERS}, expand=answer_rows)
    if {"item_id", "pair"} <= set(table.header) and "food_id" not in table.positions:
        raise FoodkbError(
            f"{path} is an export of one of foodkb's own batches, which holds no taxon or MeSH id: "
            "pull its answers with `foodkb batch collect`."
        )
    pairs = with_ids(pl.DataFrame(stated_pairs(table), PAIR_COLUMNS))
    rows = pl.DataFrame(
        [row.cells for row in table.rows],
        dict.fromkeys(_distinct(table.header), pl.String),
        orient="row",
    )
    return LabelFile(
        items=pairs.unique("item_id", keep="first", maintain_order=True),
        answers=_answers(table, pairs["item_id"].to_list()),
        rows=rows.with_columns(pairs["item_id"]),
    )


def _answers(table: UserTable, item_ids: Sequence[str]) -> pl.DataFrame:
    if "label" not in table.positions:
        return ANSWERS.schema().to_frame()
    header = _distinct(table.header)
    judgements = table.parse(_given if "annotator" in table.positions else _finished)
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
    if "annotator" not in table.positions:
        _refuse_contradictions(table, answers)
    # The last of equal answers stays, as row order tells which is latest in a file without times.
    frame = pl.DataFrame(answers, ANSWERS.schema())
    return frame.unique("answer_id", keep="last", maintain_order=True)


def _finished(row: Row) -> dict[str, Any]:
    return {"annotator": FINISHED, "status": "finished", "choice": _choice(row.required("label"))}


def _given(row: Row) -> dict[str, Any]:
    if not row["label"] and not row["annotator"]:
        return {}  # a task that nobody touched
    uncounted = (name for column, name in UNCOUNTED.items() if keyword(row[column]) == "true")
    status = next(uncounted, "given" if row["label"] else "empty")
    return {
        "annotator": _pseudonym(row.required("annotator")),
        "status": status,
        "choice": _choice(row["label"]) if status == "given" else None,
        "answered_at": next(map(_time, filter(None, map(row.optional, TIME_COLUMNS))), None),
        "seconds": _seconds(row["seconds"]) if row.optional("seconds") else None,
    }


def _choice(label: str) -> str:
    if keyword(label) not in CHOICE_BY_KEYWORD:
        raise ValueError(
            f"the label {label[:40]!r} must be positive, negative or skip "
            "(or Entails, Does not entail or Skip)"
        )
    return CHOICE_BY_KEYWORD[keyword(label)]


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
        choices[answer["item_id"]].add(answer["choice"])
    if at_fault := [line for item in lines if len(choices[item]) > 1 for line in lines[item]]:
        cause = "one pair has different labels, so keep one or add an annotator column"
        raise row_error(table.path, {cause: at_fault})


def _distinct(header: Sequence[str]) -> list[str]:
    """The header with its blank and repeated names told apart by their position."""
    return [
        name if name and name not in header[:at] else f"{name or 'column'}_{at + 1}"
        for at, name in enumerate(header)
    ]
