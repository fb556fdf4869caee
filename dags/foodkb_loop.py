"""The Airflow DAGs that turn each workspace's loop.

    harvest ──items──► learn ──knowledge──► annotate
                         ▲                     │
                         └───────labels────────┘

Each function's docstring is its DAG's page in the UI.
"""

from typing import Any

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, AssetAny, AssetTriggeredTimetable, Param, TriggerRule, chain

from foodkb_batches import OpenBatch, WaitForAnswers
from foodkb_loops import Loop, loops
from foodkb_placement import heavy_step
from foodkb_steps import AnnounceItems, Harvest, RunStep

STRATEGIES = ["uncertainty", "mix", "likely", "stratified", "random"]


def after(loop: Loop, *assets: str) -> AssetTriggeredTimetable:
    """One run for all the events that came while the last run was busy."""
    wakers = AssetAny(*map(loop.asset, assets))
    return AssetTriggeredTimetable(assets=wakers, batch_asset_events=True)


def choice(kind: str, title: str, setting: str, **rules: Any) -> Param:
    description = f"For this run only. Left empty, it is `{setting}` in params.yaml."
    return Param(None, type=[kind, "null"], title=title, description_md=description, **rules)


def harvest(loop: Loop) -> DAG:
    """### Harvest

    Once a day, asks LitSense and PubTator3 where new sentences still come, and versions the new
    hits and the items built from them. The asset `items` then wakes **learn**.
    Each run's note says what it found.

    **To harvest now**, trigger this DAG. `budget` sets the number of queries for that run.

    #### If you see

    - **`fetch_hits` failed.** The note has the cause. What was fetched is kept, and the loop
      goes on with it. Clear the task or wait for the next run: either asks only for the rest.
    - **`announce_items` is skipped.** The workspace has no items yet. Import more foods, or
      harvest again.
    """
    with loop.dag(
        "harvest",
        "Asks the literature for new sentences",
        harvest.__doc__,
        schedule="@daily",
        params={"budget": choice("integer", "Queries", "harvest.queries_per_run", minimum=1)},
    ) as dag:
        fetch = Harvest(task_id="fetch_hits", workspace=loop.workspace)
        fetch >> AnnounceItems(
            task_id="announce_items",
            workspace=loop.workspace,
            trigger_rule=TriggerRule.ALL_DONE,
            outlets=[loop.asset("items")],
        )
        # A run takes its state from its last tasks: without this one a failed fetch ends green.
        fetch >> EmptyOperator(task_id="confirm_harvest")
    return dag


def collect(loop: Loop) -> DAG:
    """### Collect

    A task with no harvest has this instead. Once a day, it pulls the reviews and corrections that
    came while no batch was open. The asset `items` then wakes **learn**.

    #### If you see

    - **`collect_answers` failed.** The note has the cause, often that Label Studio is down.
    """
    with loop.dag("collect", "Pulls late answers", collect.__doc__, schedule="@daily") as dag:
        RunStep(
            task_id="collect_answers",
            workspace=loop.workspace,
            command="batch collect",
            outlets=[loop.asset("items")],
        )
    return dag


def annotate(loop: Loop) -> DAG:
    """### Annotate

    When **learn** has published, sends the next batch to Label Studio and waits. Every poll
    versions the new answers. The batch closes when it is complete or past its deadline, and
    the asset `labels` then wakes **learn**. Each run's note says where its batch stands.

    **To set the next batch's `size` or `strategy`**, trigger this DAG. While a batch is open,
    your run queues and then opens the next one.

    #### If you see

    - **`wait_for_answers` is deferred, even for days.** Annotators are at work. Its log shows
      their progress and the deadline. It holds no worker and survives a restart.
    - **Both tasks are skipped.** The pool is exhausted until the next harvest, or **learn** is
      still busy and will wake this DAG again. The note says which.
    - **A task failed.** The note has the cause, often that Label Studio is down. Mend it and
      clear the task. No answer is lost, and no batch is sent twice.
    """
    with loop.dag(
        "annotate",
        "Sends a batch to Label Studio and waits for its answers",
        annotate.__doc__,
        schedule=after(loop, "knowledge"),
        params={
            "size": choice("integer", "Batch size", "batch.size", minimum=1),
            "strategy": choice("string", "Strategy", "batch.strategy", enum=[None, *STRATEGIES]),
        },
    ) as dag:
        OpenBatch(
            task_id="open_batch", workspace=loop.workspace, learn_dag_id=loop.name("learn")
        ) >> WaitForAnswers(
            task_id="wait_for_answers",
            workspace=loop.workspace,
            execution_timeout=None,  # the batch's own deadline ends the wait
            outlets=[loop.asset("labels")],
        )
    return dag


def learn(loop: Loop) -> DAG:
    """### Learn

    After new items or a closed batch: trains a model and promotes it unless it is shown to be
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
    with loop.dag(
        "learn",
        "Trains a model, scores the pool and publishes",
        learn.__doc__,
        schedule=after(loop, "items", "labels"),
    ) as dag:
        chain(
            *heavy_step("train_model", workspace=loop.workspace, command="train --when-due"),
            *heavy_step("score_pool", workspace=loop.workspace, command="score"),
            RunStep(
                task_id="publish_facts" if loop.harvests else "end_round",
                workspace=loop.workspace,
                command="publish",
                outlets=[loop.asset("knowledge")],
            ),
        )
    return dag


DAGS = [
    build(loop)
    for loop in loops()
    for build in (harvest if loop.harvests else collect, annotate, learn)
]
