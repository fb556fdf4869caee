import json
import os
import subprocess
import sys

import psutil
import pytest

from foodkb.errors import FoodkbError
from foodkb.stack import processes

SLEEP = "import time; print('ready', flush=True); time.sleep(600)"


@pytest.fixture
def home(tmp_path):
    yield tmp_path / "stack home"
    processes.stop_all(tmp_path / "stack home")


def start(home, script, name="service"):
    processes.start(home, name, [sys.executable, "-c", script], os.environ)
    log = processes.log_path(home, name)
    processes.wait_until(home, [], lambda: "ready" in log.read_text())


def alive(process):
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


def test_a_service_runs_in_a_session_of_its_own_until_it_is_stopped(home):
    start(home, SLEEP)
    (service,) = processes.members(home, ["service"])
    assert processes.is_running(home, "service")
    assert os.getsid(service.pid) == service.pid

    assert processes.stop_all(home) == 1
    assert not alive(service)
    assert processes.stop_all(home) == 0


def test_an_orphan_in_another_session_is_stopped_too(home):
    child = f"[sys.executable, '-c', {SLEEP!r}]"
    start(home, f"import subprocess, sys; subprocess.Popen({child}, start_new_session=True)")
    processes.wait_until(home, [], lambda: not processes.is_running(home, "service"))
    (orphan,) = processes.members(home, ["service"])

    processes.stop_all(home)
    assert not alive(orphan)


def test_a_service_that_ignores_sigterm_is_killed(home):
    start(home, f"import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN); {SLEEP}")
    (service,) = processes.members(home, ["service"])
    processes.stop(home, ["service"], grace_seconds=0.2)
    assert not alive(service)


def test_a_reused_pid_is_left_alone(home):
    start(home, SLEEP)
    record = home / "running/service.json"
    stale = json.loads(record.read_text())
    processes.stop_all(home)
    with subprocess.Popen([sys.executable, "-c", SLEEP], stdout=subprocess.DEVNULL) as other:
        record.write_text(json.dumps(stale | {"pid": other.pid}))
        found, stopped = processes.is_running(home, "service"), processes.stop_all(home)
        survived = other.poll() is None
        other.kill()
    assert (found, stopped, survived) == (False, 0, True)


def test_stopping_one_service_leaves_the_others(home):
    start(home, SLEEP, "one")
    start(home, SLEEP, "two")
    processes.stop(home, ["one"])
    assert processes.recorded(home) == ["two"]
    assert processes.is_running(home, "two")


def test_a_service_that_dies_while_starting_shows_the_end_of_its_log(home):
    processes.start(home, "service", [sys.executable, "-c", "exit('no such table')"], os.environ)
    with pytest.raises(FoodkbError, match=r"service has stopped.*service\.log.*\nno such table"):
        processes.wait_until(home, ["service"], lambda: False)
