"""Send a batch to Label Studio, and pull its answers."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from foodkb.annotation.access import find_access
from foodkb.annotation.answers import answers_in, pseudonym, round_tasks
from foodkb.annotation.links import Links, read_links
from foodkb.annotation.studio import REVIEW, Json, Studio, connect, item_ids
from foodkb.learning.drawing import draw_batch, with_choices
from foodkb.params import Params
from foodkb.steps import stages
from foodkb.steps.rejections import rejected_items
from foodkb.steps.review import review_conflicts
from foodkb.steps.rounds import current_round, finish_round, record_event
from foodkb.steps.scores import promoted_id, scores_of, selecting_id
from foodkb.tables import ANSWERS, BATCHES, ITEM_KEYS, ITEMS, LABELS
from foodkb.wording import counted
from foodkb.workspace.repository import Workspace
from foodkb.workspace.tree import Commit, Tree


def open_batch(
    workspace: Workspace,
    *,
    size: int | None = None,
    strategy: str | None = None,
    when_due: bool = False,
) -> dict[str, Any]:
    """Open the next batch, or finish opening the one that is out."""
    params = with_choices(stages.settled(workspace).params, size, strategy)
    with _studio(workspace) as studio, workspace.locked():
        projects, now = studio.projects(), current_round(workspace.head())
        if when_due and now.phase == "learning":
            summary = f"Round {now.number} is still being learnt from; its batch is closed."
            return {"open": False, "reason": "learning", "summary": summary}
        number, review_url = now.number, read_links(workspace.root).review
        if not now.has_batch_out:
            # Answers given after the last batch closed must not be asked for again.
            late = {n: studio.tasks(projects[n]) for n in projects.keys() & {REVIEW, number}}
            _capture(workspace, studio, late)
            review_url = review_conflicts(workspace, studio, late.get(REVIEW, []))
            batch = _draw(workspace.head(), params, number + 1)
            if batch.is_empty():
                summary = "Pool exhausted: no item is left to send until a harvest or an import."
                if params.batch.band < 1:
                    summary += " Items outside batch.band are never sent: widen it to go on."
                return {"open": False, "reason": "pool exhausted", "summary": summary}
            if now.phase == "learning":
                finish_round(workspace, number)
            number += 1
            # Committed before it is sent, so that a retry sends the same items.
            with workspace.change(f"Draw batch {number}") as change:
                change.append(BATCHES, batch)
                record_event(change, number, "drawn")
                stages.rebuild(change, "items", "labels")
        url = studio.link(_send(workspace, studio, number))
        _save_links(workspace, studio, url, review_url)
    progress = _progress(workspace.head(), number)
    verb = "is already open" if now.phase == "annotating" else "is open"
    summary = f"Batch {number} {verb} with {counted(progress['items'], 'item')}: {url}"
    return {"open": True, **progress, "url": url, "summary": summary}


def collect(workspace: Workspace, *, close: bool = False) -> dict[str, Any]:
    """One poll. It closes the batch when every item is finished or the deadline has passed."""
    head = stages.settled(workspace)
    now = current_round(head)
    with _studio(workspace) as studio:
        projects = studio.projects()
        # While a batch is out the earlier rounds are not read, so that a poll stays short.
        polled = projects.keys() & {REVIEW, now.number} if now.has_batch_out else projects
        tasks = {number: studio.tasks(projects[number]) for number in polled}
        new = _capture(workspace, studio, tasks)
        url = None
        if now.has_batch_out:
            waiting = set(_unfinished(workspace.head(), now.number)["item_id"])
            overdue = now.deadline is not None and datetime.now(UTC) >= now.deadline
            listed = tasks.get(now.number, [])
            if close or overdue or not waiting:
                cause = "complete" if not waiting else "deadline" if overdue else "closed early"
                new += _close(workspace, studio, projects, now.number, cause)
            elif now.phase == "sending" or not waiting <= item_ids(listed):
                url = studio.link(_send(workspace, studio, now.number))
            else:
                studio.drop_doubles(listed)
                studio.offer(listed, waiting)
                url = studio.link(projects[now.number])
        review_url = review_conflicts(workspace, studio, tasks.get(REVIEW, []))
        _save_links(workspace, studio, url, review_url)
    progress = _progress(workspace.head(), now.number)
    state = f"{progress['finished']:,} of {progress['items']:,} items finished"
    summary = (
        f"Batch {now.number} is {'open' if url else 'closed'}, with {state}"
        if now.has_batch_out
        else "No batch is open"
    )
    return progress | {
        "closed": url is None,
        "url": url,
        "review_url": review_url,
        "new_answers": new,
        "summary": f"{summary}; kept {counted(new, 'new answer')}.",
    }


@contextmanager
def _studio(workspace: Workspace) -> Iterator[Studio]:
    with connect(find_access(workspace.root), workspace.id) as studio:
        yield studio


def _users(workspace: Workspace, studio: Studio) -> dict[int, str]:
    return {user: pseudonym(email, workspace.id) for user, email in studio.emails.items()}


def _save_links(
    workspace: Workspace, studio: Studio, batch: str | None, review: str | None
) -> None:
    people = {name: studio.emails[user] for user, name in _users(workspace, studio).items()}
    Links(batch, review, people).save(workspace.root)


def _draw(head: Commit, params: Params, number: int) -> pl.DataFrame:
    model_id = selecting_id(head)
    keys = head.scan(ITEMS).select(*ITEM_KEYS).collect()
    pool = keys.join(scores_of(head, model_id).drop("predicted"), on="item_id", how="left")
    pool = pool.join(rejected_items(head), on="item_id", how="anti")
    if only := os.environ.get("FOODKB_ONLY_ITEMS"):
        pool = pool.filter(pl.col("item_id").is_in(Path(only).read_text().split()))
    sent = head.read(LABELS).join(keys, on="item_id")
    drawn = draw_batch(pool, sent, params, number, cold=not promoted_id(head))
    whole = head.scan(ITEMS).filter(pl.col("item_id").is_in(drawn["item_id"].implode())).collect()
    return (
        drawn.select("item_id", "split", "reason", "score")
        .join(whole, on="item_id", maintain_order="left")
        .with_columns(
            round=number, model_id=pl.when(pl.col("score").is_not_null()).then(pl.lit(model_id))
        )
    )


def _unfinished(tree: Tree, number: int) -> pl.DataFrame:
    pending = tree.read(LABELS).filter(label="pending")
    batch = tree.scan(BATCHES).filter(round=number).collect()
    return batch.join(pending, on="item_id", how="semi", maintain_order="left")


def _progress(head: Commit, number: int) -> dict[str, Any]:
    items = head.scan(BATCHES).filter(round=number).select(pl.len()).collect().item()
    deadline = current_round(head).deadline
    return {
        "round": number,
        "items": items,
        "finished": items - _unfinished(head, number).height,
        "deadline": deadline and deadline.isoformat(timespec="seconds"),
    }


def _send(workspace: Workspace, studio: Studio, number: int) -> int:
    """Make the round's project list every unfinished item. Locked, or two steps could both send."""
    with workspace.locked():
        head, screen = workspace.head(), workspace.task.screen
        project = studio.projects().get(number) or studio.create_project(number, screen)
        items, users = _unfinished(head, number), _users(workspace, studio)
        studio.send(project, round_tasks(items, head.read(ANSWERS), users, screen))
        if current_round(head).phase == "sending":
            with workspace.change(f"Open batch {number}") as change:
                record_event(change, number, "opened")
    return project


def _capture(workspace: Workspace, studio: Studio, tasks: Mapping[int, list[Json]]) -> int:
    """Commit the answers that the workspace lacks, and count them."""
    if not any(task["annotations"] for listed in tasks.values() for task in listed):
        return 0
    users, screen = _users(workspace, studio), workspace.task.screen
    found = pl.concat(answers_in(tasks[number], number, users, screen) for number in sorted(tasks))

    def new_in(tree: Tree) -> pl.DataFrame:
        known = tree.scan(ANSWERS).select("answer_id").collect()
        ours = found.join(tree.read(LABELS), on="item_id", how="semi", maintain_order="left")
        new = ours.join(known, on="answer_id", how="anti", maintain_order="left")
        return new.unique("answer_id", keep="last", maintain_order=True)

    if new_in(workspace.head()).is_empty():
        return 0
    with workspace.change("Collect answers") as change:
        new = new_in(change)
        change.append(ANSWERS, new)
        stages.rebuild(change, "labels")
    return new.height


def _close(
    workspace: Workspace, studio: Studio, projects: Mapping[int, int], number: int, cause: str
) -> int:
    """Close the batch, taking in late answers and corrections to earlier ones."""
    earlier = {n: studio.tasks(project) for n, project in projects.items() if REVIEW < n < number}
    late = _capture(workspace, studio, earlier)
    if number in projects:
        studio.mark_closed(projects[number], number)
    with workspace.change(f"Close batch {number}") as change:
        now = current_round(workspace.head())
        if now.number == number and now.has_batch_out:
            record_event(change, number, "closed", cause)
    return late
