"""The loop under the real scheduler. One test, as starting the services is most of its cost."""

import json
import os
import re

import psutil
import pytest

from foodkb.demo.annotators import ScriptedAnnotators
from foodkb.demo.watch import ended_tasks
from foodkb.literature.replay import serve_hits
from foodkb.stack import local, processes
from foodkb.stack.airflow_api import AirflowApi
from foodkb.stack.home import stack_home
from foodkb.tables import ANSWERS, BATCHES
from tests import samples
from tests.waiting import until

ITEMS = 12


@pytest.fixture
def recorded(workspace, tmp_path, monkeypatch):
    """Serves a pool that one batch exhausts, and gives two annotators' answers to it."""
    rows = samples.labelled(range(ITEMS))
    twice = [row | {"annotator": name} for row in rows for name in ("a", "b")]
    answers = workspace.task.read_labels(
        samples.label_file(tmp_path / "answers.csv", twice)
    ).answers
    samples.set_params(
        workspace,
        harvest={"queries_per_run": 2, "sources": ["litsense"]},
        splits={"paper_share": 0},
    )
    with serve_hits(json.loads(samples.hits_file(tmp_path / "hits.json", rows).read_text())) as url:
        # With no retries, a task that `down` made fail would fail the test.
        settings = {"LITSENSE_URL": url, "LITSENSE_INTERVAL": 0, "POLL_SECONDS": 2, "RETRIES": 0}
        for name, value in settings.items():
            monkeypatch.setenv(f"FOODKB_{name}", str(value))
        monkeypatch.setenv("AIRFLOW__DATABASE__SQL_ALCHEMY_CONN", f"sqlite:///{tmp_path}/theirs.db")
        monkeypatch.setenv("PATH", os.defpath)
        yield answers
        local.down(workspace.root)


def tasks(api, task_id, state):
    latest = api.latest_tasks()
    assert [api.outcome(task) for task in latest if task["state"] == "failed"] == []
    return [task for task in latest if (task["task_id"], task["state"]) == (task_id, state)]


def of_workspace(root):
    """Every process that works in the workspace, found without the stack's own records."""
    everyone = psutil.process_iter(["cwd", "cmdline"], ad_value=None)
    return [one for one in everyone if (one.info["cwd"] or "").startswith(str(root))]


def test_the_loop_survives_a_restart_and_a_clear_and_then_rests(workspace, recorded, tmp_path):
    root, home = workspace.root, stack_home(workspace.root)
    started = local.up(root)
    api = AirflowApi(home)
    assert {dag["dag_id"] for dag in api.get("dags")["dags"]} > {"harvest", "annotate", "learn"}
    assert not (tmp_path / "theirs.db").exists()

    # The wait holds no worker, and says how far the annotators are.
    (wait,) = until(lambda: tasks(api, "wait_for_answers", "deferred"))
    log = f"dags/annotate/dagRuns/{wait['dag_run_id']}/taskInstances/wait_for_answers/logs/1"
    until(lambda: f"0 of {ITEMS} items are finished" in json.dumps(api.get(log)))

    services = processes.members(home, processes.recorded(home))
    assert local.up(root) == started
    assert len([one for one in services if one.is_running()]) >= 5
    listening = sorted(
        f"http://{socket.laddr.ip}:{socket.laddr.port}"
        for socket in psutil.net_connections()
        if socket.status == psutil.CONN_LISTEN and socket.pid in {one.pid for one in services}
    )
    assert listening == sorted(started[name]["url"] for name in ("airflow", "label_studio"))

    # `down` comes while a step is running: the lock keeps this harvest from finishing.
    with workspace.locked():
        api.post("dags/harvest/dagRuns", logical_date=None, conf={"budget": 1})
        until(
            lambda: any("--budget=1" in (one.info["cmdline"] or ()) for one in of_workspace(root))
        )
        local.down(root)
    assert of_workspace(root) == []

    again = local.up(root)  # on other ports, if a test beside this one has taken them
    assert all(again[s]["password"] == started[s]["password"] for s in ("airflow", "label_studio"))
    api = AirflowApi(home)
    assert tasks(api, "wait_for_answers", "deferred")[0]["id"] == wait["id"]
    until(lambda: len(tasks(api, "fetch_hits", "success")) == 2)

    cleared = {"dag_run_id": wait["dag_run_id"], "only_failed": False, "dry_run": False}
    api.post("dags/annotate/clearTaskInstances", **cleared)
    (opening,) = until(
        lambda: [t for t in tasks(api, "open_batch", "success") if t["try_number"] > 1]
    )
    assert "already open" in api.outcome(opening)

    assert ScriptedAnnotators(workspace, recorded).answer_round(1) == 2 * ITEMS
    until(lambda: workspace.head().tags())
    until(lambda: "exhausted" in "".join(ended.outcome for ended in ended_tasks(home)))
    head = workspace.head()
    assert (head.count(BATCHES), head.count(ANSWERS)) == (ITEMS, 2 * ITEMS)
    assert head.tags() == ["round-1"]

    learnt = api.get("dags/learn/dagRuns", order_by="-run_after")["dag_runs"][0]["note"]
    assert re.findall(r"\*\*(\w+)", learnt) == ["train_model", "score_pool", "publish_facts"]

    # At rest: the last run sent no event, and none waits for a DAG.
    last_sent = max(event["timestamp"] for event in api.get("assets/events")["asset_events"])
    assert last_sent < max(task["start_date"] for task in tasks(api, "open_batch", "skipped"))
    local.down(root)
    assert of_workspace(root) == []
