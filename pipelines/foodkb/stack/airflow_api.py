"""The little that foodkb asks of Airflow's REST API."""

import os
from pathlib import Path
from typing import Any

import httpx

from foodkb.stack.home import address, loopback_client, secret

NAME = "airflow"
USER = "admin"


def password(home: Path) -> str:
    return secret(home, f"{NAME}-password")


def existing_url() -> str:
    """The address of an Airflow that somebody else runs, or nothing."""
    return os.environ.get("FOODKB_AIRFLOW_URL", "").rstrip("/")


def named(task: str, short: str) -> str:
    """A task's DAG or asset, as plugins/foodkb_loops.py names it."""
    return short if task == "relations" else f"{task}_{short}"


class AirflowApi:
    """The existing Airflow if there is one, and otherwise the workspace's own."""

    def __init__(self, home: Path) -> None:
        self.url = existing_url() or address(home, NAME)
        self._headers: dict[str, str] = {}
        if existing_url():
            user = os.environ.get("FOODKB_AIRFLOW_USER") or USER
            account = {"username": user, "password": os.environ.get("FOODKB_AIRFLOW_PASSWORD", "")}
        else:
            account = {"username": USER, "password": password(home)}
        login = self._call("POST", "/auth/token", json=account)
        self._headers["Authorization"] = f"Bearer {login['access_token']}"

    def get(self, path: str, **query: Any) -> Any:
        return self._call("GET", f"/api/v2/{path}", params=query)

    def post(self, path: str, **body: Any) -> Any:
        return self._call("POST", f"/api/v2/{path}", json=body)

    def latest_tasks(self) -> list[dict[str, Any]]:
        """The last hundred task instances of all DAGs, the latest run's first."""
        page = self.get("dags/~/dagRuns/~/taskInstances", order_by="-run_after", limit=100)
        return list(page["task_instances"])

    def outcome(self, task: dict[str, Any]) -> str:
        """A task's line in its run's note: its summary, or the cause of its failure."""
        note = self.get(f"dags/{task['dag_id']}/dagRuns/{task['dag_run_id']}")["note"] or ""
        return str(note.partition(f"**{task['task_id']}**: ")[2].partition("\n")[0])

    def announce_items(self, task: str) -> None:
        """Send the event that ends a harvest."""
        name = named(task, "items")
        for asset in self.get("assets", name_pattern=name)["assets"]:
            if asset["name"] == name:
                self.post("assets/events", asset_id=asset["id"])

    def _call(self, method: str, path: str, **request: Any) -> Any:
        client = httpx.Client(base_url=self.url) if existing_url() else loopback_client(self.url)
        with client:
            reply = client.request(method, path, headers=self._headers, timeout=60, **request)
        return reply.raise_for_status().json()
