"""`foodkb doctor`: try each configured part as the steps would use it."""

import os
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import httpx

from foodkb.annotation.access import find_access
from foodkb.annotation.studio import connect
from foodkb.errors import FoodkbError
from foodkb.jobs import bucket
from foodkb.learning.base_models import fetch, local_folder
from foodkb.params import parse_params
from foodkb.stack import airflow_api, airflow_services, cluster, databases, sharing
from foodkb.stack.home import stack_home
from foodkb.workspace import mirror, store
from foodkb.workspace.git import git
from foodkb.workspace.repository import Workspace

_LEAST_FREE_BYTES = 2e9

#: Gives what it found, or None when the part is not configured, or raises the cause and cure.
Check = Callable[[], str | None]


def examine(workspace: Workspace) -> dict[str, Any]:
    checks: dict[str, Check] = {
        "workspace": partial(_workspace, workspace),
        "disk": partial(_disk, workspace.root),
        "base model": partial(_base_model, workspace.root),
        "DVC remote": lambda: f"{store.probe(workspace.root)} can be written and read",
        "git remote": partial(_git_remote, workspace.root),
        "Label Studio": partial(_label_studio, workspace),
        "Label Studio's database": partial(databases.require_reachable, databases.LABEL_STUDIO),
        "Airflow": partial(_airflow, workspace.root),
        "Airflow's database": partial(databases.require_reachable, databases.AIRFLOW),
        "job store": _job_store,
        "Kubernetes": cluster.rehearse,
    }
    parts = [part for name, check in checks.items() if (part := _outcome(name, check))]
    lines = [f"{'ok' if p['ok'] else 'FIX':<4} {p['part']:<24} {p['finding']}" for p in parts]
    return {"ok": all(part["ok"] for part in parts), "parts": parts, "summary": "\n".join(lines)}


def _outcome(name: str, check: Check) -> dict[str, Any] | None:
    try:
        finding = check()
    except (FoodkbError, OSError) as error:
        return {"part": name, "ok": False, "finding": str(error)}
    return {"part": name, "ok": True, "finding": finding} if finding else None


def _workspace(workspace: Workspace) -> str:
    workspace.require_writable()
    store.refuse_secrets(workspace.root)
    parse_params((workspace.root / "params.yaml").read_bytes())
    return f"foodkb {version('foodkb')}, {git(workspace.root, 'version').strip()}"


def _disk(root: Path) -> str:
    free = {place: shutil.disk_usage(place).free for place in (root, tempfile.gettempdir())}
    place = min(free, key=free.__getitem__)
    finding = f"{free[place] / 1e9:.1f} GB are free in {place}"
    if free[place] < _LEAST_FREE_BYTES:
        raise FoodkbError(f"Only {finding}: make room for {_LEAST_FREE_BYTES / 1e9:.0f} GB.")
    return finding


def _base_model(root: Path) -> str | None:
    if cluster.template():  # only pods load it
        return None
    model = parse_params((root / "params.yaml").read_bytes()).model
    if model.method == "crf":
        return None
    for each in filter(None, (model, model.first_pass)):
        if not local_folder(each.base):
            fetch(each.base, each.revision, "config.json")
    return f"{model.base} is available"


def _git_remote(root: Path) -> str | None:
    if not (name := os.environ.get(mirror.SETTING)):
        return None
    mirror.rehearse(root)
    return f"{name} would take a push"


def _label_studio(workspace: Workspace) -> str:
    with connect(find_access(workspace.root), workspace.id) as studio:
        projects = len(studio.projects())
        reply = httpx.get(f"{studio.url}/api/version/", timeout=60).raise_for_status()
    return f"{reply.json()['release']} at {studio.url} takes the token; projects: {projects}"


def _airflow(root: Path) -> str:
    home = stack_home(sharing.host_of(root))
    if not airflow_api.existing_url() and not airflow_services.is_running(home):
        raise FoodkbError("It is not running: run `foodkb up`, or set FOODKB_AIRFLOW_URL.")
    return airflow_services.require_healthy(root)


def _job_store() -> str | None:
    if not cluster.template() and not os.environ.get(bucket.SETTING):
        return None
    jobs = bucket.Bucket.from_settings()
    jobs.write("probe", b"probe")
    jobs.read("probe")
    jobs.delete("probe")
    return f"{jobs.url} can be written and read"
