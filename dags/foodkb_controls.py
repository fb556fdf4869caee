"""The Airflow DAGs that an operator triggers. Each function's docstring is its page in the UI."""

from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, Param

from foodkb_loops import Loop, loops
from foodkb_operating import AddFoods, RollBack, choose_model
from foodkb_steps import RunStep


def add_foods(loop: Loop) -> DAG:
    """### Add foods

    Trigger this DAG with a line for each food. The foods join the list, the stored hits are
    paired again, and the next **harvest** asks about them first.

    #### If you see

    - **The form refuses a line.** It needs a name, a semicolon and the food's number in
      [NCBI Taxonomy](https://www.ncbi.nlm.nih.gov/taxonomy).
    - **`add_foods` failed.** The note has the cause, and the list is as it was.
    """
    foods = Param(
        None,
        type=["array", "null"],
        items={"type": "string", "pattern": r"^\s*([^;\s][^;]*;\s*[1-9]\d*\s*(;[^;]*)?)?$"},
        title="Foods",
        description_md="A line each, as `sorrel; 41241` or `sorrel; 41241; Rumex acetosa`.",
    )
    with loop.dag(
        "add_foods", "Adds foods to the list", add_foods.__doc__, params={"foods": foods}
    ) as dag:
        AddFoods(task_id="add_foods", workspace=loop.workspace, outlets=[loop.asset("items")])
    return dag


def close_batch(loop: Loop) -> DAG:
    """### Close the batch early

    Trigger this DAG to go on with the answers that exist. Every answer is kept, and unfinished
    items return to the pool. **annotate** sees this at its next poll, and wakes **learn**.

    #### If you see

    - **"No batch is open" in the note.** There was nothing to close.
    - **`close_batch` failed.** The note has the cause, often that Label Studio is down.
    """
    with loop.dag("close_batch", "Closes the open batch now", close_batch.__doc__) as dag:
        # A retry could come so late that it closes the next batch.
        RunStep(
            task_id="close_batch",
            workspace=loop.workspace,
            command="batch collect --close",
            retries=0,
        )
    return dag


def roll_back(loop: Loop) -> DAG:
    """### Roll back or release

    Trigger this DAG, then answer its question under **Required Actions**. The model that you
    choose goes live and is held: later models are trained and measured, but none replaces it.
    **learn** then rebuilds the facts. Trigger this DAG again to release the hold.

    #### If you see

    - **`choose_model` awaits input.** It is waiting for you, for 12 hours at most.
    - **Both tasks are skipped.** Nothing was chosen, or no model has been live yet.
    """
    with loop.dag("roll_back", "Makes an earlier model live", roll_back.__doc__) as dag:
        choice = PythonOperator(
            task_id="choose_model", python_callable=choose_model, op_args=[loop.workspace]
        )
        choice >> RollBack(
            task_id="apply_choice",
            workspace=loop.workspace,
            chooser=choice.task_id,
            outlets=[loop.asset("items")],
        )
    return dag


DAGS = [
    build(loop)
    for loop in loops()
    for build in (add_foods, close_batch, roll_back)
    if loop.harvests or build is not add_foods
]
