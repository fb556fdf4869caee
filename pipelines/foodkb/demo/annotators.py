"""Scripted annotators: Label Studio accounts that give recorded answers."""

import secrets

import polars as pl

from foodkb.annotation.access import find_access
from foodkb.annotation.studio import connect
from foodkb.stack.home import loopback_client
from foodkb.stack.label_studio import sign_up
from foodkb.workspace.repository import Workspace


class ScriptedAnnotators:
    """One account for each annotator in the answers."""

    def __init__(self, workspace: Workspace, answers: pl.DataFrame) -> None:
        self._workspace = workspace
        self._access = find_access(workspace.root)
        self._answers = answers.sort("answered_at", maintain_order=True)
        self._users = {
            name: sign_up(self._access, f"annotator-{number}@example.org", secrets.token_hex(12))
            for number, name in enumerate(answers["annotator"].unique().sort(), start=1)
        }

    def answer_round(self, number: int) -> int:
        """Submit the recorded answers to the round's untouched tasks, and count them."""
        with connect(self._access, self._workspace.id) as studio:
            tasks = studio.tasks(studio.projects()[number])
            task_of = {
                task["data"]["item_id"]: task["id"] for task in tasks if not task["annotations"]
            }
            answers = self._answers.filter(pl.col("item_id").is_in(list(task_of)))
            with loopback_client(self._access.url) as client:
                client.headers["Authorization"] = f"Token {self._access.token}"
                for answer in answers.iter_rows(named=True):
                    annotation = {
                        "completed_by": self._users[answer["annotator"]],
                        "result": self._workspace.task.screen.write(
                            answer["choice"], answer["detail"]
                        ),
                        "lead_time": answer["seconds"],
                    }
                    path = f"/api/tasks/{task_of[answer['item_id']]}/annotations/"
                    client.post(path, json=annotation).raise_for_status()
        return answers.height
