"""Run one job in a Kubernetes pod."""

import os
from typing import Any

from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
from airflow.providers.cncf.kubernetes.utils.container import get_container_status
from airflow.sdk import Context
from airflow.sdk.exceptions import AirflowFailException

from foodkb_command import StepFailed
from foodkb_steps import note

_KILLED = 128 + 9


class RunJob(KubernetesPodOperator):
    """Runs `foodkb job ADDRESS`. All else about the pod comes from its template."""

    def __init__(self, *, job: str, **kwargs: Any) -> None:
        super().__init__(
            deferrable=True,
            logging_interval=60,
            startup_check_interval_seconds=2,
            # A GPU node may have to be started, and a CUDA image pulled.
            schedule_timeout_seconds=3600,
            startup_timeout_seconds=1200,
            termination_message_policy="FallbackToLogsOnError",
            log_pod_spec_on_failure=False,
            **kwargs,
        )
        self.job = job

    def execute(self, context: Context) -> Any:
        self.arguments = ["job", self.job]
        return super().execute(context)

    def trigger_reentry(self, context: Context, event: dict[str, Any]) -> Any:
        try:
            super().trigger_reentry(context, event)
        except Exception as error:
            cause, is_final = self._cause(event)
            note(context, f"Failed. {cause}")
            raise (AirflowFailException if is_final else StepFailed)(cause) from error
        if context["ti"].try_number > 1:
            note(context, "An earlier pod failed, and a new one did the job.")

    def _cause(self, event: dict[str, Any]) -> tuple[str, bool]:
        """Why the pod failed, and whether a new pod would only fail again."""
        pod: Any = self.pod
        if pod is None or pod.metadata.deletion_timestamp or pod.status.reason:
            return "The pod was evicted or deleted before its job was done.", False
        if any(condition.type == "DisruptionTarget" for condition in pod.status.conditions or ()):
            return "The pod's node was taken away before its job was done.", False
        status: Any = get_container_status(pod, self.base_container_name)
        ended = status and status.state.terminated
        if not ended:
            return f"The pod did not run: {' '.join(str(event['message']).split())}", False
        if ended.exit_code == _KILLED:
            cure = "raise the memory limit in the pod template"
            return f"The pod was killed, most likely for running out of memory: {cure}.", True
        said = (ended.message or "").strip().rpartition("\n")[2]
        cause = said or f"The pod ended with status {ended.exit_code} and gave no cause."
        return cause, ended.exit_code != os.EX_TEMPFAIL
