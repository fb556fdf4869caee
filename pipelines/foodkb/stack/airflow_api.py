"""The little that foodkb asks of the local Airflow's REST API."""

from pathlib import Path
from typing import Any

from foodkb.stack.home import address, loopback_client, secret

NAME = "airflow"
USER = "admin"


def password(home: Path) -> str:
    return secret(home, f"{NAME}-password")


class AirflowApi:
    def __init__(self, home: Path) -> None:
        self._url = address(home, NAME)
        self._headers: dict[str, str] = {}
        login = self._call(
            "POST", "/auth/token", json={"username": USER, "password": password(home)}
        )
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

    def announce_items(self) -> None:
        """Send the event that ends a harvest."""
        assets = self.get("assets")["assets"]
        self.post("assets/events", asset_id=next(a["id"] for a in assets if a["name"] == "items"))

    def _call(self, method: str, path: str, **request: Any) -> Any:
        with loopback_client(self._url) as client:
            reply = client.request(method, path, headers=self._headers, **request)
        return reply.raise_for_status().json()
