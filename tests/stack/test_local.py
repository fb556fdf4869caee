import sys

import pytest

from foodkb.errors import FoodkbError
from foodkb.stack import airflow_services, label_studio, local, processes
from foodkb.stack.home import stack_home


@pytest.fixture(autouse=True)
def _manifest(tmp_path):
    (tmp_path / "workspace.json").write_text('{"task": "relations"}')


def test_airflow_inherits_no_setting_of_another_airflow(monkeypatch, tmp_path):
    theirs = ("AIRFLOW_HOME", "AIRFLOW_CONFIG", "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN_CMD")
    for name in (*theirs, "LABEL_STUDIO_API_KEY", "OTEL_EXPORTER_OTLP_ENDPOINT"):
        monkeypatch.setenv(name, "theirs")
    monkeypatch.setenv("HF_HOME", "mine")
    env = airflow_services.environment(tmp_path, 1234)
    assert "theirs" not in env.values()
    assert (env["HF_HOME"], env["DVC_NO_ANALYTICS"]) == ("mine", "1")


def test_a_failed_start_shows_the_log_and_leaves_nothing_running(monkeypatch, tmp_path):
    script = "import sys, time\n"
    script += "if 'scheduler' in sys.argv: sys.exit('the disk is full')\n"
    script += "if 'migrate' not in sys.argv: time.sleep(600)"
    monkeypatch.setattr(airflow_services, "_AIRFLOW", [sys.executable, "-c", script])
    stop, stopped = processes.stop, set()

    def watched_stop(home, names, **options):
        stopped.update(name for name in names if processes.is_running(home, name))
        return stop(home, names, **options)

    monkeypatch.setattr(processes, "stop", watched_stop)
    with pytest.raises(FoodkbError, match=r"airflow-scheduler has stopped.*\nthe disk is full"):
        local.up(tmp_path)
    assert {label_studio.NAME, "airflow-triggerer"} <= stopped
    assert processes.recorded(stack_home(tmp_path)) == []


def test_down_and_wake_do_nothing_when_nothing_runs(tmp_path):
    assert local.down(tmp_path)["stopped"] == 0
    assert local.wake(tmp_path) is False


def test_a_demo_workspace_harvests_only_from_a_named_source(monkeypatch, tmp_path):
    def step_env():
        given = {}
        monkeypatch.setattr(
            airflow_services, "start", lambda _, tasks, env, **__: given.update(env)
        )
        return local.up(tmp_path)["summary"], given["FOODKB_HARVEST_OFF"]

    monkeypatch.setenv("FOODKB_LABEL_STUDIO_URL", "http://label-studio.invalid")
    monkeypatch.setenv("FOODKB_LABEL_STUDIO_TOKEN", "unused")
    monkeypatch.setattr(local, "address", lambda *_: "http://airflow.invalid")
    local.mark_replayed(tmp_path)
    assert step_env()[1] == ""

    monkeypatch.delenv("FOODKB_LITSENSE_URL")
    summary, reason = step_env()
    assert "replayed data" in reason
    assert reason in summary
