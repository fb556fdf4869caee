import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from foodkb.errors import FoodkbError
from foodkb.steps import stages
from foodkb.tables import ANSWERS, LABELS, TRAIN, VAL
from foodkb.workspace.git import git
from foodkb.workspace.repository import Workspace
from tests.samples import hits_file, label_file, labelled, pair, set_params

BIN = str(Path(sys.executable).parent)


def dvc(folder, *arguments):
    env = os.environ | {"PATH": BIN + os.pathsep + os.environ["PATH"]}
    done = subprocess.run(["dvc", *arguments], cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def clone(workspace, folder):
    git(workspace.root, "clone", "--quiet", ".", str(folder))
    return folder


@pytest.fixture
def with_labels(foodkb, tmp_path):
    foodkb("import", "labels", label_file(tmp_path / "train.csv", labelled(range(8))))
    val = label_file(tmp_path / "val.csv", labelled(range(8, 12)))
    foodkb("import", "labels", val, "--split", "val")


def assert_refused(workspace, fault, write):
    before = workspace.head().sha
    with pytest.raises(FoodkbError, match=fault), workspace.change("Bad change") as change:
        write(change)
    assert workspace.head().sha == before
    assert git(workspace.root, "status", "--porcelain") == ""
    for table in (ANSWERS, LABELS, TRAIN):
        on_disk = [file.read_bytes() for file in change.files(table.path).values()]
        assert on_disk == [f.read_bytes() for f in workspace.head().files(table.path).values()]


@pytest.mark.usefixtures("with_labels")
def test_failed_validation_names_the_rows_and_versions_nothing(workspace):
    labels, answers = workspace.head().read(LABELS), workspace.head().read(ANSWERS)
    item = labels["item_id"][3]

    def relabel(value):
        label = pl.when(item_id=item).then(pl.lit(value, pl.String)).otherwise("label")
        return lambda change: change.replace(LABELS, labels.with_columns(label=label))

    assert_refused(
        workspace, f"labels.label fails .*in_set in 1 rows .*{item}: 'maybe'", relabel("maybe")
    )
    assert_refused(workspace, f"labels.label fails .*not_be_null in 1 rows .*{item}", relabel(None))
    assert_refused(
        workspace, "labels would have no rows", lambda c: c.replace(LABELS, labels.clear())
    )
    no_choice = answers.head(1).with_columns(answer_id=pl.lit("new"), choice=None)
    assert_refused(workspace, "answers.choice fails", lambda c: c.append(ANSWERS, no_choice))


@pytest.mark.usefixtures("with_labels")
def test_training_on_a_held_out_item_is_refused(workspace):
    def leak(change):
        change.replace(TRAIN, pl.concat([change.read(TRAIN), change.read(VAL).head(1)]))

    assert_refused(workspace, "1 training items share a paper_id with a held-out item", leak)


def test_a_users_own_expectation_stops_the_commit(foodkb, workspace, tmp_path):
    path = workspace.root / "expectations/train.json"
    suite = json.loads(path.read_text())
    check = {"column": "sentence", "min_value": 100}
    suite["expectations"].append(
        {"type": "expect_column_value_lengths_to_be_between", "kwargs": check}
    )
    path.write_text(json.dumps(suite))
    with pytest.raises(FoodkbError, match=r"train\.sentence fails"):
        foodkb("import", "labels", label_file(tmp_path / "train.csv", labelled(range(2))))
    assert json.loads(path.read_text()) == suite


def test_old_round_pulls_in_a_clone_and_repro_gives_the_same_bytes(
    foodkb, workspace, with_labels, tmp_path
):
    for step in ("train", "score", "publish"):
        foodkb(step)
    foodkb("import", "labels", label_file(tmp_path / "more.csv", labelled(range(20, 24))))
    for step in ("train", "score", "publish"):
        foodkb(step)
    assert json.loads(dvc(workspace.root, "status", "--json")) == {}

    copy = clone(workspace, tmp_path / "clone")
    assert Workspace(copy).at("round-2").count(LABELS) == 16  # fetched as it is read
    git(copy, "checkout", "--quiet", "round-1")
    dvc(copy, "pull")
    assert pl.read_parquet(copy / "data/labels.parquet").height == 12
    assert pl.read_parquet(copy / "data/items").height == 12
    assert "val.aucpr" in dvc(copy, "metrics", "show")
    assert json.loads(dvc(copy, "plots", "show", "--json"))["data"].keys() == {
        "plots/calibration.json",
        "plots/learning.json",
        "plots/precision_recall.json",
    }
    shutil.rmtree(copy / "data/items")
    dvc(copy, "repro", "--force")
    assert git(copy, "diff") == ""
    with (
        pytest.raises(FoodkbError, match="old version is checked out"),
        Workspace(copy).change("x"),
    ):
        pass


@pytest.mark.usefixtures("with_labels")
def test_fresh_clone_and_moved_workspace_carry_on(workspace, tmp_path):
    def add_to(root):
        with Workspace(root).change("Drop one label's answer") as change:
            change.append(ANSWERS, change.read(ANSWERS).head(1).with_columns(answer_id=pl.lit("x")))
            stages.rebuild(change, "labels")
        assert Workspace(root).head().count(ANSWERS) == 13

    add_to(clone(workspace, tmp_path / "clone"))
    moved = Workspace(workspace.root.rename(tmp_path / "moved"))
    add_to(moved.root)
    assert not workspace.root.exists()
    assert Workspace(clone(moved, tmp_path / "second")).head().count(ANSWERS) == 13


def test_two_writers_take_turns(workspace, tmp_path):
    command = [sys.executable, "-m", "foodkb", "-C", workspace.root, "import"]
    writers = [
        subprocess.Popen([*command, "hits", hits_file(tmp_path / "hits.json", [pair(1)])]),
        subprocess.Popen([*command, "labels", label_file(tmp_path / "l.csv", labelled([2]))]),
    ]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert workspace.head().json("metrics/items.json")["items"] == 2
    assert git(workspace.root, "rev-list", "--count", "HEAD").strip() == "3"


def test_writer_killed_during_the_push_leaves_the_last_version(foodkb, workspace, tmp_path):
    labels = label_file(tmp_path / "labels.csv", labelled(range(4)))
    die_in_push = (
        "import os, dvc.repo, foodkb.cli; "
        "dvc.repo.Repo.push = lambda *a, **k: os.kill(os.getpid(), 9); foodkb.cli.main()"
    )
    killed = subprocess.run(
        [sys.executable, "-c", die_in_push, "-C", workspace.root, "import", "labels", labels]
    )
    assert killed.returncode == -signal.SIGKILL
    for half_written in (".git/index.lock", ".dvc/tmp/rwlock"):
        (workspace.root / half_written).write_text("")
    assert foodkb("status")["items"] == 0

    foodkb("import", "labels", label_file(tmp_path / "other.csv", labelled([9])))
    assert Workspace(clone(workspace, tmp_path / "clone")).head().count(ANSWERS) == 1


def test_edited_settings_are_versioned_and_other_files_left_alone(foodkb, workspace):
    (workspace.root / "data/notes.txt").write_text("mine")
    git(workspace.root, "add", "data/notes.txt")
    set_params(workspace, batch={"size": 0})
    with pytest.raises(FoodkbError, match=r"batch\.size: input should be greater"):
        foodkb("score")
    set_params(workspace, batch={"size": 7})
    foodkb("score")
    assert workspace.head().params.batch.size == 7
    assert git(workspace.root, "status", "--porcelain") == "A  data/notes.txt\n"


def test_newer_format_is_refused(workspace):
    (workspace.root / "workspace.json").write_text('{"format": 99}')
    with pytest.raises(FoodkbError, match="format 99"):
        Workspace(workspace.root)
