"""Following the local Airflow as it turns the loop."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foodkb.errors import FoodkbError
from foodkb.stack import airflow_services, processes
from foodkb.stack.airflow_api import AirflowApi

_ENDED = ("success", "skipped", "failed", "upstream_failed")


@dataclass(frozen=True)
class Ended:
    dag: str
    task: str
    skipped: bool
    outcome: str


def ended_tasks(home: Path) -> Iterator[Ended]:
    """Each task as it ends, until the loop rests. A task that fails for good is an error."""
    api, seen = AirflowApi(home), set()
    while True:
        processes.require_running(home, airflow_services.SERVICES)
        tasks = api.latest_tasks()
        ended = sorted((task for task in tasks if task["state"] in _ENDED), key=_end)
        for task in ended:
            if task["id"] not in seen:
                seen.add(task["id"])
                outcome = api.outcome(task)
                if task["state"] == "failed":
                    raise FoodkbError(_failure(home, task, outcome))
                yield Ended(task["dag_id"], task["task_id"], task["state"] == "skipped", outcome)
        # Every other ending sends an asset event, and so another run follows.
        if ended and len(ended) == len(tasks) and ended[-1]["state"] == "skipped":
            return
        time.sleep(1)


def _end(task: dict[str, Any]) -> str:
    return task["end_date"] or ""


def _failure(home: Path, task: dict[str, Any], outcome: str) -> str:
    logs = airflow_services.task_logs(home) / f"dag_id={task['dag_id']}"
    cause = (
        outcome.removeprefix("Failed. ") if outcome.startswith("Failed. ") else "It gave no cause."
    )
    return f"The task {task['dag_id']}.{task['task_id']} failed (its log is under {logs}). {cause}"
