import os
import runpy
import subprocess
import sys

import pytest

from foodkb.shipped import SHIPPED

DAG_FILE = SHIPPED / "dags/foodkb_loop.py"


@pytest.fixture(params=["", "pod.yaml"], ids=["local", "pods"])
def dags(monkeypatch, request):
    monkeypatch.setenv("FOODKB_POD_TEMPLATE", request.param)
    monkeypatch.delitem(sys.modules, "foodkb_placement", raising=False)
    monkeypatch.setenv("FOODKB_WORKSPACE", "/no/such/workspace")
    monkeypatch.delenv("FOODKB_RETRIES", raising=False)
    return {dag.dag_id: dag for dag in runpy.run_path(str(DAG_FILE))["DAGS"]}


def test_every_dag_keeps_the_policy(dags):
    assert set(dags) == {"harvest", "annotate", "learn"}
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
            assert task.retries >= 1
            # A timeout would count the days that the wait is deferred.
            assert (task.execution_timeout is None) == (task.task_id == "wait_for_answers")
        assert {name for task in dag.tasks for name in getattr(task, "options", ())} == {
            *dag.params
        }


def test_assets_close_the_loop_and_a_backlog_of_events_makes_one_run(dags):
    def wakers(dag):
        assert dag.timetable.batch_asset_events
        wanted = dag.timetable.asset_condition.objects
        tasks = (task for other in dags.values() for task in other.tasks)
        return {task.task_id for task in tasks if any(asset in wanted for asset in task.outlets)}

    assert wakers(dags["learn"]) == {"announce_items", "wait_for_answers"}
    assert wakers(dags["annotate"]) == {"publish_facts"}


def test_a_failed_harvest_wakes_the_loop_and_still_fails_its_run(dags):
    rules = {task.task_id: task.trigger_rule for task in dags["harvest"].leaves}
    assert rules == {"announce_items": "all_done", "confirm_harvest": "all_success"}


def test_parsing_imports_none_of_the_pipelines():
    script = f"import runpy, sys; runpy.run_path({str(DAG_FILE)!r}); print(*sys.modules)"
    env = os.environ | {"PYTHONPATH": str(SHIPPED / "plugins"), "FOODKB_WORKSPACE": "/none"}
    modules = subprocess.check_output([sys.executable, "-c", script], env=env, text=True).split()
    assert "foodkb_steps" in modules
    assert not {"foodkb", "polars", "torch", "dvc", "kubernetes"}.intersection(modules)
