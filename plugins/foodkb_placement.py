"""Where training and scoring run: on Airflow's worker, or in pods if there is a pod template."""

import os
from typing import Any

from airflow.sdk import Context, TriggerRule

from foodkb_steps import RunStep

if os.environ.get("FOODKB_POD_TEMPLATE"):
    from foodkb_pods import RunJob


class SendJobs(RunStep):
    """Gives the addresses of the jobs that have no result yet."""

    def execute(self, context: Context) -> Any:
        sent = super().execute(context)
        context["ti"].xcom_push("commit", sent["commit"])
        return sent["jobs"]


class ReceiveJobs(RunStep):
    def __init__(self, *, sender: str, **kwargs: Any) -> None:
        # A map over no job is skipped, and the step still has to say so.
        super().__init__(trigger_rule=TriggerRule.NONE_FAILED, **kwargs)
        self.sender = sender

    def chosen_options(self, context: Context) -> list[str]:
        return [f"--receive={context['ti'].xcom_pull(self.sender, key='commit')}"]


def heavy_step(task_id: str, *, workspace: str, command: str) -> list[Any]:
    """The tasks, in order, that run a step which needs a model. The last has `task_id`."""
    if not (template := os.environ.get("FOODKB_POD_TEMPLATE")):
        return [RunStep(task_id=task_id, workspace=workspace, command=command)]
    verb = command.split()[0]
    send = SendJobs(task_id=f"send_{verb}_jobs", workspace=workspace, command=f"{command} --send")
    pods = RunJob.partial(
        task_id=f"{verb}_in_pod",
        pod_template_file=template,
        max_active_tis_per_dag=int(os.environ.get("FOODKB_MAX_PODS") or 4),
    ).expand(job=send.output)
    receive = ReceiveJobs(
        task_id=task_id, workspace=workspace, command=command, sender=send.task_id
    )
    return [send, pods, receive]
