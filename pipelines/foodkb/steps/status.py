"""Where things stand, and what comes next."""

from typing import Any

from foodkb.steps import stages
from foodkb.steps.rollback import is_held
from foodkb.steps.rounds import Round, current_round, tag_name, tagged_rounds
from foodkb.steps.scores import promoted_id
from foodkb.steps.training import is_trained
from foodkb.workspace.tree import Commit


def status(head: Commit) -> dict[str, Any]:
    now, pool = current_round(head), head.json("metrics/items.json")
    return {
        "task": head.task.name,
        "round": now.number,
        "phase": now.phase,
        "tags": [tag_name(number) for number in tagged_rounds(head)],
        **pool,
        **head.json("metrics/labels.json"),
        "model": head.json("metrics/model.json") if promoted_id(head) else None,
        "held": is_held(head),
        **(_facts(head) if head.task.has_facts else {"facts": 0}),
        "summary": _next_step(head, now, pool["items"]),
    }


def _facts(head: Commit) -> dict[str, Any]:
    facts = head.json("metrics/facts.json")
    tiers = {tier: facts[tier] for tier in ("annotated", "predicted")}
    return {"facts": facts["facts"], "tiers": tiers, "threshold": facts["threshold"]}


def _next_step(head: Commit, now: Round, items: int) -> str:
    if now.phase == "sending":
        return f"Batch {now.number} is drawn but not yet in Label Studio: run `foodkb batch open`."
    if now.phase == "annotating":
        return (
            f"Batch {now.number} waits for annotators until {now.deadline:%Y-%m-%d %H:%M} UTC; "
            "`foodkb batch collect` pulls their answers."
        )
    if not items:
        harvest = "`foodkb harvest` or " * head.task.has_facts
        return f"The pool is empty: run {harvest}`foodkb import {head.task.source.name} FILE`."
    if not is_trained(head):
        return "There are labels or settings that no model has seen: run `foodkb train`."
    if now.phase == "learning" or head.is_stale(stages.of_task(head.task)[-1]):
        return "Next, run `foodkb score` and `foodkb publish`."
    return "Everything is up to date: `foodkb batch open` starts the next round."
