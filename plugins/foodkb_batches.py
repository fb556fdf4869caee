"""Open a batch, and wait for its answers without holding a worker."""

import asyncio
import os
from collections.abc import AsyncIterator
from datetime import timedelta
from typing import Any

from airflow.providers.standard.triggers.temporal import TimeDeltaTrigger
from airflow.sdk import Context
from airflow.triggers.base import BaseTrigger, TriggerEvent

from foodkb_command import Command, Result, StepFailed
from foodkb_steps import RunStep

#: Polls that may fail in a row before the wait does: five minutes at the default interval.
PATIENCE = 10
#: A poll may have to wait for the workspace's lock.
POLL_TIMEOUT = timedelta(minutes=30)
#: With no more items than this to go, polls come at the shorter pause: annotators will be waiting.
LAST_ITEMS, LAST_ITEMS_SECONDS = 10, 3.0


def poll_seconds() -> float:
    return float(os.environ.get("FOODKB_POLL_SECONDS") or 30)


class OpenBatch(RunStep):
    """Succeeds when there is a batch to wait for, or a closed one that nobody is learning from."""

    def __init__(self, *, learn_dag_id: str, **kwargs: Any) -> None:
        super().__init__(command="batch open --when-due", options=["size", "strategy"], **kwargs)
        self.learn_dag_id = learn_dag_id

    def execute(self, context: Context, event: object = None) -> Result:
        batch = super().execute(context)
        if batch["open"]:
            return batch
        if batch["reason"] != "learning":
            self.rest(context, batch["summary"])
        if context["ti"].get_dr_count(self.learn_dag_id, states=["queued", "running"]):
            if not self.chosen_options(context):
                self.rest(context, f"{batch['summary']} The learn run will wake this DAG again.")
            self.report(context, f"{batch['summary']} Your choices wait for the next batch.")
            pause = TimeDeltaTrigger(timedelta(seconds=poll_seconds()))
            self.defer(trigger=pause, method_name="execute")
        # The wait that follows finds the batch closed, and sends the event that was lost.
        self.report(context, f"{batch['summary']} No learn run is under way, so one is woken.")
        return batch


class WaitForAnswers(RunStep):
    """Repeats `batch collect` in the triggerer until the batch is closed."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(command="batch collect", **kwargs)

    def execute(self, context: Context) -> Result:
        self.report(context, "Waiting for annotators. This task's log shows their progress.")
        trigger = BatchClosed(self.workspace, self.command, poll_seconds())
        self.defer(trigger=trigger, method_name="finish")

    def finish(self, context: Context, event: Result) -> Result:
        if "failure" in event:
            self.fail(context, event["failure"])
        self.report(context, event["summary"])
        return event


class BatchClosed(BaseTrigger):
    """It keeps no state: the answers and the deadline are in the workspace."""

    def __init__(self, workspace: str, command: str, seconds: float) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.workspace = workspace
        self.command = command
        self.seconds = seconds

    def serialize(self) -> tuple[str, dict[str, Any]]:
        settings = {"workspace": self.workspace, "command": self.command, "seconds": self.seconds}
        return f"{__name__}.{type(self).__name__}", settings

    async def run(self) -> AsyncIterator[TriggerEvent]:
        failures, shown, short = 0, "", min(self.seconds, LAST_ITEMS_SECONDS)
        pause = short
        while True:
            await asyncio.sleep(pause)
            pause = self.seconds
            try:
                batch = await self._poll()
            except StepFailed as cause:
                failures += 1
                self.log.warning("Poll failed (%d of %d allowed): %s", failures, PATIENCE, cause)
                shown = ""
                if failures == PATIENCE:
                    yield TriggerEvent({"failure": str(cause)})
                    return
            else:
                failures = 0
                if batch["closed"]:
                    yield TriggerEvent(batch)
                    return
                if batch["items"] - batch["finished"] <= LAST_ITEMS:
                    pause = short
                if batch["new_answers"] or _progress(batch) != shown:
                    shown = _progress(batch)
                    self.log.info("%s", shown)

    async def _poll(self) -> Result:
        command = Command(self.workspace, self.command.split())
        running = asyncio.to_thread(command.run, lambda line: self.log.debug("%s", line))
        try:
            return await asyncio.wait_for(running, POLL_TIMEOUT.total_seconds())
        except TimeoutError:
            raise StepFailed(f"`{command}` did not end within {POLL_TIMEOUT}.") from None
        finally:
            command.end()


def _progress(batch: Result) -> str:
    return (
        f"Round {batch['round']} waits for annotators at {batch['url']} : {batch['finished']} of "
        f"{batch['items']} items are finished, and the deadline is {batch['deadline']}."
    )
