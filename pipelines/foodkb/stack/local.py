"""`foodkb up` and `foodkb down`: a workspace's own Airflow and Label Studio."""

import logging
import os
from concurrent.futures import ThreadPoolExecutor
from json import JSONDecodeError
from pathlib import Path
from typing import Any

import httpx
from filelock import FileLock

from foodkb.annotation.access import find_access, save_access
from foodkb.private import write_private
from foodkb.stack import (
    airflow_api,
    airflow_services,
    cluster,
    databases,
    label_studio,
    processes,
    sharing,
)
from foodkb.stack.home import address, stack_home

log = logging.getLogger(__name__)

#: What leads a workspace to services other than its own. Empty, each is as if it were not set.
PRODUCTION_SETTINGS = (
    "FOODKB_AIRFLOW_URL",
    "FOODKB_GIT_REMOTE",
    "FOODKB_LABEL_STUDIO_URL",
    cluster.SETTING,
    databases.AIRFLOW,
    databases.LABEL_STUDIO,
)

_REPLAYED = Path(".foodkb/replayed")


def up(workspace_root: Path, guest: Path | None = None) -> dict[str, Any]:
    """Start whatever is not running, and say how to reach it. A guest shares these services."""
    root = sharing.host_of(workspace_root)
    home = stack_home(root)
    # Checked first, so that a mistake in a setting stops nothing that is running.
    for setting in (databases.AIRFLOW, databases.LABEL_STUDIO):
        databases.require_reachable(setting)
    if template := cluster.template():
        cluster.read_template(template)
    if airflow_api.existing_url():
        airflow_services.require_healthy(root)
    with _one_at_a_time(home):
        if guest and guest.resolve() not in sharing.served(root).values():
            sharing.invite(root, guest)
            airflow_services.stop(home)  # it learns of its workspaces only when it starts
        was_running = airflow_services.is_running(home)
        try:
            _start(root, home)
        except BaseException:
            if not was_running:
                _stop(home)
            raise
    return _describe(root, home)


def down(workspace_root: Path) -> dict[str, Any]:
    home = stack_home(sharing.host_of(workspace_root))
    with _one_at_a_time(home):
        stopped = _stop(home)
    summary = "Airflow and Label Studio have stopped." if stopped else "Nothing was running."
    return {"stopped": stopped, "summary": summary}


def wake(workspace_root: Path) -> bool:
    """Tell Airflow, if it is running, that there is something new to learn from."""
    home = stack_home(sharing.host_of(workspace_root))
    if not airflow_api.existing_url() and not airflow_services.is_running(home):
        return False
    if os.environ.get("AIRFLOW_CTX_DAG_ID"):  # a task sends its own asset event
        return False
    try:
        airflow_api.AirflowApi(home).announce_items(sharing.task_of(workspace_root))
    except (httpx.HTTPError, httpx.InvalidURL, JSONDecodeError) as error:
        log.warning("Airflow did not answer (%s): trigger the learn DAG once it does.", error)
        return False
    return True


def mark_replayed(workspace_root: Path) -> None:
    """From now on, the harvest DAG runs here only when $FOODKB_LITSENSE_URL names its source."""
    write_private(workspace_root / _REPLAYED, "Delete this file to let `foodkb up` harvest.\n")


def _one_at_a_time(home: Path) -> FileLock:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return FileLock(home / "lock")


def _start(root: Path, home: Path) -> None:
    with ThreadPoolExecutor(1) as beside:
        studio = beside.submit(_start_studio, root, home)
        if not airflow_api.existing_url() and not airflow_services.is_running(home):
            log.info("Starting Airflow.")
            served = sharing.served(root)
            again = airflow_services.has_run_before(home)
            step_env = {
                "FOODKB_WORKSPACE": str(served.get("relations", "")),
                "FOODKB_TITLES_WORKSPACE": str(served.get("titles", "")),
                "FOODKB_HARVEST_OFF": _harvest_off(root),
                cluster.SETTING: str(cluster.template() or ""),
            }
            airflow_services.start(home, served, step_env, before_tasks=studio.result)
            if again:  # there may have been an import meanwhile, and no daily run need be due
                for workspace in served.values():
                    wake(workspace)
        studio.result()


def _start_studio(root: Path, home: Path) -> None:
    if _has_own_studio():
        find_access(root)
        return
    if not processes.is_running(home, label_studio.NAME):
        log.info("Starting Label Studio.")
    access = label_studio.start(home)
    for workspace in sharing.served(root).values():
        save_access(workspace, access)


def _stop(home: Path) -> int:
    return airflow_services.stop(home) + processes.stop_all(home)


def _has_own_studio() -> bool:
    return bool(os.environ.get("FOODKB_LABEL_STUDIO_URL"))


def _harvest_off(root: Path) -> str:
    harvested = sharing.served(root).get("relations")
    if harvested and (harvested / _REPLAYED).exists() and not os.environ.get("FOODKB_LITSENSE_URL"):
        return (
            "Harvesting is off, because this workspace holds a demo's replayed data. "
            "For real work, make another with `foodkb init`."
        )
    return os.environ.get("FOODKB_HARVEST_OFF", "")


def _describe(root: Path, home: Path) -> dict[str, Any]:
    if url := airflow_api.existing_url():
        airflow = {"url": url}
        lines = [f"Airflow        {url}  (yours, from FOODKB_AIRFLOW_URL)"]
    else:
        airflow = {
            "url": address(home, airflow_api.NAME),
            "user": airflow_api.USER,
            "password": airflow_api.password(home),
        }
        lines = ["Airflow        {url}  user {user}  password {password}".format_map(airflow)]
    access = find_access(root)
    studio = {"url": access.url}
    if _has_own_studio():
        lines.append(f"Label Studio   {access.url}  (yours, from FOODKB_LABEL_STUDIO_URL)")
    else:
        studio |= {
            "user": label_studio.USER,
            "password": label_studio.password(home),
            "invitation": label_studio.invitation_link(access),
        }
        lines += [
            "Label Studio   {url}  user {user}  password {password}".format_map(studio),
            f"Annotators sign up at {studio['invitation']}",
        ]
    lines += [_harvest_off(root), "`foodkb up` shows this again, and `foodkb down` stops them."]
    return {
        "airflow": airflow,
        "label_studio": studio,
        "logs": str(home / "logs"),
        "summary": "\n".join(filter(None, lines)),
    }
