"""Operators that run a foodkb step, and say in the run's note what it came to."""

import os
from collections.abc import Sequence
from typing import Any, NoReturn

from airflow.sdk import BaseOperator, Context
from airflow.sdk.exceptions import AirflowSkipException

from foodkb_command import Command, Result, StepFailed


def note(context: Context, outcome: str) -> None:
    """Make the outcome this task's line in the run's note, under those of the tasks before it."""
    # Airflow does not show a task the note, so each line is kept as an XCom too.
    ti, task = context["ti"], context["task"]
    ti.xcom_push("note", f"- **{task.task_id}**: {outcome}")
    so_far = {task.task_id, *task.get_flat_relative_ids(upstream=True)}
    lines = ti.xcom_pull([name for name in context["dag"].task_ids if name in so_far], key="note")
    ti.update_dagrun_note("\n".join(dict.fromkeys(filter(None, lines)))[-1000:])


class RunStep(BaseOperator):
    """Runs `foodkb COMMAND`. Each DAG param in `options` becomes `--NAME=VALUE` when it is set."""

    def __init__(
        self, *, workspace: str, command: str, options: Sequence[str] = (), **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.workspace = workspace
        self.command = command
        self.options = options
        self._running: Command | None = None

    def execute(self, context: Context) -> Result:
        words = [*self.command.split(), *self.chosen_options(context)]
        self._running = Command(self.workspace, words)
        self.log.info("Running %s", self._running)
        try:
            result = self._running.run(lambda line: self.log.info("%s", line))
        except StepFailed as cause:
            self.fail(context, str(cause))
        self.report(context, result["summary"])
        return result

    def on_kill(self) -> None:
        if self._running:
            self._running.end()

    def chosen_options(self, context: Context) -> list[str]:
        values = {name: context["params"][name] for name in self.options}
        return [f"--{name}={value}" for name, value in values.items() if value not in (None, "")]

    def report(self, context: Context, outcome: str) -> None:
        self.log.info("%s", outcome)
        note(context, outcome)

    def rest(self, context: Context, reason: str) -> NoReturn:
        """Skip this task and those after it, so that no asset event wakes another DAG."""
        self.report(context, reason)
        raise AirflowSkipException(reason)

    def fail(self, context: Context, cause: str) -> NoReturn:
        self.report(context, f"Failed. {cause}")
        raise StepFailed(cause) from None


class Harvest(RunStep):
    """Asks the sources, unless $FOODKB_HARVEST_OFF gives a reason not to."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(command="harvest", options=["budget"], **kwargs)

    def execute(self, context: Context) -> Result:
        if reason := os.environ.get("FOODKB_HARVEST_OFF"):
            self.rest(context, reason)
        return super().execute(context)


class AnnounceItems(RunStep):
    """Succeeds when the workspace has items, wherever they came from."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(command="status", **kwargs)

    def execute(self, context: Context) -> Result:
        status = super().execute(context)
        if not status["items"]:
            self.rest(context, "There are no items yet, so the loop rests until the next harvest.")
        self.report(context, f"The workspace has {status['items']:,} items, so learn is woken.")
        return status
