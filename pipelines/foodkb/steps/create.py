"""Make a workspace."""

import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from foodkb.errors import FoodkbError
from foodkb.learning.model_folder import Training
from foodkb.params import parse_params, preset_text
from foodkb.shipped import SHIPPED
from foodkb.steps import stages
from foodkb.tables import LOOP_TABLES, PROMOTED
from foodkb.task import load_task
from foodkb.workspace import store
from foodkb.workspace.folder import Folder
from foodkb.workspace.git import git
from foodkb.workspace.repository import FORMAT, Workspace
from foodkb.workspace.tree import MANIFEST


def create_workspace(
    folder: Path,
    task: str = "relations",
    preset: str = "default",
    overrides: Mapping[str, Any] | None = None,
) -> Workspace:
    root, params = folder.resolve(), preset_text(preset, overrides)
    load_task(task)
    parse_params(params)
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise FoodkbError(f"{folder} is not an empty folder: name a new one.")
    root.mkdir(parents=True, exist_ok=True)
    try:
        return _fill(root, task, params)
    except BaseException:
        for entry in root.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        raise


def _fill(root: Path, task: str, params: str) -> Workspace:
    git(root, "init", "--quiet", "--initial-branch", "main")
    (root / ".gitignore").write_text("/.foodkb/\n")
    store.create(root)
    (root / "params.yaml").write_text(params, encoding="utf-8")
    shutil.copyfile(SHIPPED / "dvc.yaml", root / "dvc.yaml")
    (root / "expectations").mkdir()
    for suite in (SHIPPED / "expectations").glob("*.json"):
        shutil.copyfile(suite, root / "expectations" / suite.name)
    files = Folder(root)
    files.put_json(MANIFEST, {"format": FORMAT, "task": task, "id": secrets.token_hex(8)})

    # Every table exists from the first commit on, so that any version can be pulled and read.
    starter = files.task.starter()
    for table in (*LOOP_TABLES, *files.task.tables):
        if not table.derived:
            write = files.append if table.in_parts else files.replace
            write(table, starter.get(table.name, files.empty(table)))
    with TemporaryDirectory() as no_model:
        Training(skipped="no model has been trained yet").save(Path(no_model))
        files.put_folder(PROMOTED, Path(no_model))
    stages.rebuild(files, *stages.STAGES)

    workspace = Workspace(root)
    workspace.store(files)
    git(root, "add", "--all")
    workspace.commit("Make the workspace", ".")
    return workspace
