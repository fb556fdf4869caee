"""What the foodkb page and `foodkb report` show, read from the last commit."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from foodkb.annotation.agreement import alpha_by, confusion
from foodkb.annotation.consensus import latest
from foodkb.annotation.links import read_links
from foodkb.errors import FoodkbError
from foodkb.knowledge.search import find_facts
from foodkb.learning.splits import HELD_OUT
from foodkb.report.page import render
from foodkb.steps.rounds import current_round
from foodkb.steps.status import status
from foodkb.tables import ANSWERS, BATCHES, EVENTS, LABELS, PROMOTIONS
from foodkb.workspace.repository import Workspace
from foodkb.workspace.tree import Commit
from foodkb.workspace.validation import last_validations

FACTS_SHOWN = 50


def report(workspace: Workspace, out: Path) -> dict[str, Any]:
    """One self-contained file. It may be passed on, so it names nobody."""
    if out.is_dir() or not out.parent.is_dir():
        raise FoodkbError(f"Cannot write {out}: name a file in a folder that exists.")
    out.write_text(overview(workspace), encoding="utf-8")
    return {"out": str(out), "summary": f"Wrote the report to {out}."}


def overview(workspace: Workspace, live: Mapping[str, Any] | None = None) -> str:
    """`live` is what only Airflow knows: its `running` and `failed` tasks and its `controls`."""
    head, links = workspace.head(), read_links(workspace.root)
    answers, labels = head.read(ANSWERS), head.read(LABELS)
    return render(
        "overview.html",
        **_frame(workspace, head, live),
        state=status(head),
        since=head.read(EVENTS)["at"].last(),
        deadline=current_round(head).deadline,
        links=links,
        people=links.people if live else _unnamed(answers),
        batch=_open_batch(head, answers, labels),
        metric=head.task.metrics.main,
        learning=head.json("plots/learning.json"),
        calibration=head.json("plots/calibration.json"),
        discovery=_discovery(labels),
        by_round=alpha_by(answers, "round").to_dicts(),
        by_annotator=alpha_by(answers, "annotator").to_dicts(),
        confusion={(a, b): pairs for a, b, pairs in confusion(answers).rows()},
        promotions=head.read(PROMOTIONS).reverse().to_dicts(),
        validations=last_validations(workspace.root),
    )


def search(workspace: Workspace, live: Mapping[str, Any], food: str, chemical: str) -> str:
    head = workspace.head()
    found = find_facts(head, food.strip() or None, chemical.strip() or None, FACTS_SHOWN + 1)
    facts = {"facts": found[:FACTS_SHOWN], "more": len(found) > FACTS_SHOWN}
    return render(
        "search.html", **_frame(workspace, head, live), **facts, food=food, chemical=chemical
    )


def _unnamed(answers: pl.DataFrame) -> dict[str, str]:
    imported = sorted({name for name in answers["annotator"] if name.startswith("import:")})
    return {name: f"imported {number}" for number, name in enumerate(imported, start=1)}


def _frame(workspace: Workspace, head: Commit, live: Mapping[str, Any] | None) -> dict[str, Any]:
    return {"name": workspace.root.name, "task": head.task, "version": head.sha[:8], "live": live}


def _open_batch(head: Commit, answers: pl.DataFrame, labels: pl.DataFrame) -> dict[str, Any] | None:
    now = current_round(head)
    if not now.has_batch_out:
        return None
    items = head.scan(BATCHES).filter(round=now.number).select("item_id").collect()
    pending = labels.filter(label="pending").join(items, on="item_id", how="semi")
    # Those who worked on the last batch are listed too: they are whom this one waits for.
    recent = answers.filter(pl.col("round") >= now.number - 1).select("annotator").unique()
    done = (
        latest(answers)
        .join(items, on="item_id", how="semi")
        .group_by("annotator")
        .agg(answers=pl.len(), last=pl.max("answered_at"), seconds=pl.median("seconds"))
        .join(recent, on="annotator", how="full", coalesce=True)
        .with_columns(pl.col("answers").fill_null(0))
        .sort("answers", "annotator")
    )
    finished = items.height - pending.height
    return {"size": items.height, "finished": finished, "annotators": done.to_dicts()}


def _discovery(labels: pl.DataFrame) -> list[dict[str, Any]]:
    """Positives among the selected items so far, and what random draws suggest for as many."""
    from scipy.special import betaincinv

    sent = labels.filter(pl.col("round").is_not_null(), pl.col("label") != "pending")
    positive = pl.col("label") == "positive"
    so_far = (
        sent.filter(~HELD_OUT)
        .group_by("round")
        .agg(labels=pl.len(), positives=positive.sum())
        .sort("round")
        .with_columns(pl.col("labels", "positives").cum_sum())
    )
    drawn, found = sent.filter(HELD_OUT).select(pl.len(), positive.sum()).row(0)
    if drawn:  # with Jeffreys' 95% interval
        shares = betaincinv(found + 0.5, drawn - found + 0.5, [0.5, 0.025, 0.975])
        named = zip(("random", "low", "high"), shares, strict=True)
        so_far = so_far.with_columns(**{name: pl.col("labels") * share for name, share in named})
    return [dict.fromkeys(so_far.columns, 0), *so_far.to_dicts()] if so_far.height else []
