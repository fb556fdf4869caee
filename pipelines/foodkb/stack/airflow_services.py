"""A local Airflow for one workspace: four services on loopback."""

import base64
import json
import os
import sys
from collections.abc import Callable, Collection, Mapping
from importlib.metadata import version
from pathlib import Path

import httpx

from foodkb.errors import FoodkbError
from foodkb.private import write_private
from foodkb.shipped import SHIPPED
from foodkb.stack import databases, processes, sharing
from foodkb.stack.airflow_api import NAME, USER, AirflowApi, named, password
from foodkb.stack.home import LOOPBACK, claim_port, secret, stack_home

_API_SERVER = "airflow-api-server"
_SCHEDULER = "airflow-scheduler"
# Not `airflow standalone`, which opens its log servers on every interface.
_COMMANDS = {
    _API_SERVER: ["api-server"],
    "airflow-dag-processor": ["dag-processor"],
    "airflow-triggerer": ["triggerer", "--skip-serve-logs"],
    _SCHEDULER: ["scheduler", "--skip-serve-logs"],
}
SERVICES = tuple(_COMMANDS)
_AIRFLOW = [sys.executable, "-P", "-m", "airflow"]
_DAGS = ("annotate", "learn", "roll_back")  # from both DAG files
_USUAL_PORT = 8080

# Somebody else's Airflow or telemetry, and a setting that makes every task recompile its imports.
_NOT_INHERITED = ("AIRFLOW", "_AIRFLOW", "LABEL_STUDIO_", "OTEL_", "PYTHONDONTWRITEBYTECODE")


def is_running(home: Path) -> bool:
    return all(processes.is_running(home, name) for name in SERVICES)


def has_run_before(home: Path) -> bool:
    return (home / NAME / "migrated").exists()


def start(
    home: Path,
    tasks: Collection[str],
    step_env: Mapping[str, str],
    before_tasks: Callable[[], None],
) -> None:
    """Start all four services afresh. No task runs until `before_tasks` has returned."""
    stop(home)
    write_private(_passwords(home), json.dumps({USER: password(home)}))
    with claim_port(home, NAME, _USUAL_PORT) as port:
        env = environment(home, port) | dict(step_env)
        _migrate(home, env)
        for name, command in _COMMANDS.items():
            if name == _SCHEDULER:
                before_tasks()
            processes.start(home, name, [*_AIRFLOW, *command], env)
        processes.wait_until(home, SERVICES, lambda: _is_ready(home, tasks))


def stop(home: Path) -> int:
    """The API goes first. A task that cannot report its end is run again, and is never failed."""
    return processes.stop(home, [_API_SERVER]) + processes.stop(home, SERVICES, grace_seconds=5)


def environment(home: Path, port: int) -> dict[str, str]:
    url = f"http://{LOOPBACK}:{port}"
    fernet_key = base64.urlsafe_b64encode(bytes.fromhex(secret(home, "airflow-fernet", 64)))
    settings: dict[str, dict[str, object]] = {
        "core": {
            "dags_folder": SHIPPED / "dags",
            "plugins_folder": SHIPPED / "plugins",
            "load_examples": False,
            "parallelism": 4,  # the default forks 32 workers
            # With no host name, the UI reads logs from their files and asks no log server.
            "hostname_callable": "builtins.str",
            "execution_api_server_url": f"{url}/execution/",
            "simple_auth_manager_users": f"{USER}:admin",
            "simple_auth_manager_passwords_file": _passwords(home),
            "fernet_key": fernet_key.decode(),
        },
        "api": {
            "host": LOOPBACK,
            "port": port,
            "instance_name": "foodkb",
            "default_wrap": True,
            "secret_key": secret(home, "airflow-api", 64),
        },
        "api_auth": {"jwt_secret": secret(home, "airflow-jwt", 128)},
        "logging": {"colored_console_log": False},
        # The first tasks start beside the API server, which can take a minute on a busy machine.
        "workers": {
            "execution_api_retries": 60,
            "execution_api_retry_wait_max": 3,
            "execution_api_timeout": 60,
        },
        # So that a task that `down` ended runs again soon after `up`.
        "scheduler": {"orphaned_tasks_check_interval": 10},
        # The DAGs change only with foodkb itself, and every start parses them.
        "dag_processor": {"min_file_process_interval": 3600, "print_stats_interval": 0},
    }
    if database := databases.url_in(databases.AIRFLOW):
        place = database.partition("://")[2]
        settings["database"] = {"sql_alchemy_conn": f"postgresql+psycopg2://{place}"}
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(_NOT_INHERITED)}
    no_proxy = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    return {
        **inherited,
        **dict.fromkeys(("no_proxy", "NO_PROXY"), ",".join(filter(None, (no_proxy, LOOPBACK)))),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
        "PYTHONUNBUFFERED": "1",
        "AIRFLOW_HOME": str(home / NAME),
        **{
            f"AIRFLOW__{section}__{key}".upper(): str(value)
            for section, values in settings.items()
            for key, value in values.items()
        },
    }


def task_logs(home: Path) -> Path:
    return home / NAME / "logs"


def _passwords(home: Path) -> Path:
    return home / NAME / "passwords.json"


def _migrate(home: Path, env: Mapping[str, str]) -> None:
    done, installed = home / NAME / "migrated", version("apache-airflow")
    on_sqlite = not databases.url_in(databases.AIRFLOW) and (home / NAME / "airflow.db").exists()
    if on_sqlite and done.exists() and done.read_text() == installed:
        return
    if not done.exists():  # an interrupted first migration cannot be resumed
        for leftover in (home / NAME).glob("airflow.db*"):
            leftover.unlink()
    processes.run(home, "airflow-migration", [*_AIRFLOW, "db", "migrate"], env)
    done.write_text(installed)


def require_healthy(root: Path) -> str:
    """Say which Airflow runs foodkb's DAGs, or what keeps it from that."""
    try:
        api = AirflowApi(stack_home(sharing.host_of(root)))
        if lacking := _lacking(api, [sharing.task_of(root)]):
            raise FoodkbError(
                f"Airflow at {api.url} lacks {', '.join(lacking)}: check that all its services "
                "run, with foodkb's dags/ and plugins/."
            )
        return f"{api.get('version')['version']} at {api.url} runs the DAGs"
    except (httpx.HTTPError, httpx.InvalidURL, json.JSONDecodeError) as error:
        raise FoodkbError(
            f"Airflow cannot be used ({str(error).splitlines()[0]}): check FOODKB_AIRFLOW_URL, "
            "FOODKB_AIRFLOW_USER and FOODKB_AIRFLOW_PASSWORD."
        ) from error


def _is_ready(home: Path, tasks: Collection[str]) -> bool:
    try:
        return bool(processes.ports(home, _API_SERVER)) and not _lacking(AirflowApi(home), tasks)
    except httpx.TransportError:
        return False


def _lacking(api: AirflowApi, tasks: Collection[str]) -> list[str]:
    for fault in api.get("importErrors")["import_errors"]:
        if "foodkb" in fault["filename"]:
            raise FoodkbError(f"Airflow cannot read foodkb's DAGs:\n{fault['stack_trace']}")
    parsed = {dag["dag_id"] for dag in api.get("dags", tags="foodkb")["dags"]}
    health = api.get("monitor/health")
    silent = [part for part in ("scheduler", "triggerer") if health[part]["status"] != "healthy"]
    missing = sorted({named(task, dag) for task in tasks for dag in _DAGS} - parsed)
    return [*(f"a {part}" for part in silent), *(f"the DAG {name}" for name in missing)]
