"""The workspaces that this Airflow serves, and what all their DAGs share."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from inspect import cleandoc
from typing import Any

from airflow.sdk import DAG, Asset

# A setting for each task, so that parsing reads no workspace.
_SETTINGS = {"relations": "FOODKB_WORKSPACE", "titles": "FOODKB_TITLES_WORKSPACE"}


@dataclass(frozen=True)
class Loop:
    task: str
    workspace: str

    @property
    def harvests(self) -> bool:
        return self.task == "relations"

    def name(self, short: str) -> str:
        """Of a DAG or an asset."""
        return short if self.task == "relations" else f"{self.task}_{short}"

    def asset(self, short: str) -> Asset:
        return Asset(self.name(short), group="foodkb")

    def dag(self, short: str, description: str, runbook: str | None, **settings: Any) -> DAG:
        return DAG(
            self.name(short),
            description=description,
            doc_md=cleandoc(runbook or ""),  # indented Markdown would show as code
            default_args={
                "owner": "foodkb",
                "retries": int(os.environ.get("FOODKB_RETRIES") or 2),
                "retry_delay": timedelta(seconds=float(os.getenv("FOODKB_RETRY_SECONDS") or 60)),
                "execution_timeout": timedelta(hours=24),
            },
            start_date=datetime(2024, 1, 1, tzinfo=UTC),
            catchup=False,
            max_active_runs=1,
            is_paused_upon_creation=False,
            tags=["foodkb", self.task],
            **settings,
        )


def loops() -> list[Loop]:
    return [Loop(task, root) for task, name in _SETTINGS.items() if (root := os.getenv(name))]
