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
from foodkb.tables import BATCHES, LOOP_TABLES, PROMOTED
from foodkb.task import Task, load_task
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
    root, params = folder.resolve(), preset_text(preset, overrides, load_task(task).name)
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
    _write_pipeline(root, load_task(task))
    (root / "expectations").mkdir()
    for table in (*LOOP_TABLES, *load_task(task).tables):
        suite = Path("expectations", f"{table.name}.json")
        own = SHIPPED / "expectations" / task / suite.name
        shutil.copyfile(own if own.exists() else SHIPPED / suite, root / suite)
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
    stages.rebuild(files, *stages.of_task(files.task))

    workspace = Workspace(root)
    workspace.store(files)
    git(root, "add", "--all")
    workspace.commit("Make the workspace", ".")
    return workspace


def _write_pipeline(root: Path, task: Task) -> None:
    """The shipped dvc.yaml, reading the task's own sources and without what it has no use for."""
    from ruamel.yaml import YAML

    editor = YAML()
    editor.indent(sequence=4, offset=2)
    pipeline = editor.load(SHIPPED / "dvc.yaml")
    defined = pipeline["stages"]
    defined["items"]["deps"] = [table.path for table in (task.source, *task.lists, BATCHES)]
    for name in set(defined) - set(stages.of_task(task)):
        del defined[name]
    editor.dump(pipeline, root / "dvc.yaml")
