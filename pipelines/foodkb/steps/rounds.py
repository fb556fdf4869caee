"""Where the loop stands, as the workspace's events and tags tell it."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import polars as pl

from foodkb.errors import FoodkbError
from foodkb.tables import EVENTS
from foodkb.workspace.folder import Folder
from foodkb.workspace.repository import Workspace
from foodkb.workspace.tree import Commit

_PHASE_AFTER = {"drawn": "sending", "opened": "annotating", "closed": "learning"}


@dataclass(frozen=True)
class Round:
    number: int  # 0 before the first
    phase: str  # sending, annotating, learning, or idle once it is tagged
    deadline: datetime | None = None

    @property
    def has_batch_out(self) -> bool:
        return self.phase in ("sending", "annotating")

    @property
    def in_progress(self) -> int:
        """The round that a change made now belongs to."""
        return self.number + (self.phase == "idle")


def tag_name(number: int) -> str:
    return f"round-{number}"


def tagged_rounds(head: Commit) -> list[int]:
    return sorted(int(m[1]) for tag in head.tags() if (m := re.fullmatch(r"round-(\d+)", tag)))


def round_commit(head: Commit, number: int | None) -> Commit:
    """The commit that ended a round, or with no number the last commit."""
    if number is None:
        return head
    if number not in (ended := tagged_rounds(head)):
        choices = f"choose from {ended[0]} to {ended[-1]}" if ended else "no round has ended yet"
        raise FoodkbError(f"There is no round {number}: {choices}.")
    return Commit(head.root, tag_name(number))


def current_round(head: Commit) -> Round:
    tagged = max(tagged_rounds(head), default=0)
    for last in head.read(EVENTS).tail(1).iter_rows(named=True):
        if last["round"] > tagged:
            deadline = last["at"] + timedelta(hours=head.params.batch.deadline_hours)
            opened = last["event"] == "opened"
            return Round(last["round"], _PHASE_AFTER[last["event"]], deadline if opened else None)
    return Round(tagged, "idle")


def record_event(change: Folder, number: int, event: str, note: str | None = None) -> None:
    row = {"round": number, "event": event, "at": datetime.now(UTC), "note": note}
    change.append(EVENTS, pl.DataFrame([row]))


def finish_round(workspace: Workspace, number: int) -> str:
    workspace.tag(tag_name(number), f"Round {number}")
    return tag_name(number)
