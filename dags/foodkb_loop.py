"""The three Airflow DAGs that turn the loop of the workspace in $FOODKB_WORKSPACE.

    harvest ──items──► learn ──knowledge──► annotate
                         ▲                     │
                         └───────labels────────┘

Each DAG's docstring is its page in the Airflow UI.
"""

import os
from datetime import UTC, datetime, timedelta
from inspect import cleandoc
from typing import Any

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import (
    DAG,
    Asset,
    AssetAny,
    AssetTriggeredTimetable,
    Param,
    TriggerRule,
    chain,
    dag,
)

from foodkb_batches import OpenBatch, WaitForAnswers
from foodkb_placement import heavy_step
from foodkb_steps import AnnounceItems, Harvest, RunStep

ITEMS = Asset("items", group="foodkb")
LABELS = Asset("labels", group="foodkb")
KNOWLEDGE = Asset("knowledge", group="foodkb")

TASK_DEFAULTS = {
    "owner": "foodkb",
    "retries": int(os.environ.get("FOODKB_RETRIES") or 2),
    "retry_delay": timedelta(seconds=float(os.environ.get("FOODKB_RETRY_SECONDS") or 60)),
    "execution_timeout": timedelta(hours=24),
}


def after(*assets: Asset) -> AssetTriggeredTimetable:
    """One run for all the events that came while the last run was busy."""
    return AssetTriggeredTimetable(assets=AssetAny(*assets), batch_asset_events=True)


def choice(kind: str, title: str, setting: str, **rules: Any) -> Param:
    description = f"For this run only. Left empty, it is `{setting}` in params.yaml."
    return Param(None, type=[kind, "null"], title=title, description_md=description, **rules)


def loop_dags(workspace: str) -> list[DAG]:
    shared: dict[str, Any] = {
        "default_args": TASK_DEFAULTS,
        "start_date": datetime(2024, 1, 1, tzinfo=UTC),
        "catchup": False,
        "max_active_runs": 1,
        "is_paused_upon_creation": False,
        "tags": ["foodkb"],
    }

    @dag(
        description="Asks the literature for new sentences",
        schedule="@daily",
        params={"budget": choice("integer", "Queries", "harvest.queries_per_run", minimum=1)},
        **shared,
    )
    def harvest() -> None:
        """### Harvest

        Once a day, asks LitSense the queries that were asked least recently, and versions the new
        hits and the items built from them. The asset `items` then wakes **learn**.
        Each run's note says what it found.

        **To harvest now**, trigger this DAG. `budget` sets the number of queries for that run.

        #### If you see

        - **`fetch_hits` failed.** The note has the cause. What was fetched is kept, and the loop
          goes on with it. Clear the task or wait for the next run: either asks only for the rest.
        - **`announce_items` is skipped.** The workspace has no items yet. Import more foods, or
          harvest again.
        """
        fetch = Harvest(task_id="fetch_hits", workspace=workspace)
        fetch >> AnnounceItems(
            task_id="announce_items",
            workspace=workspace,
            trigger_rule=TriggerRule.ALL_DONE,
            outlets=[ITEMS],
        )
        # A run takes its state from its last tasks: without this one a failed fetch ends green.
        fetch >> EmptyOperator(task_id="confirm_harvest")

    @dag(
        description="Sends a batch to Label Studio and waits for its answers",
        schedule=after(KNOWLEDGE),
        params={
            "size": choice("integer", "Batch size", "batch.size", minimum=1),
            "strategy": choice("string", "Strategy", "batch.strategy"),
        },
        **shared,
    )
    def annotate() -> None:
        """### Annotate

        When **learn** has published, sends the next batch to Label Studio and waits. Every poll
        versions the new answers. The batch closes when it is complete or past its deadline, and
        the asset `labels` then wakes **learn**. Each run's note says where its batch stands.

        **To set the next batch's `size` or `strategy`** (such as `uncertainty` or `random`),
        trigger this DAG. While a batch is open, your run queues and then opens the next one.

        #### If you see

        - **`wait_for_answers` is deferred, even for days.** Annotators are at work. Its log shows
          their progress and the deadline. It holds no worker and survives a restart.
        - **Both tasks are skipped.** The pool is exhausted until the next harvest, or **learn** is
          still busy and will wake this DAG again. The note says which.
        - **A task failed.** The note has the cause, often that Label Studio is down. Mend it and
          clear the task. No answer is lost, and no batch is sent twice.
        """
        opening = OpenBatch(task_id="open_batch", workspace=workspace, learn_dag_id="learn")
        opening >> WaitForAnswers(
            task_id="wait_for_answers",
            workspace=workspace,
            execution_timeout=None,  # the batch's own deadline ends the wait
            outlets=[LABELS],
        )

    @dag(
        description="Trains a model, scores the pool and publishes the facts",
        schedule=after(ITEMS, LABELS),
        **shared,
    )
    def learn() -> None:
        """### Learn

        After a harvest or a closed batch: trains a model and promotes it unless it is shown to be
        worse, scores the items that have no score from it, rebuilds the facts and tags the round.
        The asset `knowledge` then wakes **annotate**. Each run's note says what each task did.

        With a pod template, `send_…_jobs` puts each step's work into S3, `…_in_pod` runs a pod for
        each job, and `train_model` and `score_pool` version the results.

        **To get the loop going again** after any failure, trigger this DAG.

        #### If you see

        - **`train_model` took only seconds.** A batch is still open, or no label has changed. The
          note says which.
        - **`train_in_pod` or `score_in_pod` is skipped.** There was no job for a pod to do.
        - **A pod's task failed without a retry.** The job itself failed or ran out of memory, and
          the task's log has the pod's. An evicted pod, or one that lost S3, is tried again.
        - **A task failed.** The note has the cause. The last version stands, and no new batch
          opens. Mend the cause and clear the task: finished work is not done twice.
        """
        chain(
            *heavy_step("train_model", workspace=workspace, command="train --when-due"),
            *heavy_step("score_pool", workspace=workspace, command="score"),
            RunStep(
                task_id="publish_facts", workspace=workspace, command="publish", outlets=[KNOWLEDGE]
            ),
        )

    dags = [harvest(), annotate(), learn()]
    for built in dags:
        built.doc_md = cleandoc(built.doc_md or "")  # indented Markdown would show as code
    return dags


DAGS = loop_dags(os.environ["FOODKB_WORKSPACE"])
