"""Operators for what a person decides in the Airflow UI."""

import tempfile
from datetime import timedelta
from pathlib import Path
from typing import Any

from airflow.sdk import Context
from airflow.sdk.exceptions import AirflowSkipException

from foodkb_command import Command, Result
from foodkb_steps import RunStep

RELEASE, CANCEL = "Release the hold", "Change nothing"


class AddFoods(RunStep):
    """Adds the lines of the `foods` param to the food list."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(command="import foods --add", **kwargs)

    def execute(self, context: Context) -> Result:
        lines = [line for line in context["params"]["foods"] or () if line.strip()]
        if not lines:
            self.rest(context, "No food was given: trigger this DAG with a line for each.")
        rows = ([*line.replace("\t", " ").split(";"), ""][:3] for line in lines)
        with tempfile.TemporaryDirectory() as folder:
            self._file = Path(folder, "foods.tsv")
            text = "\n".join(map("\t".join, [["name", "taxon", "scientific_name"], *rows]))
            self._file.write_text(text, encoding="utf-8")
            return super().execute(context)

    def chosen_options(self, context: Context) -> list[str]:
        return [str(self._file)]


def choose_model(workspace: str) -> str:
    """Ask under Required Actions. Gives the argument for `foodkb rollback`."""
    from airflow.providers.standard.operators.hitl import request_input

    state = Command(workspace, ["rollback"]).run(print)
    options = {model["text"]: model["model_id"] for model in state["models"]}
    if not options:
        raise AirflowSkipException(state["summary"])
    options |= {RELEASE: "--release"} if state["held"] else {}
    (chosen,) = request_input(
        subject="Which model should be live?",
        # Not in the options, which must still match if a model is promoted during the wait.
        body=f"{state['now']} The one you choose is held: no new model replaces it until you "
        "release it here.",
        options=[*options, CANCEL],
        defaults=CANCEL,
        timeout=timedelta(hours=12),
    )["chosen_options"]
    if chosen == CANCEL:
        raise AirflowSkipException("Nothing was changed.")
    return str(options[chosen])


class RollBack(RunStep):
    def __init__(self, *, chooser: str, **kwargs: Any) -> None:
        super().__init__(command="rollback", **kwargs)
        self.chooser = chooser

    def chosen_options(self, context: Context) -> list[str]:
        return [context["ti"].xcom_pull(self.chooser)]
