"""Times the way from a batch's last answer to the next batch: `python -m tests.dags.handover`.

It uses `foodkb up` with its default settings, batches of 100, 2,000 items and the tiny model.
"""

import os
import time
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from foodkb.annotation.access import find_access
from foodkb.annotation.studio import connect
from foodkb.stack import local
from foodkb.stack.airflow_api import AirflowApi
from foodkb.stack.home import stack_home
from foodkb.steps.create import create_workspace
from foodkb.steps.sources import import_hits
from foodkb.tables import ANSWERS
from tests import samples, tiny_model
from tests.annotators import Annotator
from tests.waiting import until
from tests.workspace.fault_run import truth


def measure(workspace):
    access = find_access(workspace.root)
    annotators = [Annotator(access, f"{name}@example.org") for name in "ab"]
    with connect(access, workspace.id) as studio:

        def batch(number):
            project = studio.projects().get(number)
            return project and studio.tasks(project)

        *most, last = [(who, task) for task in until(lambda: batch(1)) for who in annotators]
        for who, task in most:
            who.answer(task, truth(task))
        until(lambda: workspace.head().count(ANSWERS) == len(most))
        last[0].answer(last[1], truth(last[1]))
        began = time.time()
        until(lambda: batch(2))
        seconds = time.time() - began

    heavy = 0
    for task in reversed(AirflowApi(stack_home(workspace.root)).latest_tasks()):
        if (
            task["end_date"]
            and (end := datetime.fromisoformat(task["end_date"]).timestamp()) > began
        ):
            print(f"{task['task_id']} ended after {end - began:.0f} s")
            heavy += task["duration"] * (task["task_id"] in ("train_model", "score_pool"))
    print(f"{seconds:.0f} s in all, {seconds - heavy:.0f} s beyond training and scoring")
    print(f"Load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    os.environ.update(dict.fromkeys(local.PRODUCTION_SETTINGS, ""), FOODKB_DATABASE_URL="")
    os.environ["FOODKB_HARVEST_OFF"] = "The pool is imported."
    for source in ("LITSENSE", "PUBTATOR"):
        os.environ[f"FOODKB_{source}_URL"] = "http://127.0.0.1:9"  # never asked
    with TemporaryDirectory() as folder:
        model = {"base": str(tiny_model.build(Path(folder, "model"))), "first_pass": None}
        made = create_workspace(Path(folder, "workspace"), overrides={"model": model})
        import_hits(
            made, [samples.hits_file(Path(folder, "hits.json"), samples.labelled(range(2000)))]
        )
        try:
            local.up(made.root)
            measure(made)
        finally:
            local.down(made.root)
