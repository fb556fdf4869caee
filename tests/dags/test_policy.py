import os
import runpy
import subprocess
import sys

import pytest

from foodkb.learning.selection import STRATEGIES
from foodkb.shipped import SHIPPED

DAG_FILES = [str(file) for file in (SHIPPED / "dags").glob("*.py")]
OF_ANY_TASK = {"annotate", "learn", "close_batch", "roll_back"}


@pytest.fixture(params=["", "pod.yaml"], ids=["local", "pods"])
def dags(monkeypatch, request):
    monkeypatch.setenv("FOODKB_POD_TEMPLATE", request.param)
    monkeypatch.delitem(sys.modules, "foodkb_placement", raising=False)
    monkeypatch.setenv("FOODKB_WORKSPACE", "/no/such/workspace")
    monkeypatch.delenv("FOODKB_RETRIES", raising=False)
    monkeypatch.setenv("FOODKB_TITLES_WORKSPACE", "/nor/this")
    return {dag.dag_id: dag for file in DAG_FILES for dag in runpy.run_path(file)["DAGS"]}


def test_every_dag_keeps_the_policy(dags):
    assert set(dags) == {
        "harvest",
        "add_foods",
        "titles_collect",
        *OF_ANY_TASK,
        *(f"titles_{n}" for n in OF_ANY_TASK),
    }
    for dag in dags.values():
        dag.validate()
        assert dag.description
        assert "\n#### If you see" in dag.doc_md
        assert (dag.catchup, dag.max_active_runs, dag.is_paused_upon_creation) == (False, 1, False)
        for name in dag.params:
            param = dag.params.get_param(name)
            assert param.value is None
            assert {"type", "title", "description_md"} <= set(param.schema)
        for task in dag.tasks:
            assert task.retries >= 1 or task.task_id == "close_batch"
            # A timeout would count the days that the wait is deferred.
            assert (task.execution_timeout is None) == (task.task_id == "wait_for_answers")
        options = {name for task in dag.tasks for name in getattr(task, "options", ())}
        assert options == set(dag.params) - {"foods"}


def test_the_form_offers_every_strategy(dags):
    assert set(dags["annotate"].params.get_param("strategy").schema["enum"]) == {None, *STRATEGIES}


def test_assets_close_the_loop_and_a_backlog_of_events_makes_one_run(dags):
    def wakers(dag):
        assert dag.timetable.batch_asset_events
        wanted = dag.timetable.asset_condition.objects
        tasks = (task for other in dags.values() for task in other.tasks)
        return {task.task_id for task in tasks if any(asset in wanted for asset in task.outlets)}

    assert wakers(dags["learn"]) == {
        "announce_items",
        "wait_for_answers",
        "add_foods",
        "apply_choice",
    }
    assert wakers(dags["titles_learn"]) == {"collect_answers", "wait_for_answers", "apply_choice"}
    assert wakers(dags["titles_annotate"]) == {"end_round"}
    assert wakers(dags["annotate"]) == {"publish_facts"}


def test_a_failed_harvest_wakes_the_loop_and_still_fails_its_run(dags):
    rules = {task.task_id: task.trigger_rule for task in dags["harvest"].leaves}
    assert rules == {"announce_items": "all_done", "confirm_harvest": "all_success"}


def test_parsing_imports_none_of_the_pipelines():
    script = f"import runpy, sys; list(map(runpy.run_path, {DAG_FILES!r})); print(*sys.modules)"
    env = os.environ | {"PYTHONPATH": str(SHIPPED / "plugins"), "FOODKB_WORKSPACE": "/none"}
    modules = subprocess.check_output([sys.executable, "-c", script], env=env, text=True).split()
    assert "foodkb_steps" in modules
    assert not {"foodkb", "polars", "torch", "dvc", "kubernetes"}.intersection(modules)
